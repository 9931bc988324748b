"""The questions of the refusal benchmarks, with and without their gold documents, and a resumable cache."""

import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.common import Row, read_rows, sources_of
from fullcite.types.source import Source

FILES = ("xquad_en", "bioasq", "clapnq")
KINDS = ("with gold", "without gold", "marked unanswerable")


class Case(NamedTuple):
    file: str
    kind: str
    row: Row
    sources: list[Source]

    @property
    def question(self) -> str:
        return self.row["question"]

    @property
    def key(self) -> str:
        return f"{self.file}/{self.row['id']}/{self.kind}"


def cases_of(data: Path, file: str, sample: int | None = None) -> list[Case]:
    """Up to `sample` cases of each kind. A larger sample contains every smaller one."""
    rows = read_rows(data / "qa" / f"{file}.jsonl")
    random.Random(0).shuffle(rows)
    cases = []
    for row in [row for row in rows if row.get("answerable", True)][:sample]:
        sources = sources_of(row)
        others = [source for source in sources if source.id not in row["gold_doc_ids"]]
        cases += [Case(file, KINDS[0], row, sources), Case(file, KINDS[1], row, others)]
    for row in [row for row in rows if not row.get("answerable", True)][:sample]:
        cases.append(Case(file, KINDS[2], row, sources_of(row)))
    return cases


class Cache:
    """JSON results by key, appended to a file as they come, so that a stopped run carries on."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.results = {row["key"]: row["value"] for row in read_rows(path)} if path and path.exists() else {}

    def get(self, key: str, compute: Callable[..., Any], *arguments: Any) -> Any:
        if key not in self.results:
            self.results[key] = compute(*arguments)
            if self.path:
                with self.path.open("a", encoding="utf-8") as file:
                    print(json.dumps({"key": key, "value": self.results[key]}), file=file)
        return self.results[key]


def share(flags: list[bool]) -> str:
    return f"{sum(flags) / len(flags):.0%} ({sum(flags)}/{len(flags)})" if flags else ""

"""Claims about policies, tables, lists and FAQs, through `cite`: `python -m benchmarks.policy_claims`."""

import argparse
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import print_table
from fullcite import Source, cite
from fullcite.types.answer import Status

LABELS = {"+": "true", "~": "true in part", "-": "false, or not in the sources"}


def handbook() -> list[Source]:
    files = sorted((Path(__file__).parents[1] / "examples" / "handbook").iterdir())
    return [
        Source(id=file.name, text=file.read_text(encoding="utf-8").split("---\n")[-1])
        for file in files
        if "2023" not in file.name
    ]


def cases() -> Iterator[tuple[str, str | None, str, list[Source]]]:
    """Label, question, answer and sources. The answer's last claim is the one that is labelled."""
    topics = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    for topic in topics.values():
        sources = [Source(text=text) for text in topic.get("sources", [])] or handbook()
        for line in topic["claims"].splitlines():
            question, _, answer = line[2:].rpartition(" => ")
            yield line[0], question or None, answer.replace("\\n", "\n"), sources


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verifier", default="nli", help='"nli" or a hub name')
    verifier = parser.parse_args().verifier
    counts: Counter[tuple[str, Status]] = Counter()
    for label, question, answer, sources in cases():
        status = cite(answer, sources, question, verifier).claims[-1].status
        counts[label, status] += 1
        if (status == Status.SUPPORTED) != (label == "+"):
            print(f"{LABELS[label]}, but {status}: {question or ''} {answer!r}")
    statuses = list(Status)[:5]
    print_table(["claim", *statuses], ([LABELS[x], *(counts[x, s] for s in statuses)] for x in LABELS))


if __name__ == "__main__":
    main()

"""Cells and calculations: `python -m benchmarks.tables DATA_FOLDER --cache FILE`.

It reports on the half of the TAT-QA tables and of FinDVer that nothing was developed on, and on all of
`answers/reports`, which was. The sentences in `table_sentences.jsonl` are model-written and model-labelled.
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from benchmarks.answers import check
from benchmarks.common import Row, print_table, read_rows, sources_of
from benchmarks.model_cache import remember_outputs
from benchmarks.whole_answers import answers_in, report
from fullcite import Claim, cite
from fullcite.text.tables import cell_spans

SETS = ("replies", "sentences", "findver", "reports")
_SENTENCES = Path(__file__).with_name("table_sentences.jsonl")
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")
_FIGURE = re.compile(r"[-$€£( ]*(?!(?:19|20)\d\d$)\d[\d,]*(?:\.\d+)?[ %)]*")


class Item(NamedTuple):
    """A question whose answer is one cell, or arithmetic on two."""

    id: str
    kind: str
    table: Row
    question: str
    right: str
    wrong: str | None
    cells: list[list[int]]


def items_in(data: Path, half: str) -> Iterator[Item]:
    """The wrong answer is another cell of the row, or the result made a fifth to a half larger or smaller."""
    for table in read_rows(data / "tables" / "tatqa.jsonl"):
        if ("fit", "report")[crc32(table["documents"][0]["text"].encode()) % 2] != half:
            continue
        for number, asked in enumerate(table["questions"]):
            cells = [mapping["table"] for mapping in asked["mappings"] if "table" in mapping]
            name, scale = f"{table['id']}/{number}", asked["scale"]
            chance = random.Random(name)
            if len(cells) != len(asked["mappings"]):
                continue
            if asked["answer_type"] == "span" and len(cells) == 1:
                row = [cell.strip() for cell in table["table"][cells[0][0]]]
                own = row[cells[0][1]]
                # Some mappings point at another figure than the answer.
                if _FIGURE.fullmatch(own) and _digits(own) == _digits(asked["answer"][0]):
                    others = [
                        one for one in row[1:] if _FIGURE.fullmatch(one) and _digits(one) != _digits(own)
                    ]
                    wrong = _reply(chance.choice(others), scale) if others else None
                    yield Item(name, "cell", table, asked["question"], _reply(own, scale), wrong, cells)
            elif asked["answer_type"] == "arithmetic" and len(cells) == 2:
                right = float(asked["answer"])
                wrong = round(
                    right * chance.choice((0.6, 0.8, 1.25, 1.5)) or 1.5,
                    2 if right % 1 or abs(right) < 10 else 0,
                )
                replies = (_reply(f"{value:,.2f}".rstrip("0").rstrip("."), scale) for value in (right, wrong))
                yield Item(name, "arithmetic", table, asked["question"], next(replies), next(replies), cells)


def _digits(text: str) -> str:
    return "".join(_NUMBER.findall(text)).replace(",", "")


def _reply(figure: str, scale: str) -> str:
    figure = "".join(figure.split())
    return (
        figure if "%" in figure or not scale else f"{figure}%" if scale == "percent" else f"{figure} {scale}"
    )


def claim_of(item: Item, text: str, question: str | None) -> Claim:
    return cite(text, sources_of(item.table), question).claims[0]


def cites_its_cells(item: Item, claim: Claim) -> bool:
    """The mapped cells, and no other."""
    document = item.table["documents"][0]
    lines = list(re.finditer(r".+", document["text"]))
    spans = [(lines[row], cell_spans(lines[row][0])[column]) for row, column in item.cells]
    cited = [one for one in claim.citations if one.doc_id == document["id"]]
    inside = [
        any(line.start() + a <= one.start and one.end <= line.start() + b for line, (a, b) in spans)
        for one in cited
    ]
    return len(cited) == len(spans) and all(inside)


def measure(name: str, cases: list[tuple[Item, str, str | None, str | None]]) -> Iterator[list[object]]:
    counts: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for item, right, wrong, question in cases:
        claim, own = claim_of(item, right, question), counts[item.kind]
        own["supported"].append(claim.status == "supported")
        own["alarm"].append(claim.status.flagged)
        own["cited"].append(cites_its_cells(item, claim))
        if wrong:
            status = claim_of(item, wrong, question).status
            own["flagged"].append(status.flagged)
            own["vouched"].append(status == "supported")
    for kind, own in sorted(counts.items(), reverse=True):
        share = {figure: sum(values) / len(values) for figure, values in own.items()}
        yield [
            f"{name}: {kind}",
            len(own["supported"]),
            *(share[figure] for figure in ("supported", "alarm", "cited")),
            len(own["flagged"]),
            *(share[figure] for figure in ("flagged", "vouched")),
        ]


def sentences_about(items: list[Item]) -> list[tuple[Item, str, str | None, str | None]]:
    """Each sentence has `{}` for its figure, and is checked without the question."""
    written = {row["id"]: row["sentence"] for row in read_rows(_SENTENCES)}

    def filled(sentence: str, figure: str) -> str:
        # "fell by {+}" takes the figure without its sign.
        return sentence.replace("{+}", figure.lstrip("-")).replace("{}", figure)

    return [
        (item, filled(sentence, item.right), item.wrong and filled(sentence, item.wrong), None)
        for item in items
        if (sentence := written.get(item.id))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--half", choices=("fit", "report"), default="report")
    parser.add_argument(
        "--cache", type=Path, help="keeps the checker's outputs, so that a stopped run resumes"
    )
    options = parser.parse_args()
    remember_outputs(options.cache)
    items = list(items_in(options.data, options.half))
    cases = {
        "replies": [(item, item.right, item.wrong, item.question) for item in items],
        "sentences": sentences_about(items),
    }
    header = ["TAT-QA", "right", "supported", "flagged", "cells cited", "wrong", "flagged", "supported"]
    print_table(header, (row for name in options.sets if name in cases for row in measure(name, cases[name])))
    answers = {
        "findver": answers_in(options.data, "findver", options.half),
        "reports": read_rows(options.data / "answers" / "reports.jsonl"),
    }
    print()
    report({name: check(answers[name]) for name in options.sets if name in answers})


if __name__ == "__main__":
    main()

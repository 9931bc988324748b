"""The FullCite paper's comparison: the four strategies and generate-then-retrieve, scored on gold labels.

With --references no model runs: the data's reference answers are cited after the fact instead.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

import bm25s

from benchmarks.common import print_table
from benchmarks.questions import KINDS, Cache, Case, cases_of
from benchmarks.strategies import Remembering
from fullcite import Citer, LocalModel, Request, cite
from fullcite.evaluation import Reference, Report, Row, as_row, compare, evaluate, row_from_text
from fullcite.generation.prompt import Conversation, show_source
from fullcite.text.sentences import split_sentences
from fullcite.text.words import content_words

FILES = {"bioasq": "BioASQ", "expertqa": "ExpertQA", "clapnq": "CLAPNQ"}
RETRIEVE = "generate, then retrieve"
SYSTEMS = ("prompt", "posthoc", "constrained", "pointer", RETRIEVE)
METRICS = ("doc_f1", "snippet_f1", "coverage", "answer_rouge_l", "refusal_rate")


def retrieve(text: str, case: Case) -> Row:
    """The paper's baseline: each sentence of an uncited answer cites its best source sentence by BM25."""
    quotes = [
        Reference.to(source, source.text[start:end], start)
        for source in case.sources
        for start, end in split_sentences(source.text)
    ]
    index = bm25s.BM25()
    index.index([content_words(quote.quote) for quote in quotes], show_progress=False)
    row = row_from_text(text, case.sources, case.question)
    statements = []
    for statement in row.statements:
        query = statement.factual and not row.refused and content_words(statement.text)
        best = [quotes[index.get_scores(query).argmax()]] if query else []
        statements.append(replace(statement, references=best))
    return replace(row, statements=statements)


def generate(system: str, case: Case, model: Remembering) -> Row:
    if system != RETRIEVE:
        citer = Citer(model, system, verifier=None, max_attempts=1)
        return as_row(citer.answer(case.question, case.sources))
    shown = [show_source(number, source, None, False) for number, source in enumerate(case.sources, 1)]
    request = Request(Conversation(case.question).messages(shown, "prose"))
    return retrieve("".join(chunk.text for chunk in model.generate(request)), case)


def cite_reference(system: str, case: Case) -> Row:
    text = case.row.get("long_answer") or case.row["answers"][0]
    if system == RETRIEVE:
        return retrieve(text, case)
    return as_row(cite(text, case.sources, case.question, verifier=None))


def cells(estimates: dict, metrics: tuple[str, ...], sign: str = "") -> list[str]:
    def cell(found) -> str:
        value = found.difference if sign else found.value
        return f"{value:{sign}.2f}" + ("" if found.low is None else f" ({found.low:.2f} to {found.high:.2f})")

    return [cell(estimates[key]) if key in estimates else "" for key in metrics]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, help="answerable questions from each file; by default all")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--cache", type=Path, help="keeps the replies, so that a stopped run carries on")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    parser.add_argument("--references", action="store_true")
    arguments = parser.parse_args()

    systems = ("posthoc", RETRIEVE) if arguments.references else arguments.systems
    metrics = METRICS[:3] if arguments.references else METRICS
    model = Remembering(LocalModel(arguments.model, max_tokens=160), Cache(arguments.cache))
    by_file = [[c for c in cases_of(arguments.data, f, arguments.rows) if c.kind == KINDS[0]] for f in FILES]
    rows = defaultdict(list)
    # File by file in turn, so that a run that is stopped has as much of each.
    for case in filter(None, (case for turn in zip_longest(*by_file) for case in turn)):
        for system in systems:
            row = cite_reference(system, case) if arguments.references else generate(system, case, model)
            rows[case.file, system].append(as_row(row, case.row))

    reports = {key: evaluate(found, verifier=None) for key, found in rows.items()}
    reports |= {("all", s): sum((reports[file, s] for file in FILES), Report()) for s in systems}
    print_table(
        ["data", "system", *metrics],
        (
            [f"{FILES.get(file, 'All')}, {len(report)}", system, *cells(report.estimates, metrics)]
            for (file, system), report in reports.items()
        ),
    )
    if RETRIEVE in systems:
        print()
        changes = {s: compare(reports["all", RETRIEVE], reports["all", s]) for s in systems if s != RETRIEVE}
        print_table(
            [f"against {RETRIEVE}", *metrics],
            ([system, *cells(found.changes, metrics, "+")] for system, found in changes.items()),
        )


if __name__ == "__main__":
    main()

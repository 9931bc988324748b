"""Refusal and repair in the whole pipeline: the gate, a real model, the NLI verifier and a second attempt.

    python -m benchmarks.refusal DATA_FOLDER [--sample N] [--cache FILE]

Each question is asked with and without its gold documents.
"""

import argparse
from pathlib import Path
from statistics import mean

from benchmarks.common import Row, print_table
from benchmarks.questions import FILES, KINDS, Cache, Case, cases_of, share
from benchmarks.strategies import Remembering
from fullcite import CitedAnswer, Citer, LocalModel
from fullcite.evaluation.polarity import polarity
from fullcite.parsing.parser import unmark
from fullcite.text.words import content_roots, words

Result = tuple[Case, CitedAnswer, CitedAnswer]
"""A case, the model's first attempt alone, and the answer."""


def is_right(row: Row, answer: CitedAnswer) -> bool:
    """Whether the model's words, shown or withheld, agree with the reference, by rule."""
    text = unmark(answer.raw_output)
    if row.get("question_type") == "yesno":
        return polarity(text) == polarity(row["answers"][0])
    if row.get("question_type") not in ("long", "summary"):
        return any(f" {' '.join(words(gold))} " in f" {' '.join(words(text))} " for gold in row["answers"])
    # Half of what the shorter of the two adds to the question is in the other.
    said = content_roots(text) - content_roots(row["question"])
    references = [
        content_roots(gold) - content_roots(row["question"])
        for gold in row["answers"] or [row["long_answer"]]
    ]
    return any(2 * len(said & gold) >= max(min(len(said), len(gold)), 1) for gold in references)


def refusals(results: list[Result]) -> list[str]:
    needless, wrong = [], []
    for case, first, answer in results:
        if case.kind == KINDS[0]:
            declined = bool(answer.refusal) and answer.refusal.reason == "model_declined"
            right = declined or is_right(case.row, answer if answer.attempts else first)
            needless.append(bool(answer.refusal) and right)
            wrong += [] if right else [answer]
    return [
        share(needless),
        *(share([not answer.refusal for case, _, answer in results if case.kind == k]) for k in KINDS[1:]),
        share([bool(answer.refusal) for answer in wrong]),
        share([_all_supported(answer) for answer in wrong]),
    ]


def _factual(answer: CitedAnswer) -> list:
    return [claim for claim in (*answer.claims, *answer.dropped) if claim.status != "not_needed"]


def _all_supported(answer: CitedAnswer) -> bool:
    return not answer.refusal and all(claim.status == "supported" for claim in _factual(answer))


def repairs(results: list[Result]) -> list[list[object]]:
    asked = [(first, answer) for case, first, answer in results if case.kind == KINDS[0] and answer.attempts]
    firsts, lasts = zip(*asked, strict=True)

    def stage(name: str, answers: tuple[CitedAnswer, ...], own_evidence: bool = False) -> list[object]:
        grounded = [
            claim.status == "supported"
            and not (own_evidence and any(repair.action == "attributed" for repair in claim.repairs))
            for answer in answers
            for claim in _factual(answer)
        ]
        return [name, share(grounded), f"{mean(answer.usage.calls for answer in answers):.2f}"]

    return [
        stage("the model's own citations", firsts, own_evidence=True),
        stage("with better evidence", firsts),
        stage("and a second attempt", lasts),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sample", type=int, default=20, help="questions of each kind from each file")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--cache", type=Path, help="keeps the model's replies")
    parser.add_argument("--results", type=Path, help="keeps the checked answers")
    options = parser.parse_args()

    model = Remembering(LocalModel(options.model, max_tokens=160), Cache(options.cache))
    gated = Citer(model, gate=True)
    once = Citer(model, max_attempts=1, gate=True, gate_threshold=0)
    kept = Cache(options.results)

    def ask(case: Case) -> list[str]:
        answer = gated.answer(case.question, case.sources)
        # Whether the gate withheld a right answer shows only by letting the model give it.
        differs = case.kind == KINDS[0] and answer.attempts != 1
        first = once.answer(case.question, case.sources) if differs else answer
        return [first.model_dump_json(), answer.model_dump_json()]

    results: list[Result] = [
        (case, *map(CitedAnswer.model_validate_json, kept.get(case.key, ask, case)))
        for file in FILES
        for case in cases_of(options.data, file, options.sample)
    ]
    header = ["file", "needless", *(f"missed, {kind}" for kind in KINDS[1:])]
    header += ["wrong answers withheld", "wrong answers `supported`"]
    rows = [[file, *refusals([result for result in results if result[0].file == file])] for file in FILES]
    print_table(header, [*rows, ["all", *refusals(results)]])
    print()
    print_table(["stage", "groundedness", "model calls per answer"], repairs(results))


if __name__ == "__main__":
    main()

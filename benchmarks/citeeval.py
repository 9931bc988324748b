"""The local CiteEval judge and ALCE recall against people: `python -m benchmarks.citeeval DATA_FOLDER`.

The judge's rating is fitted within folds that share no question. The fit on all of spectrum is printed for
`evaluation/judges/rating.py`.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from zlib import crc32

import numpy as np

from benchmarks.common import Row as Labelled
from benchmarks.common import print_table, read_rows, sources_of
from benchmarks.model_cache import remember_outputs
from fullcite.evaluation import Alce, CiteEval, Reference, Row, Statement, row_from_text
from fullcite.evaluation.judges import Action, Assessment, EditWeights, agreement, correlate
from fullcite.evaluation.judges.local import LocalReviewer
from fullcite.evaluation.judges.rating import Rater
from fullcite.evaluation.support import Support
from fullcite.types.source import Span
from fullcite.verification.local.verifier import LocalVerifier
from training.examples import is_for_training

FOLDS = 10
RATINGS = {"supported": 5, "partial": 3, "unsupported": 1}
BASELINES = ("ALCE recall", "ALCE recall, on the quotes")
COEFFICIENTS = ["Pearson", "Spearman", "Kendall"]


def as_row(labelled: Labelled) -> Row:
    """One sentence with the spans that its system cited."""
    sources = {source.id: source for source in sources_of(labelled)}
    spans = dict.fromkeys(Span(c["doc_id"], c["start"], c["end"]) for c in labelled["citations"])
    references = [Reference(s.doc_id, s.doc_id, sources[s.doc_id].text[s.start : s.end], s) for s in spans]
    claim = labelled["claim"]
    return Row(claim, [Statement(claim, references)], list(sources.values()), labelled["question"])


def fit_rater(candidates: Mapping[Rater, list[float]], ratings: Sequence[int], rows: Sequence[int]) -> Rater:
    """The one whose ratings of these rows agree best with people's."""
    human = [ratings[at] for at in rows]
    return max(candidates, key=lambda rater: correlate([candidates[rater][at] for at in rows], human).pearson)


def folds(labelled: Sequence[Labelled]) -> Iterator[tuple[list[int], list[int]]]:
    """The indexes to fit on and to test on."""
    places = [crc32(one["question"].encode()) % FOLDS for one in labelled]
    for fold in range(FOLDS):
        yield tuple(
            [at for at, place in enumerate(places) if (place == fold) == held] for held in (False, True)
        )


def spectrum(labelled: Sequence[Labelled], verifier: LocalVerifier) -> None:
    rows, ratings = [as_row(one) for one in labelled], [RATINGS[one["label"]] for one in labelled]
    checks = [Support(row).check(0, row.statements[0].references) for row in rows]
    judged = [(check, verifier.verify([check])[0]) for check in checks if check]
    candidates = {rater: [rater.rate(*one) for one in judged] for rater in (Rater(n / 10) for n in range(11))}
    assessed: dict[int, Assessment] = {}
    for train, test in folds(labelled):
        rater = fit_rater(candidates, ratings, train)
        assessed |= {at: CiteEval(LocalReviewer(verifier, rater)).assess(rows[at]) for at in test}
    refitted: dict[int, Assessment] = {}
    for train, test in folds(labelled):
        examples = (
            (rows[at].statements[0].references, assessed[at].reviews[0].edits, ratings[at]) for at in train
        )
        weights = EditWeights.fit(examples)
        refitted |= {at: replace(assessed[at], weights=weights) for at in test}

    ordered = [assessed[at] for at in range(len(rows))]
    scores = {
        name: [float(judge.recall(row, row.statements[0])) for row in rows]
        for name, judge in zip(BASELINES, (Alce(verifier), Alce(verifier, "quotes")), strict=True)
    }
    scores["local judge"] = [one.response_score() for one in ordered]
    scores["its ratings alone"] = [one.response_score("full", "itercoe") for one in ordered]
    scores["its edits alone"] = [one.response_score("full", "editdist") for one in ordered]
    scores["local judge, EditDist refitted"] = [refitted[at].response_score() for at in range(len(rows))]
    print_agreement(labelled, scores, [(rating - 1) / 4 for rating in ratings])
    print_ratios(labelled, scores, ratings)
    print_deletions(labelled, ordered)
    print_improvement(rows, CiteEval.local(verifier))
    print(f"All of spectrum: {fit_rater(candidates, ratings, range(len(rows)))}")


def print_agreement(
    labelled: Sequence[Labelled], scores: Mapping[str, list[float]], human: list[float]
) -> None:
    responses = defaultdict(list)
    for at, one in enumerate(labelled):
        responses[one["question"], one["system"]].append(at)

    def cells(values: list[float]) -> list[float]:
        both = agreement(
            *([[side[at] for at in own] for own in responses.values()] for side in (values, human))
        )
        return [*both.statement[:3], *both.response[:3]]

    print(f"spectrum: {len(human)} sentences of {len(responses)} responses")
    header = [f"{level} {name}" for level in ("statement", "response") for name in COEFFICIENTS]
    print_table(["judge", *header], ([name, *cells(values)] for name, values in scores.items()))


def print_ratios(labelled: Sequence[Labelled], scores: Mapping[str, list[float]], ratings: list[int]) -> None:
    """The judge's Pearson over each baseline's, with a 95% bootstrap interval over questions."""
    questions = defaultdict(list)
    for at, one in enumerate(labelled):
        questions[one["question"]].append(at)
    groups, draw = list(questions.values()), random.Random(0).choices
    samples = [groups, *(draw(groups, k=len(groups)) for _ in range(1000))]
    table = np.array([ratings, scores["local judge"], *(scores[name] for name in BASELINES)])
    pearson = np.array([np.corrcoef(table[:, np.concatenate(sample)])[0] for sample in samples])
    for column, name in enumerate(BASELINES, 2):
        ratios = pearson[:, 1] / pearson[:, column]
        low, high = np.percentile(ratios[1:], [2.5, 97.5])
        print(f"Local judge over {name}: {ratios[0]:.2f} ({low:.2f} to {high:.2f})")


def print_deletions(labelled: Sequence[Labelled], assessments: Sequence[Assessment]) -> None:
    deleted: dict[bool, list[bool]] = {True: [], False: []}
    for one, assessment in zip(labelled, assessments, strict=True):
        edits = assessment.reviews[0].edits
        spans = {e.reference.span for e in edits if e.reference and e.action == Action.DELETE_MISLEADING}
        for c in one["citations"]:
            deleted[c["supports"]].append((c["doc_id"], c["start"], c["end"]) in spans)
    for supports, flags in deleted.items():
        verb = "accepted" if supports else "rejected"
        print(f"Called misleading: {sum(flags)} of the {len(flags)} citations that people {verb}")


def print_improvement(rows: Sequence[Row], judge: CiteEval) -> None:
    results = [judge.improve(row) for row in rows]
    before, after = (fmean(one.scores[at] for one in results) for at in (0, -1))
    print(
        f"Improvement, by the judge's own score: {before:.3f} to {after:.3f}; "
        f"{sum(len(one.history) > 1 for one in results)} changed, {sum(one.converged for one in results)} "
        f"converged, in at most {max(len(one.history) - 1 for one in results)} rounds"
    )


def mtrag(labelled: Sequence[Labelled], verifier: LocalVerifier) -> None:
    """People rated how well uncited answers keep to their passages. The judge cites them, then both score."""
    judge, alce = CiteEval.local(verifier), Alce(verifier)
    scores = defaultdict(list)
    for one in labelled:
        improved = judge.improve(row_from_text(one["response"], sources_of(one), one["question"]))
        row = improved.row
        scores["ALCE recall"].append(fmean(alce.recall(row, statement) for statement in row.statements))
        scores["local judge"].append(improved.scores[-1])
    human = [fmean(one["ratings"]) for one in labelled]
    print(f"mtrag: {len(human)} responses")
    print_table(["judge", *COEFFICIENTS], ([name, *correlate(v, human)[:3]] for name, v in scores.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps model outputs, so that a stopped run resumes")
    parser.add_argument("--responses", type=int, help="how many of mtrag's to draw; by default all")
    options = parser.parse_args()
    remember_outputs(options.cache)
    sentences = read_rows(options.data / "support" / "spectrum.jsonl")
    spectrum([row for row in sentences if not is_for_training(row)], LocalVerifier())
    responses = read_rows(options.data / "ratings" / "mtrag.jsonl")
    random.Random(0).shuffle(responses)
    mtrag(responses[: options.responses], LocalVerifier())


if __name__ == "__main__":
    main()

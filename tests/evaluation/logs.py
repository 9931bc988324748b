"""A small log whose figures were worked out by hand."""

import json

from fullcite.evaluation import Judgement, Metric, Scorer
from tests.fakes import WordVerifier

LEAVE = "Staff get 25 days of leave."
HOTELS = "Hotels are capped at 150 EUR."
MEALS = "Meals are paid on trips."
PASSAGES = [{"id": "leave", "text": LEAVE}, {"id": "hotels", "text": HOTELS}, {"id": "meals", "text": MEALS}]


def row(answer, question="What do staff get?", **more):
    return {"query": question, "passages": PASSAGES, "pred": answer, **more}


# Seven statements: six are cited, and three of those are supported.
LOG = [
    row("Staff get 25 days of leave [1]. Hotels are capped at 150 EUR [2].", "Leave and hotels?", id="a"),
    row("Staff get 40 days of leave [1]. Parking is free for all.", "Leave and parking?", id="b"),
    row("Hello! Meals are paid on trips [3]. Taxis are paid [7]. Dogs may visit [2].", "Trips?", id="c"),
    row("I cannot answer this from the sources.", "Pensions?", id="d"),
]


def scores(record, **options):
    return Scorer(**{"verifier": WordVerifier(), **options})(record).scores


def write(path, rows):
    path.write_text("".join(json.dumps(each) + "\n" for each in rows), encoding="utf-8")
    return path


class CountingJudge:
    """Scores 1 for an answer that has "25", and fails on the rows in `failing`."""

    name = "counting"

    def __init__(self, failing=()):
        self.metrics = {"has_25": Metric("answers with 25")}
        self.failing = failing
        self.seen = []

    def judge(self, row):
        self.seen.append(row.id)
        if row.id in self.failing:
            raise TimeoutError("too slow")
        return Judgement({"has_25": "25" in row.text}, [{"length": len(s.text)} for s in row.statements])

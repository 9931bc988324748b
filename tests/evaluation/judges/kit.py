"""Rows and scripted judges for the judges' tests."""

import json

from fullcite.evaluation.answers import row_from_text
from fullcite.evaluation.judges import Context, Review
from fullcite.evaluation.rows import Reference
from fullcite.types.model import ModelInfo
from fullcite.types.source import Source
from tests.fakes import ScriptedModel

SOURCES = [
    Source(id="leave", text="Staff get 25 days of leave."),
    Source(id="hotels", text="Hotels are capped at 150 EUR."),
    Source(id="taxis", text="Taxis need a receipt."),
]
LEAVE, HOTELS, TAXIS = (Reference(str(number), source.id) for number, source in enumerate(SOURCES, 1))


def row(text, sources=SOURCES, question="What are the rules?"):
    return row_from_text(text, sources, question)


def replying(*replies, **info):
    """A model that gives these replies in turn; dicts as JSON."""
    texts = [json.dumps(reply) if isinstance(reply, dict) else reply for reply in replies]
    return ScriptedModel(*texts, info=ModelInfo(**info))


def material(request):
    return json.loads(request.messages[-1]["content"])


class Fixed:
    """A reviewer that has made up its mind."""

    name = "fixed"

    def __init__(self, *reviews):
        self.reviews = list(reviews)

    def review(self, row, earlier=None):
        return self.reviews


def cited(rating, *edits):
    return Review(Context.RETRIEVAL, rating, edits)

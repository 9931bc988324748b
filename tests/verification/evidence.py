"""Builds checks for the verifiers' tests."""

from fullcite.grounding.grounder import Grounder
from fullcite.types.answer import Citation
from fullcite.types.source import Source
from fullcite.types.verifier import Check, Evidence

LEAVE = "Staff get 25 days of leave."


def quoted(text, doc_id="1", **fields):
    """Evidence from a source in which « and » mark the cited span. Without them, all of it is cited."""
    source = Source(id=doc_id, text=text.replace("«", "").replace("»", ""), **fields)
    start, end = (text.index("«"), text.index("»") - 1) if "«" in text else (0, len(text))
    return Evidence(Citation.of(source, start, end, "exact"), source)


def check_of(claim, *texts, **context):
    """Only the cited units are in view."""
    evidence = [quoted(text, str(number)) for number, text in enumerate(texts or [LEAVE], 1)]
    viewer = Grounder([source for _, source in evidence]).viewer
    return Check(claim, evidence, passages=viewer.only(citation for citation, _ in evidence), **context)

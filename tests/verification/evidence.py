"""Builds checks for the verifiers' tests."""

from fullcite.types.answer import Citation
from fullcite.types.source import Source
from fullcite.types.verifier import Check, Evidence

LEAVE = "Staff get 25 days of leave."


def quoted(text, doc_id="1", **fields):
    """Evidence from a source in which « and » mark the cited span. Without them, all of it is cited."""
    source = Source(id=doc_id, text=text.replace("«", "").replace("»", ""), **fields)
    start, end = (text.index("«"), text.index("»") - 1) if "«" in text else (0, len(text))
    return Evidence(Citation.of(source, start, end, "exact"), source)


def check_of(claim, *texts, rivals=(), **context):
    evidence = [quoted(text, str(number)) for number, text in enumerate(texts or [LEAVE], 1)]
    return Check(claim, evidence, rivals=[quoted(text, "rival") for text in rivals], **context)

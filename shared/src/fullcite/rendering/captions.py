"""What every rendering says about a source, and about the answer as a whole."""

import re
from collections.abc import Iterator

from fullcite.types.answer import Citation, CitedAnswer, Claim, Status
from fullcite.types.source import Source

# Controls that a terminal obeys, overrides that can show "25" as "52", and halves of surrogate pairs.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff](?<!\r(?=\n))")
_STAND_INS = {"\r": "\n", "\v": " ", "\f": " ", "\x85": " "}
_LONGEST_LABEL = 300
_SPACES = re.compile(r"[\s\u202a-\u202c\u2066-\u2069]+")


def printable(text: str) -> str:
    """Of the same length, so that offsets still hold."""
    return _UNPRINTABLE.sub(lambda found: _STAND_INS.get(found[0], "\ufffd"), text)


def one_line(text: str) -> str:
    """Printable, and with no change of direction that could reach the words after it."""
    return _SPACES.sub(" ", printable(text)).strip()


def name_of(source: Source) -> str:
    name = _short(source.title or "") or _short(source.original_id or source.id)
    return f"Source {name}" if not source.title and name.isdigit() else name


def place_of(source: Source) -> list[str]:
    """The section, page and version, as far as they are known."""
    details = (
        source.section != source.title and source.section,
        source.page is not None and f"page {source.page}",
        source.effective_date and f"effective {source.effective_date}",
        source.superseded and "since superseded",
    )
    return [_short(detail) for detail in details if detail]


def labels_of(citation: Citation) -> str:
    """What a bare figure or value is: its cell's section, row, column and scale, or its field's path."""
    cell = citation.cell
    labels = [cell.section, cell.row, cell.column, cell.scale] if cell else [citation.path or ""]
    # A header may name the scale itself: "2019 £m".
    if cell and cell.scale in cell.column:
        labels.pop()
    return " · ".join(filter(None, map(_short, labels)))


def formulas_of(claim: Claim) -> list[str]:
    """Without those that a fault's reason gives."""
    reasons = " ".join(fault.reason for fault in claim.faults)
    return [f"Calculated: {one_line(formula)}" for formula in claim.formulas if formula not in reasons]


def _short(label: str) -> str:
    """A label is repeated with every quote, and some loaders put a whole paragraph in one."""
    return one_line(label[:_LONGEST_LABEL]) + "…" * (len(label) > _LONGEST_LABEL)


def doubt_sign(claim: Claim) -> str:
    """The "?" of `[1?]`: a check was asked for, and neither confirmed the claim nor flagged it."""
    return "?" if claim.status == Status.UNVERIFIED and claim.doubt else ""


def faults_of(claim: Claim) -> list[tuple[str, str]]:
    """Each fault's words and reason, on one line."""
    own = (fault.moved(-claim.start) for fault in claim.faults)
    return [(one_line(claim.text[fault.start : fault.end]), one_line(fault.reason)) for fault in own]


def conflict_caption(claim: Claim) -> str:
    """How the words in `conflicts` stand to the claim."""
    return "Nearest" if claim.status == Status.UNSUPPORTED else "Against"


def notes(answer: CitedAnswer) -> Iterator[str]:
    """What a reader should know about the answer as a whole."""
    doubts = {claim.doubt for claim in answer.claims if claim.status == Status.UNVERIFIED}
    if None in doubts:
        yield "Not every claim was verified: a quote may match a sentence without proving it."
    if "unsure" in doubts:
        yield "A question mark follows a sentence that the check could neither confirm nor rule out."
    if any(claim.doubt == "unchecked" for claim in answer.claims):
        yield "The check failed, so not every sentence was verified."
    if answer.refusal:
        return
    if count := len(answer.dropped):
        left_out = "1 sentence was" if count == 1 else f"{count} sentences were"
        unchecked = any(not claim.status.failed for claim in answer.dropped)
        yield f"{left_out} left out for lack of {'a check or of ' * unchecked}support in the sources."
    if answer.truncated:
        yield "The answer was cut off at the token limit."
    if any(omission.reason in ("cut", "did_not_fit") for omission in answer.omitted):
        yield "The sources were too long for the model, which saw only their most relevant parts."

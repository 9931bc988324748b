"""The answer in the format that models write and `cite` reads."""

from fullcite.parsing.markers import UNVERIFIED_FLAG
from fullcite.rendering.captions import doubt_sign, printable
from fullcite.rendering.marked import Numbering, flag_of, following
from fullcite.types.answer import CitedAnswer


def to_inline(answer: CitedAnswer) -> str:
    sources = {source.id: source for source in answer.sources}
    numbering, parts, at = Numbering(), [], 0
    for claim in answer.claims:
        markers = [f"{{doc_id: {c.doc_id}, snippet: {c.snippet}}}" for c in claim.citations]
        versions = [numbering.version(sources[c.doc_id]) for c in claim.citations]
        doubt = doubt_sign(claim) and UNVERIFIED_FLAG  # These markers have no number to put "?" after.
        notes = [*(f"[{version}]" for version in versions if version), doubt, flag_of(claim)]
        parts.append(answer.text[at : claim.end] + following(claim, [*markers, *notes]))
        at = claim.end
    return printable("".join(parts) + answer.text[at:])

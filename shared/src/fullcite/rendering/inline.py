"""The answer in the format that models write and `cite` reads."""

from fullcite.rendering.captions import printable
from fullcite.rendering.marked import Numbering, flag_of
from fullcite.types.answer import CitedAnswer


def to_inline(answer: CitedAnswer) -> str:
    sources = {source.id: source for source in answer.sources}
    numbering, parts, at = Numbering(), [], 0
    for claim in answer.claims:
        markers = [f"{{doc_id: {c.doc_id}, snippet: {c.snippet}}}" for c in claim.citations]
        versions = [numbering.version(sources[c.doc_id]) for c in claim.citations]
        notes = [*(f"[{version}]" for version in versions if version), flag_of(claim)]
        parts.append(" ".join(filter(None, (answer.text[at : claim.end], *markers, *notes))))
        at = claim.end
    return printable("".join(parts) + answer.text[at:])

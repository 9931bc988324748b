"""The answer in the format that models write and `cite` reads."""

from fullcite.parsing.markers import FLAGS
from fullcite.types.answer import CitedAnswer


def to_inline(answer: CitedAnswer) -> str:
    parts, at = [], 0
    for claim in answer.claims:
        markers = [f"{{doc_id: {c.doc_id}, snippet: {c.snippet}}}" for c in claim.citations]
        parts.append(" ".join(filter(None, (answer.text[at : claim.end], *markers, FLAGS.get(claim.status)))))
        at = claim.end
    return "".join(parts) + answer.text[at:]

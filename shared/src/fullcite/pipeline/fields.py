"""What the pipeline does differently for an answer that is an object."""

import json
import re
from collections.abc import Sequence

from fullcite.generation.prompt import Conversation, Form
from fullcite.parsing.parser import Draft, Parsed
from fullcite.text.quantities.figures import follows_from, read_figures
from fullcite.text.scanner import Segment
from fullcite.text.statements import statements_in
from fullcite.text.words import content_roots
from fullcite.types.answer import Claim, Status
from fullcite.types.errors import ModelError
from fullcite.types.model import Message

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


class Unmarked(Conversation):
    """It asks for no markers, which would end up in the object."""

    def messages(self, sources: Sequence[str], form: Form) -> list[Message]:
        return super().messages(sources, "prose")


def read_fields(text: str) -> tuple[list[Parsed], list[str]]:
    """A line for each statement in some JSON, taken whole, and the path of each."""
    try:
        statements = list(statements_in(json.loads(text)))
    except (ValueError, RecursionError) as error:
        raise ModelError("The reply is not JSON that can be read. Give the model a schema.") from error
    parts: list[Parsed] = []
    at = 0
    for _, line in statements:
        end = at + len(line)
        parts += [line, Draft(Segment(at, end, line, "statement", "", end), []), "\n"]
        at = end + 1
    return parts[:-1], [path for path, _ in statements]


def as_field(claim: Claim, path: str) -> Claim:
    is_doubtful = claim.status is Status.SUPPORTED and _lacks_its_number(claim)
    doubt = {"status": Status.UNVERIFIED, "doubt": "unsure"} if is_doubtful else {}
    return claim.model_copy(update={"path": path, **doubt})


def _lacks_its_number(claim: Claim) -> bool:
    """A bare number has no unit for a guard to go by, and a model may let any number pass."""
    label, _, value = claim.text.rpartition(": ")
    if not _NUMBER.fullmatch(value) or claim.formulas or any(c.cell for c in claim.citations):
        return False
    quotes, roots = [c.snippet for c in claim.citations], content_roots(label)
    about = [quote for quote in quotes if roots & content_roots(quote)] or quotes
    given = [figure for quote in about for figure in read_figures(quote)]
    return not all(follows_from(figure, given) for figure in read_figures(value))

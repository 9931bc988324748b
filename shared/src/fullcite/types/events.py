"""What a stream yields."""

from typing import Literal

from pydantic import BaseModel

from fullcite.types.answer import CitedAnswer, Claim


class TextEvent(BaseModel):
    """More prose, without markers. It never runs past the end of a claim."""

    type: Literal["text"] = "text"
    text: str
    claims_before: int = 0
    """How many claims end before this text. Their `ClaimEvent`s may still be to come."""


class ClaimEvent(BaseModel):
    """A claim has been checked. Claims arrive in order, each after all of its text."""

    type: Literal["claim"] = "claim"
    claim: Claim


class DoneEvent(BaseModel):
    """The last event of every stream that ends without an error."""

    type: Literal["done"] = "done"
    answer: CitedAnswer


Event = TextEvent | ClaimEvent | DoneEvent

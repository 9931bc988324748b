"""What a stream yields."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from fullcite.types.answer import CitedAnswer, Claim
from fullcite.types.source import Source


class _Event(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class TextEvent(_Event):
    """More prose, without markers. It never runs past the end of a claim."""

    type: Literal["text"] = "text"
    text: str
    claims_before: int = 0
    """How many claims end before this text. Their `ClaimEvent`s may still be to come."""


class ClaimEvent(_Event):
    """A claim has been checked. Claims arrive in order, each after all of its text."""

    type: Literal["claim"] = "claim"
    claim: Claim
    sources: list[Source] = Field(default=[], exclude=True, repr=False)
    """The sources that it quotes. Left out of JSON, where each event would repeat their text."""

    @classmethod
    def of(cls, claim: Claim, sources: Mapping[str, Source]) -> Self:
        quoted = dict.fromkeys(citation.doc_id for citation in (*claim.citations, *claim.conflicts))
        return cls(claim=claim, sources=[sources[doc_id] for doc_id in quoted])


class DoneEvent(_Event):
    """The last event of every stream that ends without an error."""

    type: Literal["done"] = "done"
    answer: CitedAnswer


Event = TextEvent | ClaimEvent | DoneEvent

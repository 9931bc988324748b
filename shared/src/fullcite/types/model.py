"""The protocol between FullCite and a language model."""

from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypedDict, runtime_checkable

from fullcite.types.answer import Citation
from fullcite.types.source import Source


class Message(TypedDict):
    role: str
    """"system", "user" or "assistant"."""
    content: str


@dataclass(frozen=True)
class QuoteConstraint:
    """Markers read `{doc_id: N, snippet: TEXT}`, where TEXT is part of the source numbered N."""

    sources: dict[int, Source]
    """The citable sources, by the number that the prompt gives them."""
    question: str = ""
    rank: Callable[[str, Sequence[str]], list[Citation]] | None = None
    """From a claim and the claims before it to its plausible evidence, best first.

    None asks for the plain grammar: no citation is forced, and any source text can be quoted.
    """


@dataclass(frozen=True)
class SchemaConstraint:
    """The reply is JSON that follows a schema."""

    name: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Request:
    """One call to a model."""

    messages: list[Message]
    stream: bool = False
    """False when only the whole reply is needed, so that one chunk will do."""
    constraint: QuoteConstraint | SchemaConstraint | None = None
    """Only ever of a kind that the model lists in `constraints`."""
    attempt: int = 1
    """A local model raises its temperature with this. A hosted model ignores it."""


@dataclass(frozen=True, slots=True)
class Chunk:
    """A piece of a reply. The token counts of a reply's chunks add up."""

    text: str = ""
    finish_reason: Literal["stop", "length"] | None = None
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class ModelInfo:
    """What a model can do."""

    constraints: frozenset[Literal["quotes", "schema"]] = frozenset()
    context_window: int | None = None
    """Tokens of prompt and reply together; None if unknown, and then no source is cut."""
    max_output_tokens: int | None = None
    count_tokens: Callable[[str], int] | None = None
    """None to have tokens estimated from the length of the text."""
    forces_citations: bool = False
    """Under a ranked `QuoteConstraint` it puts the markers in itself, so the prompt need not ask for them."""
    concurrent: bool = True
    """False if it takes one call at a time. As a stream's judge it then waits until the answer is written."""


@runtime_checkable
class ChatModel(Protocol):
    """A model that FullCite can drive. Closing either iterator must cancel the call."""

    @property
    def info(self) -> ModelInfo: ...

    def generate(self, request: Request) -> Iterator[Chunk]: ...

    def agenerate(self, request: Request) -> AsyncIterator[Chunk]: ...

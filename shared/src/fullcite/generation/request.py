"""Builds the request for an answer: the prompt, fitted to the model's window, and the constraint."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import nlargest
from typing import Protocol

from fullcite.generation.prompt import (
    POINTER_SCHEMA,
    Conversation,
    Form,
    show_hint,
    show_source,
    with_feedback,
)
from fullcite.selection.fit import estimate_tokens, most_relevant, omissions
from fullcite.selection.selector import Selection
from fullcite.types.answer import Citation, Omission, Strategy
from fullcite.types.errors import InputError
from fullcite.types.model import Message, ModelInfo, QuoteConstraint, Request, SchemaConstraint
from fullcite.types.source import Span

_TOKENS_PER_MESSAGE = 12
_REPLY_TOKENS = 1024
_HINT_SENTENCES = 2
_HINT_NEARLY_BEST = 0.7
_LONGEST_HINT = 600


class Ranking(Protocol):
    """What a request needs from grounding, which is a later stage."""

    @property
    def sentences(self) -> list[Span]: ...

    def relevance(self, question: str) -> list[float]: ...

    def needs(self, number: int) -> list[int]: ...

    def rank(self, claim: str, *, question: str | None, preceding: Sequence[str]) -> list[Citation]: ...


def quote_constraint(selection: Selection, question: str, ranking: Ranking | None) -> QuoteConstraint:
    """Without a ranking, the plain grammar."""
    numbers = _numbers(selection)
    rank: Callable[[str, Sequence[str]], list[Citation]] | None = None
    if ranking:
        rank = lambda claim, preceding: ranking.rank(claim, question=question, preceding=preceding)  # noqa: E731
    return QuoteConstraint({numbers[source.id]: source for source in selection.citable}, question, rank)


@dataclass(frozen=True)
class Requester:
    conversation: Conversation
    selection: Selection
    ranking: Ranking
    info: ModelInfo
    strategy: Strategy
    guided: bool
    context_window: int | None

    def first(self, stream: bool) -> tuple[Request, list[Omission]]:
        """The request, and the sources that had to be cut for it."""
        constraint = self._constraint()
        form = self._form(constraint)
        everything = set(range(len(self._sentences))) if self.strategy == "pointer" else None
        messages = self._messages(everything, form)
        if self._fits(messages):
            return Request(messages, stream, constraint), []
        sentences = self._sentences
        kept = most_relevant(
            sentences,
            self._relevance,
            lambda kept: self._fits(self._messages(kept, form)),
            self.ranking.needs,
        )
        if not kept:
            raise InputError(
                "The question, history and instructions leave no room for the sources in the model's "
                "context window. Shorten them, or set `context_window` if the model's is larger."
            )
        return Request(self._messages(kept, form), stream, constraint), omissions(sentences, kept)

    def again(self, first: Request, failed: Sequence[str], attempt: int) -> Request:
        """A request that says which sentences failed. The note may take half of the reply's room."""
        while failed and not self._fits(with_feedback(first.messages, failed), reply_share=0.5):
            failed = failed[: len(failed) // 2]
        return replace(
            first,
            messages=with_feedback(first.messages, failed) if failed else first.messages,
            attempt=attempt,
        )

    def _constraint(self) -> QuoteConstraint | SchemaConstraint | None:
        if self.strategy == "constrained":
            return quote_constraint(
                self.selection, self.conversation.question, self.ranking if self.guided else None
            )
        return POINTER_SCHEMA if self.strategy == "pointer" and "schema" in self.info.constraints else None

    def _form(self, constraint: QuoteConstraint | SchemaConstraint | None) -> Form:
        if self.strategy == "pointer":
            return "json" if constraint else "pointers"
        return "prose" if constraint and self.guided and self.info.forces_citations else "quotes"

    @cached_property
    def _sentences(self) -> list[Span]:
        return self.ranking.sentences

    @cached_property
    def _relevance(self) -> list[float]:
        return self.ranking.relevance(self.conversation.question)

    def _hint(self, kept: set[int] | None) -> list[str]:
        relevance, texts = self._relevance, {source.id: source.text for source in self.selection.citable}
        shown = range(len(relevance)) if kept is None else sorted(kept)
        best = nlargest(_HINT_SENTENCES, shown, key=relevance.__getitem__)
        spans = [self._sentences[i] for i in best if relevance[i] > _HINT_NEARLY_BEST * relevance[best[0]]]
        sentences = [texts[doc_id][start:end] for doc_id, start, end in spans if end - start <= _LONGEST_HINT]
        return [show_hint(sentences)] if sentences else []

    def _messages(self, kept: set[int] | None, form: Form) -> list[Message]:
        """The prompt with these of the sources' sentences, or with their whole text."""
        parts = defaultdict(list)
        for index in sorted(kept or ()):
            doc_id, start, end = self._sentences[index]
            parts[doc_id].append((index + 1, start, end))
        numbers = _numbers(self.selection)
        shown = [
            show_source(numbers[source.id], source, parts.get(source.id), labelled=self.strategy == "pointer")
            for source in self.selection.citable
            if kept is None or source.id in parts
        ]
        return self.conversation.messages(shown + self._hint(kept) if form == "prose" else shown, form)

    def _fits(self, messages: Sequence[Message], reply_share: float = 1) -> bool:
        window = self.context_window or self.info.context_window
        if window is None:
            return True
        reply = min(self.info.max_output_tokens or min(_REPLY_TOKENS, window // 4), window // 2)
        room = window - reply * reply_share - _TOKENS_PER_MESSAGE * len(messages)
        text = "\n".join(message["content"] for message in messages)
        # A token holds a byte at least and, over a whole prompt, far fewer than 20 characters.
        if len(text) > 20 * room:
            return False
        count = self.info.count_tokens or estimate_tokens
        return len(text.encode(errors="replace")) <= room or count(text) <= room


def _numbers(selection: Selection) -> dict[str, int]:
    """A source's number is its place in the caller's list, even when others are left out."""
    return {source.id: number for number, source in enumerate(selection.sources, 1)}

"""Follows a cited answer that was written inside a tool back to the sources under it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from fullcite import CitedAnswer

_written: ContextVar[list[CitedAnswer] | None] = ContextVar("fullcite_written", default=None)


@contextmanager
def collecting() -> Iterator[list[CitedAnswer]]:
    """The answers that are cited inside the block, also on the threads and tasks that LangChain starts."""
    answers: list[CitedAnswer] = []
    token = _written.set(answers)
    try:
        yield answers
    finally:
        _written.reset(token)


def announce(answer: CitedAnswer) -> CitedAnswer:
    if (answers := _written.get()) is not None:
        answers.append(answer)
    return answer

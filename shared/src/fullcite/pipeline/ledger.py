"""What a request has spent, and what went wrong on the way. Background checks write here too."""

import logging

from fullcite.generation.endings import finish_reason_of
from fullcite.selection.metadata import encodable
from fullcite.types.answer import Usage
from fullcite.types.errors import ModelError
from fullcite.types.limits import MAX_ANSWER_CHARACTERS
from fullcite.types.model import Chunk

logger = logging.getLogger("fullcite")


class Call:
    """One model's reply, as far as it has come."""

    def __init__(self) -> None:
        self.chunks: list[Chunk] = []
        self.cut_off: bool | None = None
        """None if the model has not said."""
        self._size = 0

    def add(self, chunk: Chunk) -> None:
        self.chunks.append(chunk)
        self._size += len(chunk.text)
        if self._size > MAX_ANSWER_CHARACTERS:
            raise ModelError(
                f"The model's reply passed the limit of {MAX_ANSWER_CHARACTERS:,} characters. "
                "Give the model a token limit."
            )
        if reason := finish_reason_of(chunk.finish_reason):
            self.cut_off = self.cut_off or reason != "stop"

    @property
    def text(self) -> str:
        return encodable("".join(chunk.text for chunk in self.chunks))


class Ledger:
    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.judged_by: set[str] = set()
        self._calls: list[Call] = []

    def new_call(self) -> Call:
        """It counts from the start, since one that fails may be billed as well."""
        call = Call()
        self._calls.append(call)
        return call

    @property
    def usage(self) -> Usage:
        chunks = [chunk for call in self._calls for chunk in call.chunks]
        return Usage(
            calls=len(self._calls),
            input_tokens=sum(chunk.input_tokens for chunk in chunks),
            output_tokens=sum(chunk.output_tokens for chunk in chunks),
        )

    def warn(self, failure: str, error: Exception) -> None:
        """The error's own words may hold a key or a prompt, so they go to the log alone."""
        warning = f"{failure} raised {type(error).__name__}."
        logger.warning(warning, exc_info=error)
        self.note(f"{warning} The log says why.")

    def note(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

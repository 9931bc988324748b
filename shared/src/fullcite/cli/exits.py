"""How a command ends. Each exit code means the same in every command."""

import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import typer

from fullcite.cli import terminal

if TYPE_CHECKING:
    from fullcite.types.answer import CitedAnswer

FAILED = 1
"""The check ran, and the answer failed it."""
USAGE = 2
UNFINISHED = 3
"""A model or verifier is missing or failed, so there is no answer, or no verdict."""
PIPE_CLOSED = 141


def explain_unverified(answer: CitedAnswer, is_missing: bool = False) -> bool:
    """Name the remedy if any claim went unchecked, or a verifier was wanted and `is_missing`."""
    # A verifier that is unsure has done its work.
    count = sum(c.doubt == "unchecked" or (c.status == "unverified" and not c.doubt) for c in answer.claims)
    if is_missing:
        remedy = (
            "no verifier is installed. Install FullCite with its extra `local`, "
            "or use a server's model: --verifier llm --base-url URL --model NAME."
        )
    elif answer.verifier is None:
        remedy = "--verifier none can reject a claim, but not confirm one. Use --verifier nli or llm."
    elif answer.verifier == "llm":
        remedy = "the model gave no verdict. Check the server, try a stronger --model, or use --verifier nli."
    else:
        remedy = (
            f"{answer.verifier} failed, does not read the language, or found a sentence too long. "
            "Name another model with --verifier, or use --verifier llm."
        )
    if count or is_missing:
        claims = f"{count} claim{'s' * (count != 1)}" if count else "The answer"
        terminal.note(f"{claims} could not be verified: {remedy}", style="red")
    return bool(count) or is_missing


class _Notes(logging.Handler):
    """Python's own handler would print a traceback, with a server's words unfiltered."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info and record.exc_info[1]
        terminal.note(record.getMessage() + (f" {_describe(error)}" if error else ""))


@contextmanager
def guarded() -> Iterator[None]:
    """Runs a command so that any error is one clean line and its exit code."""
    with ExitStack() as stack:
        _prepare_process(stack)
        try:
            yield
        except typer.Exit, typer.BadParameter:
            raise
        except Exception as error:
            from fullcite.types.errors import InputError

            if os.environ.get("FULLCITE_DEBUG"):
                import traceback

                terminal.note(traceback.format_exc(), style="dim")
            terminal.note(f"Error: {_describe(error)}", style="red")
            raise typer.Exit(USAGE if isinstance(error, InputError) else UNFINISHED) from None


def _prepare_process(stack: ExitStack) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows, or an ASCII locale, cannot encode every quote.
        sys.stdout.reconfigure(errors="backslashreplace")
    handler, logger = _Notes(logging.WARNING), logging.getLogger("fullcite")
    logger.addHandler(handler)
    stack.callback(logger.removeHandler, handler)
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        # After a KeyboardInterrupt, Python would wait for threads that are in a model or on a socket.
        stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_DFL))
        from tqdm import tqdm

        # Its own lock is a semaphore, which Python would report as leaked after Ctrl-C.
        tqdm.set_lock(threading.RLock())


def _describe(error: BaseException) -> str:
    from fullcite.types.errors import FullCiteError

    words = " ".join(str(error).split())[:2000]
    if isinstance(error, FullCiteError):
        return words
    if type(error).__module__.startswith(("openai", "httpx")):
        return f"The server failed: {words} Check that it is up, and --base-url, --model and --api-key."
    return f"{type(error).__name__}: {words} (FULLCITE_DEBUG=1 shows where.)"

"""The `fullcite` command."""

import io
import sys

import typer

from fullcite.cli.ask import ask

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(ask)


@app.callback()
def main() -> None:
    """Answers in which every sentence carries the exact words that support it."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows, or an ASCII locale, cannot encode every quote.
        sys.stdout.reconfigure(errors="backslashreplace")

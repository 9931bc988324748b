"""The `fullcite` command."""

import typer

from fullcite.cli.ask import ask
from fullcite.cli.check import check
from fullcite.cli.eval import eval_
from fullcite.cli.exits import guarded

app = typer.Typer(
    help="Answers in which every sentence carries the exact words that support it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(guarded()(ask))
app.command()(guarded()(check))
app.command("eval")(guarded()(eval_))

"""`fullcite ask`: a cited answer from text and Markdown files."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from fullcite import hub
from fullcite.citer import Citer
from fullcite.cli import terminal
from fullcite.cli.files import read_files
from fullcite.cli.search import retrieve
from fullcite.generation.models import ModelLike
from fullcite.generation.servers.fields import Server
from fullcite.generation.servers.openai import OpenAICompatible
from fullcite.rendering.refusal import RefusalWording
from fullcite.selection.dates import DateOrder
from fullcite.selection.selector import Selector, SelectorOptions
from fullcite.types.errors import FullCiteError, InputError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
"""Chosen by `python -m benchmarks.default_model`."""


def ask(
    question: Annotated[str, Argument(help="In quotes.")],
    paths: Annotated[
        list[Path], Argument(help="Text and Markdown files, or folders of them.", readable=False)
    ],
    as_json: Annotated[bool, Option("--json", help="Print the whole result as JSON.")] = False,
    verifier: Annotated[str, Option(help="auto, nli, llm, none, or an NLI model's hub name.")] = "auto",
    gate: Annotated[
        bool | None, Option(help="Refuse when a reranker finds no passage relevant. On for a local model.")
    ] = None,
    model: Annotated[
        str | None,
        Option(help="A hub name, a folder, or the name on the server.", show_default=DEFAULT_MODEL),
    ] = None,
    strategy: Annotated[
        Literal["auto", "prompt", "posthoc", "constrained", "pointer"], Option(help="How the model cites.")
    ] = "auto",
    base_url: Annotated[
        str | None, Option(help="An OpenAI-compatible server, usually ending in /v1.")
    ] = None,
    server: Annotated[Server | None, Option(help="What runs at --base-url, to use its grammars.")] = None,
    api_key: Annotated[str | None, Option(envvar="FULLCITE_API_KEY", help="For --base-url.")] = None,
    top: Annotated[int, Option(min=1, help="How many passages the model reads.")] = 4,
    as_of: Annotated[str | None, Option(help="Answer from the versions in effect on this day.")] = None,
    date_order: Annotated[DateOrder | None, Option(help="How to read a date such as 03/04/2024.")] = None,
    encoding: Annotated[str, Option(help="The files' text encoding.")] = "utf-8",
) -> None:
    """Answer a question from your files, with a checked quote for every sentence."""
    try:
        if not question.strip():
            raise InputError("The question is empty. Put it in quotes, before the files.")
        dates: SelectorOptions = {"as_of": as_of, "date_order": date_order}
        selector = Selector(**dates)
        files, skipped = read_files(paths, encoding)
        for problem in skipped:
            terminal.note(problem)
        if not files:
            raise InputError("There is nothing to search. Give .md or .txt files, or folders that hold some.")
        selection = selector.select(files)
        passages, left_out = retrieve(question, selection, top)
        citer = Citer(
            _model(model, base_url, server, api_key),
            strategy=strategy,
            verifier=None if verifier.lower() == "none" else verifier,
            refusal=RefusalWording(scope=paths[0].resolve().name if len(paths) == 1 else None),
            gate=not base_url if gate is None else gate,
            **dates,
        )
        notes = [*selection.warnings, *left_out]
        if as_json:
            answer = citer.answer(question, passages)
            terminal.show_json(answer.model_copy(update={"warnings": [*skipped, *notes, *answer.warnings]}))
        else:
            terminal.show_stream(citer.stream(question, passages))
            for note in notes:
                terminal.note(note)
    except FullCiteError as error:
        terminal.note(f"Error: {error}", "red")
        raise typer.Exit(1) from None
    except Exception as error:
        # A traceback would print a server's words unfiltered.
        hint = f" Check that {base_url} is up, and --model and --api-key." if base_url else ""
        terminal.note(f"Error: {type(error).__name__}: {error}{hint}", "red")
        raise typer.Exit(1) from None


def _model(name: str | None, base_url: str | None, server: Server | None, api_key: str | None) -> ModelLike:
    if base_url:
        if not name:
            raise InputError("--base-url needs --model, the name that the server gives its model.")
        return OpenAICompatible(name, base_url, server=server, api_key=api_key)
    if server:
        raise InputError("--server says what runs at --base-url. Give that too.")
    if not hub.can_run_locally():
        raise InputError(
            "A local model needs torch and transformers. Install FullCite with its extra `local`, "
            "or use a server with --base-url and --model."
        )
    return name or DEFAULT_MODEL

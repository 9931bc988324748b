"""`fullcite check`: audits an answer from anywhere against the user's files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from fullcite.cli import exits, options, terminal

_PASSAGE_LENGTH = 10_000
"""No prompt has to hold these, so a section can stay whole. A report still has to show it."""


def check(
    answer_file: Annotated[
        Path,
        Argument(
            help="The answer, or what --json printed; - for standard input.",
            readable=False,
            allow_dash=True,
        ),
    ],
    paths: Annotated[
        list[Path] | None,
        Argument(
            help="Text, Markdown, HTML, PDF, DOCX, XLSX, CSV and JSON files, or folders. "
            "A stored answer can do without.",
            readable=False,
        ),
    ] = None,
    as_json: options.Json = False,
    html: options.Html = None,
    verifier: options.VerifierName = "auto",
    question: Annotated[str | None, Option(help="What was asked. A bare yes or number needs it.")] = None,
    strict: Annotated[
        bool, Option("--strict", help="Also fail a claim that is partly supported, or in doubt.")
    ] = False,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    server: options.ServerKind = None,
    api_key: options.ApiKey = None,
    as_of: options.AsOf = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Check each sentence of an answer against your files.

    Exits with 1 if a claim is unsupported or contradicted, 2 on a usage error, 3 if claims went unchecked.
    """
    from fullcite.citer import Citer
    from fullcite.cli.answers import read_answer
    from fullcite.cli.library import read_library
    from fullcite.cli.passages import as_source, passages_of
    from fullcite.cli.report import show_audit, with_pdfs
    from fullcite.rendering.captions import doubt_sign
    from fullcite.rendering.portable import portable
    from fullcite.selection.selector import Selector, SelectorOptions
    from fullcite.types.errors import InputError

    options.protect_inputs(html, [answer_file, *(paths or ())])
    given = read_answer(answer_file, encoding)
    # A refusal's wording is the app's own, and claims nothing about the sources.
    refused = given.refusal is not None and given.refusal.message == given.text
    selection: SelectorOptions = {"as_of": as_of, "date_order": date_order}
    sources, read, printed, left_out = given.sources, [], [], []
    if paths:
        library = read_library(paths, encoding, Selector(**selection), answer_file)
        printed, left_out = library.warnings, [file.note for file in library.files if file.left_out]
        read = [file.about for file in library.files]
        in_effect = (file for file in library.files if not file.left_out)
        sources = [as_source(file, part) for file in in_effect for part in passages_of(file, _PASSAGE_LENGTH)]
    elif not sources and not refused:
        raise InputError("There is nothing to check against. Name the source files after the answer.")

    has_model = bool(model or base_url or server)
    name = options.verifier_of("llm" if has_model and verifier == "auto" else verifier)
    if has_model and name != "llm":
        raise InputError("In `check`, --model and --base-url name the judge for --verifier llm.")
    if name == "llm" and not has_model:
        raise InputError("--verifier llm needs a judge. Name it with --model, and --base-url for a server.")
    citer = Citer(
        options.model_of(model, base_url, server, api_key) if has_model else None, verifier=name, **selection
    )
    citer.warm_up()
    answer = given if refused else citer.cite(given.text, sources, question or given.question)

    notes = [*given.warnings, *left_out, *answer.warnings]
    answer = portable(answer, ["line", "lines"]).model_copy(
        update={"raw_output": given.raw_output, "warnings": [*printed, *notes]}
    )
    terminal.note(*notes)
    if as_json or html:
        answer, page = with_pdfs(answer, read, html is not None)
    if as_json:
        terminal.show_json(answer.model_dump(mode="json"))
    else:
        show_audit(answer)
    is_missing = name is not None and answer.verifier is None and not refused
    unverified = exits.explain_unverified(answer, is_missing)
    if html:
        terminal.write_page(html, page)
    weak = any(c.status.flagged or (doubt_sign(c) and c.doubt == "unsure") for c in answer.claims)
    failed = any(c.status.failed for c in answer.claims) or (strict and weak)
    if is_missing or failed or unverified:
        raise Exit(exits.FAILED if failed and not is_missing else exits.UNFINISHED)

"""`fullcite ask`: a cited answer from the user's files."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from fullcite.cli import exits, options, terminal


def ask(
    question: Annotated[str, Argument(help="In quotes.")],
    paths: Annotated[
        list[Path],
        Argument(
            help="Text, Markdown, HTML, PDF, DOCX, XLSX, CSV and JSON files, or folders.", readable=False
        ),
    ],
    as_json: options.Json = False,
    html: options.Html = None,
    verifier: options.VerifierName = "auto",
    top: Annotated[int, Option(min=1, help="How many passages the model reads.")] = 4,
    gate: Annotated[
        bool | None, Option(help="Refuse when a reranker finds no passage relevant. On for a local model.")
    ] = None,
    strategy: Annotated[
        Literal["auto", "prompt", "posthoc", "constrained", "pointer"], Option(help="How the model cites.")
    ] = "auto",
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    server: options.ServerKind = None,
    api_key: options.ApiKey = None,
    as_of: options.AsOf = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Answer a question from your files, with a checked quote for every sentence."""
    from fullcite.citer import Citer, select
    from fullcite.cli.library import read_library
    from fullcite.cli.report import show_stream, with_pdfs
    from fullcite.cli.search import retrieve
    from fullcite.rendering.captions import notes
    from fullcite.rendering.refusal import RefusalWording
    from fullcite.selection.selector import Selector, SelectorOptions
    from fullcite.types.errors import InputError

    if not question.strip():
        raise InputError("The question is empty. Put it in quotes, before the files.")
    options.protect_inputs(html, paths)
    selection: SelectorOptions = {"as_of": as_of, "date_order": date_order}
    library = read_library(paths, encoding, Selector(**selection))
    passages, left_out = retrieve(question, library.files, top)
    writer = options.model_of(model, base_url, server, api_key)
    selection["gate"] = not base_url if gate is None else gate
    if selection["gate"]:
        options.quieten_models()
    citer = Citer(
        writer,
        strategy=strategy,
        verifier=options.verifier_of(verifier),
        refusal=RefusalWording(scope=paths[0].resolve().name if len(paths) == 1 else None),
        **selection,
    )
    if not select(passages, question, **selection).refusal:
        # So that no download cuts into the answer, and no answer is paid for that cannot be checked.
        citer.warm_up()
    if as_json:
        answer = citer.answer(question, passages)
    else:
        answer = show_stream(citer.stream(question, passages), to_the_end=html is not None)
    terminal.note(*notes(answer), *left_out, *answer.warnings)
    answer = answer.model_copy(update={"warnings": [*library.warnings, *left_out, *answer.warnings]})
    if as_json or html:
        answer, page = with_pdfs(answer, (file.about for file in library.files), html is not None)
    if as_json:
        terminal.show_json(answer.model_dump(mode="json"))
    unverified = answer.verifier is not None and exits.explain_unverified(answer)
    if html:
        terminal.write_page(html, page)
    if unverified:
        raise Exit(exits.UNFINISHED)

"""The options that commands share. Nothing heavy is imported until one is used, so `--help` is quick."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import BadParameter, Option

if TYPE_CHECKING:
    from fullcite.generation.models import ModelLike

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"

ServerName = Literal["openai", "vllm", "sglang", "llama.cpp", "ollama"]


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError, ValueError:
        raise BadParameter(f"There is no text encoding {name!r}. Try cp1252, utf-16 or gb18030.") from None
    return name


Json = Annotated[bool, Option("--json", help="Print the whole result as JSON.")]
Html = Annotated[
    Path | None, Option("--html", metavar="FILE", readable=False, help="Also write the result as a web page.")
]
VerifierName = Annotated[
    str, Option("--verifier", help="auto, nli, llm, none, or an NLI model's hub name or folder.")
]
Model = Annotated[
    str | None,
    Option("--model", help="A hub name, a folder, or the name on the server.", rich_help_panel="Model"),
]
BaseUrl = Annotated[
    str | None,
    Option("--base-url", help="An OpenAI-compatible server, usually ending in /v1.", rich_help_panel="Model"),
]
ServerKind = Annotated[
    ServerName | None,
    Option("--server", help="What runs at --base-url, to use its grammars.", rich_help_panel="Model"),
]
ApiKey = Annotated[
    str | None,
    Option("--api-key", envvar="FULLCITE_API_KEY", help="For --base-url.", rich_help_panel="Model"),
]
AsOf = Annotated[
    str | None,
    Option("--as-of", metavar="DAY", help="Use the versions in effect on this day.", rich_help_panel="Files"),
]
DateOrder = Annotated[
    Literal["day_first", "month_first"] | None,
    Option("--date-order", help="How to read a date such as 03/04/2024.", rich_help_panel="Files"),
]
Encoding = Annotated[
    str,
    Option(
        "--encoding",
        callback=_known_encoding,
        help="Of text and Markdown files that have no byte order mark.",
        rich_help_panel="Files",
    ),
]


def verifier_of(name: str) -> str | None:
    """What `Citer` takes as `verifier`."""
    from fullcite.types.errors import InputError

    word = name.strip().lower()
    if not word:
        raise InputError("--verifier is empty. Give auto, nli, llm, none, or an NLI model's name.")
    if word not in ("none", "llm"):
        quieten_models()
    return None if word == "none" else word if word in ("auto", "nli", "llm") else name


def model_of(
    name: str | None, base_url: str | None, server: ServerName | None, api_key: str | None
) -> ModelLike:
    from fullcite import hub
    from fullcite.generation.servers.openai import OpenAICompatible
    from fullcite.types.errors import InputError, ModelError

    if base_url:
        if not name:
            raise InputError("--base-url needs --model, the name that the server gives its model.")
        # Ollama's /v1 address takes OpenAI's fields, not those of its own API.
        return OpenAICompatible(
            name, base_url, server="openai" if server == "ollama" else server, api_key=api_key
        )
    if server:
        raise InputError("--server says what runs at --base-url. Give that too.")
    if not hub.can_run_locally():
        raise ModelError(
            "A local model needs torch and transformers. Install FullCite with its extra `local`, "
            "or use a server with --base-url and --model."
        )
    quieten_models()
    return name or DEFAULT_MODEL


def quieten_models() -> None:
    """Of what transformers and its hub print, keep the errors and the progress of downloads."""
    from fullcite import hub

    if hub.can_run_locally():
        os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")
        from transformers.utils.logging import set_tqdm_hook

        set_tqdm_hook(lambda bar, arguments, options: bar(*arguments, **{**options, "disable": True}))


def protect_inputs(page: Path | None, inputs: Sequence[Path]) -> None:
    """`--html a.md b.md`, typed as though `--html` took no value, must not write over `a.md`."""
    from fullcite.cli.files import HTML, OFFICE, READABLE, read_document
    from fullcite.types.errors import InputError

    if not (page and os.path.isfile(page) and page.stat().st_size):
        return
    suffix, real = page.suffix.lower(), page.resolve()
    is_input = any(real.is_relative_to(path.resolve()) for path in inputs)
    if suffix in HTML and is_input:
        with suppress(OSError, InputError):
            is_input = not read_document(page, "utf-8").is_report
    if is_input or (suffix in READABLE + OFFICE and suffix not in HTML):
        raise InputError(
            f"--html would write over {page}. Follow it with the page's name, such as report.html."
        )

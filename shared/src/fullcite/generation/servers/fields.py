"""Translates a constraint into the request fields that each kind of server reads."""

from typing import Any, Literal, get_args
from urllib.parse import urlsplit

from fullcite.generation.servers.grammar import quote_grammar
from fullcite.types.errors import InputError
from fullcite.types.model import QuoteConstraint, SchemaConstraint

Server = Literal["openai", "vllm", "sglang", "llama.cpp", "ollama"]
"""Whose request fields to use. "ollama" is Ollama's own API; its `/v1` address speaks "openai"."""


def server_at(base_url: str) -> Server | None:
    """The server that an address gives away. Only OpenAI's own hosts and Azure's do."""
    host = "." + (urlsplit(base_url).hostname or "")
    azure = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
    return "openai" if host.endswith((".api.openai.com", *azure)) else None


def constraints_of(server: Server | None) -> frozenset[Literal["quotes", "schema"]]:
    """The kinds of constraint that `server` takes. None, an unknown server, takes none."""
    if server is None:
        return frozenset()
    if server not in get_args(Server):
        raise InputError(
            f"Unknown server {server!r}. Use one of {', '.join(map(repr, get_args(Server)))}, "
            "or None to send no constraint."
        )
    return frozenset({"schema"} if server in ("openai", "ollama") else {"quotes", "schema"})


def request_fields(
    constraint: QuoteConstraint | SchemaConstraint | None, server: Server | None
) -> dict[str, Any]:
    """The fields to add to the body of a chat request so that `server` obeys `constraint`."""
    if constraint is None:
        return {}
    kind = "schema" if isinstance(constraint, SchemaConstraint) else "quotes"
    if kind not in constraints_of(server):
        raise InputError(
            f'The server {server!r} takes no constraint on {kind}. Use strategy="pointer" or "posthoc".'
        )
    if isinstance(constraint, SchemaConstraint):
        if server == "ollama":
            return {"format": constraint.schema}
        json_schema = {"name": constraint.name, "schema": constraint.schema, "strict": True}
        return {"response_format": {"type": "json_schema", "json_schema": json_schema}}
    grammar = grammar_for(constraint)
    if server == "vllm":
        return {"structured_outputs": {"grammar": grammar}}
    return {"ebnf" if server == "sglang" else "grammar": grammar}


def grammar_for(constraint: QuoteConstraint) -> str:
    """The GBNF text. A server cannot call `constraint.rank`, so no citation is forced."""
    return quote_grammar({number: source.text for number, source in constraint.sources.items()})

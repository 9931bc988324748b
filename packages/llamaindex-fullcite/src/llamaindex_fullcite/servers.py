"""How a constraint reaches a server through each of LlamaIndex's model classes."""

from typing import Any

from llama_index.core.llms import LLM

from fullcite.generation.providers import is_a
from fullcite.generation.servers.fields import Server, constraints_of, server_at
from fullcite.types.errors import InputError


def server_of(llm: Any, given: Server | None) -> Server | None:
    """The server that the user named, or the one that the class and its settings make certain."""
    if constraints_of(given):
        needed = "Ollama" if given == "ollama" else "OpenAI"
        if not is_a(llm, needed):
            remedy = "Ollama" if given == "ollama" else "OpenAILike"
            raise InputError(
                f"{type(llm).__name__} cannot send the request fields of {given!r}. "
                f"Use LlamaIndex's {remedy} class, or leave `server` out."
            )
        return given
    if is_a(llm, "Ollama"):
        return "ollama"
    # The OpenAI class also talks to other hosts, and OpenAI's older models reject a schema.
    if is_a(llm, "OpenAILike") or (is_a(llm, "OpenAI") and server_at(llm.api_base or "")):
        return "openai" if llm._should_use_structure_outputs() else None
    return None


def with_fields(llm: Any, fields: dict[str, Any]) -> tuple[LLM, dict[str, Any]]:
    """The LLM to call and the keyword arguments that put `fields` in its request."""
    if not fields or is_a(llm, "Ollama"):
        return llm, fields
    own = llm.additional_kwargs
    if "extra_body" not in own:
        return llm, {"extra_body": fields}
    # The constructor's `extra_body` would overwrite the call's, so the call goes to a copy.
    # The clients are made first, so that every copy shares their connections.
    if llm.reuse_client:
        llm._get_client()
        llm._get_aclient()
    merged = {**own, "extra_body": {**(own["extra_body"] or {}), **fields}}
    return llm.model_copy(update={"additional_kwargs": merged}), {}

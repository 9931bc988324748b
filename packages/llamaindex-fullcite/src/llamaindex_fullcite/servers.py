"""How a constraint reaches a server through each of LlamaIndex's model classes."""

from typing import Any

from llama_index.core import Settings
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


def limits_of(llm: Any) -> tuple[int | None, int | None]:
    """The tokens of the window and of a reply, where they are known."""
    limits = Settings._prompt_helper or llm.metadata
    window, output = limits.context_window, limits.num_output
    # Ollama is sent these in place of what `metadata` says, and silently drops what does not fit.
    if is_a(llm, "Ollama"):
        own = llm.additional_kwargs
        served = own.get("num_ctx") or llm.metadata.context_window
        window = min(window, served) if Settings._prompt_helper else served
        output = own["num_predict"] if (own.get("num_predict") or 0) > 0 else output
    return window if window > 0 else None, output if output > 0 else None


def usage_options(llm: Any) -> dict[str, Any]:
    """OpenAI's chat API counts a stream's tokens only when asked. `additional_kwargs` overrule this."""
    is_too_old = is_a(llm, "AzureOpenAI") and llm.api_version < "2024-09"
    return {"stream_options": {"include_usage": True}} if is_a(llm, "OpenAI") and not is_too_old else {}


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

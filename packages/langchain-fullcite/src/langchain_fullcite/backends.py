"""What each of LangChain's model classes can do, and how a constraint reaches it."""

from collections.abc import Mapping
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.prompts import BasePromptTemplate
from langchain_core.runnables import (
    Runnable,
    RunnableAssign,
    RunnableConfig,
    RunnableSequence,
)

from fullcite import InputError
from fullcite.generation.providers import OLLAMA_PORT, is_a, ollama_window, takes_calls_at_once
from fullcite.generation.servers.fields import Server, constraints_of, request_fields, server_at
from fullcite.types.model import ModelInfo, Request
from langchain_fullcite.huggingface import PipelineBackend
from langchain_fullcite.wrappers import Leaf, leaves_of, unwrap

_SAY_WHY = {
    "BaseChatOpenAI": "openai",
    "ChatAnthropic": "anthropic",
    "ChatBedrockConverse": "bedrock_converse",
    "ChatGoogleGenerativeAI": "google_genai",
    "ChatOllama": "ollama",
}
"""The classes whose every finished stream gives its finish reason, and their `model_provider`."""


def backend_of(llm: Runnable[Any, Any], server: Server | None) -> Backend | PipelineBackend:
    model, bound = unwrap(llm)
    first = unwrap(model.first)[0] if isinstance(model, RunnableSequence) else model
    if isinstance(first, BasePromptTemplate | RunnableAssign) or is_a(first, "CitingRunnable"):
        raise InputError(
            "`llm` is a chain that fills a prompt. Pass its model as `llm` and its template as `prompt`, "
            "or keep the chain as it is and add `| FullCiteAttributor()`."
        )
    holder = model.llm if is_a(model, "ChatHuggingFace") else model
    if not is_a(holder, "HuggingFacePipeline") or holder.pipeline.task != "text-generation":
        return Backend(llm, server)
    if server is not None:
        raise InputError("A Hugging Face pipeline runs in this process. Leave `server` out.")
    return PipelineBackend(model, holder, bound)


class Backend:
    """The classes and settings of a model and its fallbacks."""

    def __init__(
        self,
        llm: Runnable[Any, Any],
        server: Server | None,
        config: RunnableConfig | None = None,
        given: Mapping[str, Any] | None = None,
    ) -> None:
        self._llm, self._asked = llm, server
        self._leaves = [Leaf(model, {**bound, **(given or {})}) for model, bound in leaves_of(llm, config)]
        self._first = self._leaves[0]
        self._is_fixed = unwrap(llm)[0] is self._first.model
        self._check(server)
        self._server = server or (self._certain_server() if self._is_fixed else None)
        # One prompt must fit whichever model answers.
        self.info = ModelInfo(
            constraints=constraints_of(self._server),
            context_window=min(filter(None, map(_window, self._leaves)), default=None),
            max_output_tokens=max(filter(None, map(_limit, self._leaves)), default=None),
            concurrent=all(takes_calls_at_once(leaf.model) for leaf in self._leaves),
        )

    def for_run(self, config: RunnableConfig, given: Mapping[str, Any]) -> Backend:
        """A run's config may choose another model, and its arguments another window."""
        return self if self._is_fixed and not given else Backend(self._llm, self._asked, config, given)

    def warm_up(self) -> None:
        """The model runs elsewhere."""

    def call(self, request: Request, given: dict[str, Any]) -> tuple[Runnable[Any, Any], dict[str, Any]]:
        """What to call, and with which keyword arguments: the caller's, and the request's constraint."""
        fields = request_fields(request.constraint, self._server)
        # LangChain translates `response_format` for the Responses API.
        if self._server == "ollama" or ("response_format" in fields and self._uses_responses_api(given)):
            return self._llm, {**given, **fields}
        if self._is_fixed and _is_ollama_v1(self._first) and self.info.max_output_tokens:
            fields["max_tokens"] = self.info.max_output_tokens  # It ignores `max_completion_tokens`.
        if not fields:
            return self._llm, given
        # A call's `extra_body` replaces the model's own. `response_format` goes in it too: as an argument
        # it makes the OpenAI client raise on a reply that was cut off.
        extra_body = given.get("extra_body") or self._first.setting("extra_body") or {}
        return self._llm, {**given, "extra_body": {**extra_body, **fields}}

    def says_why(self, provider: object) -> bool:
        """Whether a stream must give its finish reason. Among fallbacks, `provider` tells who answered."""
        known = [
            next((name for kind, name in _SAY_WHY.items() if is_a(leaf.model, kind)), "")
            for leaf in self._leaves
        ]
        return all(known) or bool(provider and provider in known)

    def _certain_server(self) -> Server | None:
        if is_a(self._first.model, "ChatOllama"):
            return "ollama"
        # ChatOpenAI also talks to every compatible server, and older OpenAI models reject a schema.
        url = _openai_url(self._first)
        return server_at(str(url)) if url and _profile(self._first).get("structured_output") else None

    def _uses_responses_api(self, given: dict[str, Any]) -> bool:
        # The choice rests on the model's name and several settings, and has no public accessor.
        model, bound = self._first
        return is_a(model, "BaseChatOpenAI") and model._use_responses_api({**bound, **given})

    def _check(self, server: Server | None) -> None:
        if not constraints_of(server):
            return
        if len(self._leaves) > 1:
            raise InputError(
                "`server` would apply to the model's fallbacks too. Give each model a chain of its own: "
                "FullCiteRunnable(first, server=...).with_fallbacks([FullCiteRunnable(second)])."
            )
        if server == "ollama" and is_a(self._first.model, "BaseChatOpenAI"):
            raise InputError('ChatOpenAI reaches Ollama at its /v1 address. Use server="openai" for that.')
        if server != "ollama" and is_a(self._first.model, "ChatOllama"):
            raise InputError(f"ChatOllama cannot send the fields of {server!r}. Leave `server` out.")


def _window(leaf: Leaf) -> int | None:
    """Ollama serves less than a model's profile promises."""
    if is_a(leaf.model, "ChatOllama") or is_a(leaf.model, "OllamaLLM") or _is_ollama_v1(leaf):
        window = _option(leaf, "num_ctx") or ollama_window(leaf.setting("model_name", "model"))
    else:
        window = leaf.setting("num_ctx")
    return window or _profile(leaf).get("max_input_tokens")


def _limit(leaf: Leaf) -> int | None:
    names = ("max_completion_tokens", "max_tokens", "max_output_tokens")
    limit = leaf.setting(*names) or _option(leaf, "num_predict")
    return limit if isinstance(limit, int) and limit > 0 else None


def _option(leaf: Leaf, name: str) -> Any:
    """A call's `options` replace all of an Ollama model's own."""
    options = leaf.bound.get("options")
    return leaf.setting(name) if options is None else options.get(name)


def _profile(leaf: Leaf) -> Mapping[str, Any]:
    return (leaf.model.profile if isinstance(leaf.model, BaseChatModel) else None) or {}


def _openai_url(leaf: Leaf) -> Any:
    client = leaf.model.root_async_client if is_a(leaf.model, "BaseChatOpenAI") else None
    return client and client.base_url


def _is_ollama_v1(leaf: Leaf) -> bool:
    return getattr(_openai_url(leaf), "port", None) == OLLAMA_PORT

"""What each of LangChain's model classes can do, and how a constraint reaches it."""

from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.prompts import BasePromptTemplate
from langchain_core.runnables import Runnable, RunnableAssign, RunnableSequence, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase

from fullcite import InputError
from fullcite.generation.providers import is_a
from fullcite.generation.servers.fields import Server, constraints_of, request_fields, server_at
from fullcite.types.model import ModelInfo, Request
from langchain_fullcite.huggingface import PipelineBackend


def backend_of(llm: Runnable[Any, Any], server: Server | None) -> "Backend | PipelineBackend":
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
    """A model's class and settings, read once."""

    def __init__(self, llm: Runnable[Any, Any], server: Server | None) -> None:
        self._llm = llm
        self._model, self._bound = unwrap(llm)
        self._profile = (self._model.profile if isinstance(self._model, BaseChatModel) else None) or {}
        self._check(server)
        self._server = server or self._certain_server()
        limit = self._setting("max_completion_tokens", "max_tokens", "num_predict")
        self.info = ModelInfo(
            constraints=constraints_of(self._server),
            context_window=self._setting("num_ctx") or self._profile.get("max_input_tokens"),
            max_output_tokens=limit if limit and limit > 0 else None,
        )

    def warm_up(self) -> None:
        """The model runs elsewhere."""

    def call(self, request: Request, given: dict[str, Any]) -> tuple[Runnable[Any, Any], dict[str, Any]]:
        """What to call, and with which keyword arguments: the caller's, and the request's constraint."""
        fields = request_fields(request.constraint, self._server)
        if not fields or self._server == "ollama" or self._uses_responses_api(given):
            return self._llm, {**given, **fields}
        # A call's `extra_body` replaces the model's own. `response_format` goes in it too: as an argument
        # it makes the OpenAI client raise on a reply that was cut off.
        extra_body = given.get("extra_body") or self._setting("extra_body") or {}
        return self._llm, {**given, "extra_body": {**extra_body, **fields}}

    def says_why(self, given: dict[str, Any]) -> bool:
        """Whether every finished stream gives its finish reason."""
        is_chat_api = is_a(self._model, "BaseChatOpenAI") and not self._uses_responses_api(given)
        return is_chat_api or is_a(self._model, "ChatOllama")

    def _setting(self, *names: str) -> Any:
        values = (*map(self._bound.get, names), *(getattr(self._model, name, None) for name in names))
        return next((value for value in values if value is not None), None)

    def _certain_server(self) -> Server | None:
        if is_a(self._model, "ChatOllama"):
            return "ollama"
        # ChatOpenAI also talks to every compatible server, and older OpenAI models reject a schema.
        if is_a(self._model, "BaseChatOpenAI") and self._profile.get("structured_output"):
            client = self._model.root_async_client
            return server_at(str(client.base_url)) if client else None
        return None

    def _uses_responses_api(self, given: dict[str, Any]) -> bool:
        # The choice rests on the model's name and several settings, and has no public accessor.
        return is_a(self._model, "BaseChatOpenAI") and self._model._use_responses_api(
            {**self._bound, **given}
        )

    def _check(self, server: Server | None) -> None:
        if not constraints_of(server):
            return
        if isinstance(self._model, RunnableWithFallbacks):
            raise InputError(
                "`server` would apply to the model's fallbacks too. Give each model a chain of its own: "
                "FullCiteRunnable(first, server=...).with_fallbacks([FullCiteRunnable(second)])."
            )
        if server == "ollama" and is_a(self._model, "BaseChatOpenAI"):
            raise InputError('ChatOpenAI reaches Ollama at its /v1 address. Use server="openai" for that.')
        if server != "ollama" and is_a(self._model, "ChatOllama"):
            raise InputError(f"ChatOllama cannot send the fields of {server!r}. Leave `server` out.")


def unwrap(runnable: Runnable[Any, Any]) -> tuple[Any, dict[str, Any]]:
    """What is under `bind`, `with_config` and `with_retry`, and the arguments that were bound to it."""
    bound: dict[str, Any] = {}
    while isinstance(runnable, RunnableBindingBase):
        bound = {**runnable.kwargs, **bound}
        runnable = runnable.bound
    return runnable, bound

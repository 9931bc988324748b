"""Drives a model that came from `with_structured_output`, and keeps its object as it is."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, LLMResult
from langchain_core.runnables.config import merge_configs
from pydantic_core import to_json

from fullcite import Chunk, ModelError, Request
from fullcite.generation.servers.reply import readable
from fullcite.types.model import ModelInfo
from langchain_fullcite.model import LangChainModel
from langchain_fullcite.replies import Reader


class StructuredModel(BaseCallbackHandler):
    """A `ChatModel` for one run, whose reply is the object as JSON.

    It listens for the model's own message too: a parser hides why that ended, and may accept half of it.
    """

    run_inline = True

    def __init__(self, model: LangChainModel) -> None:
        self._model = model
        self._config = merge_configs(model.call_config(), {"callbacks": [self]})
        self._message: AIMessage | None = None
        self.output: Any = None
        """None if the model was not called."""

    @property
    def info(self) -> ModelInfo:
        return self._model.info

    def generate(self, request: Request) -> Iterator[Chunk]:
        llm, kwargs = self._model.backend.call(request, self._model.kwargs)
        with self._naming_the_cause():
            self.output = llm.invoke(self._model.prompt(request), self._config, **kwargs)
        yield self._chunk()

    async def agenerate(self, request: Request) -> AsyncIterator[Chunk]:
        llm, kwargs = self._model.backend.call(request, self._model.kwargs)
        with self._naming_the_cause():
            self.output = await llm.ainvoke(self._model.prompt(request), self._config, **kwargs)
        yield self._chunk()

    def on_llm_end(self, response: LLMResult, **kwargs: Any) -> None:
        generation = response.generations[0][0]
        if isinstance(generation, ChatGeneration) and isinstance(generation.message, AIMessage):
            self._message = generation.message

    @contextmanager
    def _naming_the_cause(self) -> Iterator[None]:
        """A parser fails on a refusal, and blames the JSON."""
        try:
            with readable():
                yield
        except Exception:
            self._was_cut()
            raise

    def _was_cut(self) -> bool:
        return self._message is not None and Reader(self._model.backend.says_why).was_cut(self._message)

    def _chunk(self) -> Chunk:
        was_cut, value = self._was_cut(), parsed_in(self.output)
        if value is None:
            cause = self.output["parsing_error"] if self.output else None
            raise ModelError("The model gave no object. Check its token limit, or try again.") from cause
        usage = self._message and self._message.usage_metadata
        tokens = (usage["input_tokens"], usage["output_tokens"]) if usage else (0, 0)
        text = to_json(value, by_alias=False, fallback=str).decode()
        return Chunk(text, "length" if was_cut else "stop", *tokens)


def parsed_in(output: Any) -> Any:
    """The object, also under `include_raw=True`."""
    is_wrapped = isinstance(output, dict) and output.keys() == {"raw", "parsed", "parsing_error"}
    return output["parsed"] if is_wrapped else output

"""Runs FullCite's constrained decoder on the weights that a `HuggingFaceLLM` has loaded."""

from collections.abc import AsyncIterator, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from typing import Any

from llama_index.core.llms import ChatMessage, ChatResponse
from llama_index.core.llms.callbacks import llm_chat_callback

from fullcite.generation.local.model import LocalModel
from fullcite.generation.models import in_thread
from fullcite.generation.providers import is_a
from fullcite.types.model import Chunk, ModelInfo, Request
from llamaindex_fullcite.messages import to_chat_messages


def can_steer(llm: Any) -> bool:
    """The decoder writes prompts with the tokenizer's chat template, so it must be the one in use."""
    return (
        is_a(llm, "HuggingFaceLLM")
        and bool(llm._tokenizer.chat_template)
        and getattr(llm.messages_to_prompt, "__name__", None) == "_tokenizer_messages_to_prompt"
    )


class HuggingFaceModel:
    """A `LocalModel` whose calls reach the LLM's callbacks and instrumentation."""

    def __init__(self, llm: Any) -> None:
        self._llm = llm
        settings = {"max_new_tokens": llm.max_new_tokens, **llm.generate_kwargs}
        if llm.stopping_ids:
            settings["eos_token_id"] = llm.stopping_ids
        self._local = LocalModel.from_generate_kwargs(llm._model, llm._tokenizer, settings)

    @property
    def info(self) -> ModelInfo:
        return self._local.info

    def warm_up(self) -> None:
        self._local.warm_up()

    def generate(self, request: Request) -> Generator[Chunk]:
        @llm_chat_callback()
        def stream_chat(llm: Any, messages: Sequence[ChatMessage]) -> Iterator[ChatResponse]:
            text = ""
            with closing(self._local.generate(request)) as chunks:
                for chunk in chunks:
                    text += chunk.text
                    message = ChatMessage(text, role="assistant")
                    yield ChatResponse(message=message, delta=chunk.text, raw=asdict(chunk))

        with closing(stream_chat(self._llm, to_chat_messages(request.messages))) as replies:
            for reply in replies:
                yield Chunk(**reply.raw)

    def agenerate(self, request: Request) -> AsyncIterator[Chunk]:
        return in_thread(self.generate(request))

"""A transformers model in this process, as a `ChatModel`."""

import asyncio
import codecs
from collections.abc import AsyncIterator, Generator
from threading import Lock
from typing import Any

from fullcite import hub
from fullcite.generation.local.network import Network
from fullcite.generation.local.template import ChatTemplate
from fullcite.generation.local.vocabulary import vocabulary_of
from fullcite.types.errors import InputError
from fullcite.types.model import Chunk, ModelInfo, Request


class LocalModel:
    def __init__(
        self, model: Any, *, max_tokens: int = 512, temperature: float = 0.0, dtype: str | None = None
    ) -> None:
        self._model, self._max_tokens, self._temperature, self._dtype = model, max_tokens, temperature, dtype
        self._loading = Lock()
        self._info: ModelInfo | None = None

    constraints = frozenset({"quotes"})

    def warm_up(self) -> None:
        with self._loading:
            if self._info:
                return
            if isinstance(self._model, tuple):
                loaded = hub.Loaded(*self._model, Lock())
            elif hasattr(self._model, "hf_tokenizer"):
                loaded = hub.Loaded(self._model.model, self._model.hf_tokenizer, Lock())
            else:
                loaded = hub.load(str(self._model), "AutoModelForCausalLM", self._dtype)
            self._network = Network(loaded.model, loaded.lock)
            self._template = ChatTemplate(loaded.tokenizer)
            self._vocabulary = vocabulary_of(loaded.tokenizer)
            self._stops = {loaded.tokenizer.eos_token_id}
            window = loaded.model.config.max_position_embeddings
            self._info = ModelInfo(frozenset({"quotes"}), window, self._max_tokens, self._template.count)

    @property
    def info(self) -> ModelInfo:
        self.warm_up()
        assert self._info
        return self._info

    def generate(self, request: Request) -> Generator[Chunk, None, None]:
        import numpy as np

        window = self.info.context_window or 0
        tokens, reasoning = self._template.encode(request.messages)
        if len(tokens) >= window:
            raise InputError(f"The prompt has {len(tokens)} tokens, and the model reads at most {window}.")
        temperature = self._temperature + 0.5 * (request.attempt - 1)
        random = np.random.default_rng()
        text = codecs.getincrementaldecoder("utf-8")(errors="replace")
        context = self._network.context(tokens)
        yield Chunk("<think>" if reasoning else "", input_tokens=len(tokens))
        for step in range(min(self._max_tokens, window - len(tokens))):
            logits = context.logits(tokens)[0]
            if step == 0:
                self._network.remember(context)
            token = int((logits + temperature * random.gumbel(size=len(logits))).argmax())
            if token in self._stops:
                yield Chunk(finish_reason="stop")
                return
            tokens.append(token)
            yield Chunk(text.decode(self._vocabulary.piece(token)), output_tokens=1)
        yield Chunk(finish_reason="length")

    async def agenerate(self, request: Request) -> AsyncIterator[Chunk]:
        chunks = self.generate(request)
        while chunk := await asyncio.to_thread(next, chunks, None):
            yield chunk

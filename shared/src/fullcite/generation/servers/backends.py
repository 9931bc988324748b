"""How each of Outlines' models is called.

Outlines hands back bare text, in which a reply that was cut off or broke off looks finished. So
where the client that it wraps says more, and can be tested, that client is called directly.
"""

import json
from collections.abc import AsyncGenerator, Generator, Mapping
from contextlib import aclosing, closing, nullcontext
from functools import partial
from threading import Lock
from typing import Any, ClassVar, Literal
from weakref import WeakKeyDictionary

from fullcite.generation.servers.completions import acomplete, arguments, complete
from fullcite.generation.servers.fields import Server, constraints_of, grammar_for, request_fields
from fullcite.generation.servers.reply import Reply
from fullcite.types.errors import InputError
from fullcite.types.model import Chunk, ModelInfo, QuoteConstraint, Request, SchemaConstraint

_REPLY_TOKENS = 1024
"""For libraries that demand a limit, or whose own would end an answer after a few words."""

_locks: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def _lock_of(engine: Any) -> Any:
    """A model in this process takes one call at a time, however many wrappers share it."""
    return _locks.setdefault(engine, Lock())


class Completions:
    """OpenAI, VLLM and SGLang."""

    def __init__(self, model: Any, server: Server | None, settings: Mapping[str, Any]) -> None:
        self.client, self.server = model.client, server
        # vLLM and SGLang take an empty name for the one model they serve.
        self.settings = {"model": model.model_name or "", **settings}
        limit = settings.get("max_completion_tokens") or settings.get("max_tokens")
        self.info = ModelInfo(constraints_of(server), max_output_tokens=limit)

    def prepare(self, request: Request) -> dict[str, Any]:
        return arguments(request, self.server, self.settings)

    def call(self, prepared: dict[str, Any]) -> Generator[Chunk]:
        return complete(self.client, prepared)

    def acall(self, prepared: dict[str, Any]) -> AsyncGenerator[Chunk]:
        return acomplete(self.client, prepared)


class Ollama:
    def __init__(self, model: Any, settings: Mapping[str, Any]) -> None:
        self.client = model.client
        self.settings = {"model": model.model_name, **settings}
        options = settings.get("options") or {}
        limit = max(options.get("num_predict") or 0, 0)
        self.info = ModelInfo(constraints_of("ollama"), options.get("num_ctx"), limit or None)

    def prepare(self, request: Request) -> dict[str, Any]:
        fields = request_fields(request.constraint, "ollama")
        return {**self.settings, **fields, "messages": request.messages, "stream": True}

    def call(self, prepared: dict[str, Any]) -> Generator[Chunk]:
        reply = Reply()
        with closing(self.client.chat(**prepared)) as parts:
            yield from map(reply.read_ollama, parts)
        yield reply.end()

    async def acall(self, prepared: dict[str, Any]) -> AsyncGenerator[Chunk]:
        reply = Reply()
        async with aclosing(await self.client.chat(**prepared)) as parts:
            async for part in parts:
                yield reply.read_ollama(part)
        yield reply.end()


class LlamaCpp:
    """llama-cpp-python, which reads the same grammar as llama-server."""

    def __init__(self, model: Any, settings: Mapping[str, Any]) -> None:
        self.llama = model.model
        self.settings = {"max_tokens": min(_REPLY_TOKENS, self.llama.n_ctx() // 4), **settings}
        self.info = ModelInfo(
            constraints_of("llama.cpp"),
            self.llama.n_ctx(),
            self.settings["max_tokens"],
            self._count_tokens,
            concurrent=False,
        )

    def _count_tokens(self, text: str) -> int:
        return len(self.llama.tokenize(text.encode(errors="replace"), add_bos=False))

    def prepare(self, request: Request) -> dict[str, Any]:
        from llama_cpp import LlamaGrammar  # type: ignore[import-not-found, unused-ignore]

        prepared = {**self.settings, "messages": request.messages, "stream": True}
        if isinstance(request.constraint, QuoteConstraint):
            prepared["grammar"] = LlamaGrammar.from_string(grammar_for(request.constraint), verbose=False)
        elif request.constraint:
            prepared["response_format"] = {"type": "json_object", "schema": request.constraint.schema}
        return prepared

    def call(self, prepared: dict[str, Any]) -> Generator[Chunk]:
        reply = Reply()
        with _lock_of(self.llama), closing(self.llama.create_chat_completion(**prepared)) as parts:
            yield from map(reply.read_openai, parts)
        yield reply.end()


class Plain:
    """Any other model, through Outlines' own call. It gives no finish reason and no token counts."""

    _TAKES: ClassVar[dict[str, tuple[Literal["quotes", "schema"], ...]]] = {
        "vllm_offline": ("quotes", "schema"),
        **dict.fromkeys(("dottxt", "gemini", "lmstudio", "mistral", "mlxlm", "tgi"), ("schema",)),
    }
    _LIMITS: ClassVar[dict[str, str]] = {
        "anthropic": "max_tokens",
        "mlxlm": "max_tokens",
        "tgi": "max_new_tokens",
    }

    def __init__(self, model: Any, provider: str, settings: Mapping[str, Any]) -> None:
        self.model, self.provider, self.settings = model, provider, dict(settings)
        limit = None
        if provider in self._LIMITS:
            limit = self.settings.setdefault(self._LIMITS[provider], _REPLY_TOKENS)
        elif provider == "vllm_offline" and "sampling_params" not in settings:
            from vllm import SamplingParams  # type: ignore[import-not-found, unused-ignore]

            limit = _REPLY_TOKENS
            self.settings["sampling_params"] = SamplingParams(max_tokens=limit)
        self.info = ModelInfo(
            frozenset(self._TAKES.get(provider, ())),
            max_output_tokens=limit,
            concurrent=provider not in ("mlxlm", "vllm_offline"),
        )

    def prepare(self, request: Request) -> dict[str, Any]:
        import outlines

        messages, settings, output = request.messages, dict(self.settings), None
        if isinstance(request.constraint, SchemaConstraint):
            output = outlines.types.JsonSchema(json.dumps(request.constraint.schema))
        elif request.constraint:
            output = outlines.types.CFG(grammar_for(request.constraint))
        elif self.provider == "dottxt":
            raise InputError('Dottxt writes only JSON. Use strategy="pointer".')
        # Anthropic takes the system prompt apart from the messages, and Outlines does not move it.
        if self.provider == "anthropic" and (system := [m for m in messages if m["role"] == "system"]):
            settings["system"] = "\n\n".join(message["content"] for message in system)
            messages = [message for message in messages if message not in system]
        if self.provider in ("dottxt", "tgi"):
            prompt = "".join(f"{m['role'].title()}: {m['content']}\n\n" for m in messages) + "Assistant:"
        else:
            prompt = outlines.inputs.Chat([dict(message) for message in messages])
        if self.provider == "mlxlm":
            output = outlines.Generator(self.model, output).logits_processor
        stream = request.stream and self.provider not in ("dottxt", "vllm_offline")
        method = self.model.generate_stream if stream else self.model.generate
        return {"stream": stream, "start": partial(method, prompt, output, **settings)}

    def call(self, prepared: dict[str, Any]) -> Generator[Chunk]:
        with nullcontext() if self.info.concurrent else _lock_of(self.model):
            if prepared["stream"]:
                with closing(prepared["start"]()) as texts:
                    yield from (Chunk(text or "") for text in texts)
            else:
                yield Chunk(prepared["start"]() or "")

    async def acall(self, prepared: dict[str, Any]) -> AsyncGenerator[Chunk]:
        if prepared["stream"]:
            async with aclosing(prepared["start"]()) as texts:
                async for text in texts:
                    yield Chunk(text or "")
        else:
            yield Chunk(await prepared["start"]() or "")

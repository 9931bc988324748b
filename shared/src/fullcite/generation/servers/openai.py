"""A model behind an OpenAI-style API: OpenAI's own, vLLM, SGLang, llama.cpp, Ollama and others."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import aclosing
from functools import partial
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from fullcite.generation.servers.completions import acomplete, arguments, complete
from fullcite.generation.servers.fields import Server, constraints_of, server_at
from fullcite.types.errors import InputError, ModelError
from fullcite.types.model import Chunk, ModelInfo, Request

logger = logging.getLogger(__name__)

_OPENAI = "https://api.openai.com/v1"


class OpenAICompatible:
    """A `ChatModel` on the chat completions API. It needs the extra `openai`.

    Args:
        model: The name that the server gives the model.
        base_url: Usually ends in `/v1`. By default `OPENAI_BASE_URL`, or else OpenAI's own.
        server: Which program answers there, and so which constraints it gets. An unknown
            server gets none. OpenAI's and Azure's addresses are recognised.
        api_key: By default `OPENAI_API_KEY`, but only for the default address.
        context_window: In tokens. vLLM, SGLang and llama.cpp are asked for theirs, once, here.
        timeout: Seconds to wait for a reply, or for the next part of a streamed one.
        max_retries: How often a rate limit or a failed connection is tried again.
        headers: Added to every request.
        **settings: Fields of the request body, such as `temperature` or `max_tokens`. None is
            set by default, and none changes between attempts.
    """

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        server: Server | None = None,
        api_key: str | None = None,
        context_window: int | None = None,
        timeout: float = 600,
        max_retries: int = 2,
        headers: Mapping[str, str] | None = None,
        **settings: Any,
    ) -> None:
        if not find_spec("openai"):
            raise ModelError("OpenAICompatible needs `openai`. Install FullCite with its extra `openai`.")
        from httpx2 import create_ssl_context
        from openai import OpenAI

        body = {**settings.pop("extra_body", {}), **settings}
        if taken := sorted(body.keys() & {"messages", "n", "response_format", "stream"}):
            raise InputError(f"FullCite sets {', '.join(taken)} for each request. Leave it out.")
        self._options = _connection(base_url, api_key, headers or {})
        self._options.update(timeout=timeout, max_retries=max_retries)
        self._client = OpenAI(**self._options)
        self._certificates = create_ssl_context()
        self.name = model
        self._settings = {"model": model, "extra_body": body}
        self._server = server or server_at(self._options["base_url"])
        constraints = constraints_of(self._server)
        if context_window is None and self._server in ("vllm", "sglang", "llama.cpp"):
            context_window = self._ask_window(model)
        limit = body.get("max_completion_tokens") or body.get("max_tokens")
        self.info = ModelInfo(constraints, context_window, limit)
        self._remake = partial(
            type(self),
            model,
            base_url,
            server=server,
            api_key=api_key,
            context_window=context_window,
            timeout=timeout,
            max_retries=max_retries,
            headers=headers,
            extra_body=body,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy makes its own connections, and a key from the environment stays out of the pickle."""
        return self._remake, ()

    def generate(self, request: Request) -> Iterator[Chunk]:
        yield from complete(self._client, arguments(request, self._server, self._settings))

    async def agenerate(self, request: Request) -> AsyncIterator[Chunk]:
        client, call = await asyncio.to_thread(self._prepare, request)
        async with client, aclosing(acomplete(client, call)) as chunks:
            async for chunk in chunks:
                yield chunk

    def _prepare(self, request: Request) -> tuple[Any, dict[str, Any]]:
        """The steps that would block an event loop: the grammar, and the client's lazy imports."""
        from openai import AsyncOpenAI, DefaultAsyncHttpxClient

        call = arguments(request, self._server, self._settings)
        # A client for each call, since its connections would not outlive their event loop.
        client = AsyncOpenAI(**self._options, http_client=DefaultAsyncHttpxClient(verify=self._certificates))
        _ = client.chat.completions
        return client, call

    def _ask_window(self, model: str) -> int | None:
        from openai import APIError

        try:
            listed = self._client.with_options(timeout=5, max_retries=0).get("/models", cast_to=object)
        except (APIError, ValueError) as error:
            logger.warning("Could not ask the server for its window (%s). Pass context_window=.", error)
            return None
        cards = (listed.get("data") if isinstance(listed, dict) else None) or []
        for card in cards:
            # A llama-server with one model answers to any name.
            if card.get("id") == model or len(cards) == 1:
                window: int | None = card.get("max_model_len") or (card.get("meta") or {}).get("n_ctx")
                return window
        return None


def _connection(base_url: str | None, api_key: str | None, headers: Mapping[str, str]) -> dict[str, Any]:
    """The client's arguments. What the environment holds for one server goes to no other."""
    from openai import omit

    home = os.environ.get("OPENAI_BASE_URL") or _OPENAI
    base_url = home if base_url is None else base_url
    if _origin(base_url) == _origin(home):
        api_key = api_key or os.environ.get("OPENAI_API_KEY")
        if not api_key and server_at(base_url):
            raise InputError("There is no API key. Pass api_key=, or set OPENAI_API_KEY.")
        withheld = []
    else:
        custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
        withheld = ["OpenAI-Organization", "OpenAI-Project", *(h.split(":")[0].strip() for h in custom if h)]
    # Given no key, the client would read the environment's.
    api_key = api_key or "none"
    own = {"Authorization": f"Bearer {api_key}", **headers} if withheld else dict(headers)
    names = {name.lower() for name in own}
    omitted = {name: omit for name in withheld if name.lower() not in names}
    return {"base_url": base_url, "api_key": api_key, "default_headers": {**omitted, **own}}


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError(f"{url!r} is not a base URL. It should look like http://localhost:8000/v1.")
    return parts.scheme, parts.netloc.lower()

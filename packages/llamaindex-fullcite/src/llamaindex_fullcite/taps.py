"""Reads how a reply ended from the provider's own client, where LlamaIndex's class does not pass it on.

`BedrockConverse` drops a stream's stop reason. `GoogleGenAI` drops one that comes without text, and raises
a bare error for any other but STOP. The call goes to a copy of the LLM, which shares its connections.
"""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, closing
from typing import Any

from llama_index.core.llms import LLM

from fullcite.generation.providers import is_a
from fullcite.types.errors import ModelError
from llamaindex_fullcite.replies import ReplyReader


def tapped(llm: Any, reader: ReplyReader) -> LLM:
    tap = _bedrock if is_a(llm, "BedrockConverse") else _gemini if is_a(llm, "GoogleGenAI") else None
    if tap:
        llm = llm.model_copy()
        llm._client = tap(llm._client, reader)
    return llm  # type: ignore[no-any-return]


class _With:
    """An object with some attributes replaced."""

    def __init__(self, target: object, **replaced: object) -> None:
        vars(self).update(replaced, _target=target)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._target, name)


def _bedrock(client: Any, reader: ReplyReader) -> _With:
    def events(stream: Any) -> Iterator[Any]:
        with closing(stream):
            for event in stream:
                reader.read_reason(event.get("messageStop"))
                yield event

    def converse_stream(**request: Any) -> dict[str, Any]:
        reader.expect_reason()
        response = client.converse_stream(**request)
        return {**response, "stream": events(response["stream"])}

    def converse(**request: Any) -> Any:
        # botocore takes what it cannot parse for a reply with no fields.
        if "output" not in (response := client.converse(**request)):
            raise ModelError("Bedrock's reply has no output. Check the endpoint and any proxy before it.")
        return response

    return _With(client, converse=converse, converse_stream=converse_stream)


def _gemini(client: Any, reader: ReplyReader) -> _With:
    def chats(owner: Any, kind: Callable[[Any, ReplyReader], object]) -> _With:
        return _With(owner.chats, create=lambda **settings: kind(owner.chats.create(**settings), reader))

    aio = _With(client.aio, chats=chats(client.aio, _AsyncGeminiChat))
    return _With(client, chats=chats(client, _GeminiChat), aio=aio)


class _GeminiReader:
    def __init__(self, chat: Any, reader: ReplyReader) -> None:
        self._chat, self._reader = chat, reader

    def _part(self, response: Any) -> Any:
        """Reads the response, and hides from LlamaIndex a reason that would make it raise."""
        candidate, usage = (response.candidates or [None])[0], response.usage_metadata
        self._reader.read_reason(candidate, response)
        if usage:
            tokens = {"input_tokens": usage.prompt_token_count, "output_tokens": usage.candidates_token_count}
            self._reader.read_usage(tokens)
        if candidate and candidate.finish_reason != "STOP":
            candidate.finish_reason = None
        return response

    def _whole(self, response: Any) -> Any:
        if not self._part(response).candidates or not response.candidates[0].content:
            self._reader.end()
            raise ModelError("The model gave an empty reply. Check its token limit.")
        return response


class _GeminiChat(_GeminiReader):
    def send_message(self, message: object) -> Any:
        return self._whole(self._chat.send_message(message))

    def send_message_stream(self, message: object) -> Iterator[Any]:
        self._reader.expect_reason()
        with closing(self._chat.send_message_stream(message)) as responses:
            yield from map(self._part, responses)


class _AsyncGeminiChat(_GeminiReader):
    async def send_message(self, message: object) -> Any:
        return self._whole(await self._chat.send_message(message))

    async def send_message_stream(self, message: object) -> AsyncIterator[Any]:
        self._reader.expect_reason()
        return self._parts(await self._chat.send_message_stream(message))

    async def _parts(self, responses: Any) -> AsyncIterator[Any]:
        async with aclosing(responses):
            async for response in responses:
                yield self._part(response)

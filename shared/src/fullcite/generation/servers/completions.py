"""One call to the chat completions API, through a client of the `openai` package."""

from collections.abc import AsyncGenerator, Generator, Mapping
from typing import Any

from fullcite.generation.servers.fields import Server, request_fields
from fullcite.generation.servers.hangup import interruptible
from fullcite.generation.servers.reply import Reply, readable
from fullcite.types.errors import ModelError
from fullcite.types.model import Chunk, Request


def arguments(request: Request, server: Server | None, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `chat.completions.create`: the user's `settings`, and what `request` needs."""
    fields = request_fields(request.constraint, "openai" if server == "ollama" else server)
    # Some servers reject any field they do not know, this one included.
    if request.stream and server is not None:
        fields["stream_options"] = {"include_usage": True}
    body = {**(settings.get("extra_body") or {}), **fields}
    return {**settings, "messages": request.messages, "stream": request.stream, "extra_body": body}


def complete(client: Any, arguments: Mapping[str, Any]) -> Generator[Chunk]:
    reply = Reply()
    with readable():
        response = client.chat.completions.create(**arguments)
        if arguments["stream"]:
            with response, interruptible(response.response):
                for part in response:
                    yield reply.read_openai(_as_dict(part))
        else:
            yield reply.read_openai(_as_dict(response))
    yield reply.end()


async def acomplete(client: Any, arguments: Mapping[str, Any]) -> AsyncGenerator[Chunk]:
    reply = Reply()
    with readable():
        response = await client.chat.completions.create(**arguments)
        if arguments["stream"]:
            async with response:
                async for part in response:
                    yield reply.read_openai(_as_dict(part))
        else:
            yield reply.read_openai(_as_dict(response))
    yield reply.end()


def _as_dict(part: Any) -> Mapping[str, Any]:
    if not hasattr(part, "to_dict"):
        raise ModelError(
            f"The server's reply is not a chat completion: {str(part)[:80]!r}. "
            "Check the base URL, which usually ends in /v1."
        )
    fields: Mapping[str, Any] = part.to_dict(warnings=False)
    return fields

"""Makes a cited message safe to send back to any model, which is then sent only its text.

Each provider's class would turn our annotations into citations of its own, which its API rejects.
"""

from typing import Any

from langchain_core.messages import AIMessage

from langchain_fullcite.outputs import Block

PROVIDER = "fullcite"
"""As `model_provider`, it makes Anthropic's, Bedrock's and Gemini's classes send only the text."""

# ChatOpenAI's Responses API ignores `model_provider`. It sends the bare text of a block with these extras,
_BARE_TEXT = {"prompt_cache_breakpoint": None}
# and no reasoning with these. OpenAI rejects its own reasoning if the message after it has lost its id.
_UNSENT = {"type": "reasoning_summary"}

_PORTABLE = ("text", "reasoning", "image", "audio", "video", "file")
_REPLAYED = ("reasoning", "tool_outputs")
"""Where `output_version="v0"` keeps blocks, which `content_blocks` has read already."""


def safe_blocks(blocks: list[Block], reply: AIMessage) -> list[Block]:
    """Less those that only the model's own provider can read, such as its web searches."""
    extras: dict[str, Block] = {"text": _BARE_TEXT}
    if "model_provider" in reply.response_metadata:
        extras["reasoning"] = _UNSENT
    return [
        {**block, "extras": {**block.get("extras", {}), **extras[kind]}} if kind in extras else block
        for block in blocks
        if (kind := block["type"]) in _PORTABLE
    ]


def safe_fields(reply: AIMessage, report: dict[str, Any]) -> dict[str, Any]:
    """The `additional_kwargs` and `response_metadata` of the message that is written from `reply`."""
    moved = {
        "original_model_provider": reply.response_metadata.get("model_provider"),
        "provider_blocks": [block for block in reply.content_blocks if block["type"] not in _PORTABLE],
    }
    kept = {key: value for key, value in moved.items() if value}
    return {
        "additional_kwargs": {k: v for k, v in reply.additional_kwargs.items() if k not in _REPLAYED},
        "response_metadata": {**reply.response_metadata, **kept, "model_provider": PROVIDER, **report},
    }

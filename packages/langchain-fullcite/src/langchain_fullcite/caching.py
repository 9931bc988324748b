"""Carries a prompt's cache breakpoints past the core, whose messages are plain text."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from langchain_core.messages import BaseMessage

from fullcite.rendering.marked import unmark
from fullcite.types.model import Message

_KEYS = ("cache_control", "prompt_cache_breakpoint")


class Breakpoint(NamedTuple):
    turn: int
    """0 for the system messages, which the core joins. The others count from 1."""
    after: str
    """Its message's text up to here."""
    fields: dict[str, Any]
    """Those of the text block that ends here or, for Bedrock, a block of its own."""


def cache_fields(block: Any) -> dict[str, Any]:
    """What a content block says about caching."""
    if not isinstance(block, dict):
        return {}
    if block.get("type") == "non_standard":
        return cache_fields(block.get("value"))
    if "cachePoint" in block:
        return {"cachePoint": block["cachePoint"]}
    fields = {**(block.get("extras") or {}), **block}
    return {key: fields[key] for key in _KEYS if fields.get(key)}


def breakpoints_in(messages: Iterable[tuple[str, BaseMessage]]) -> list[Breakpoint]:
    """From each message with its role."""
    found, turn, system = [], 0, ""
    for role, message in messages:
        turn += role != "system"
        text = f"{system}\n\n" if role == "system" and system else ""
        for block in [message.content] if isinstance(message.content, str) else message.content:
            text += block if isinstance(block, str) else block.get("text", "")
            if fields := cache_fields(block):
                after = unmark(text) if role == "assistant" else text
                found.append(Breakpoint(0 if role == "system" else turn, after, fields))
        system = text if role == "system" and message.text else system
    return found


def content_of(turn: int, message: Message, breakpoints: Sequence[Breakpoint]) -> str | list[Any]:
    """The message's text, split into blocks at its breakpoints. A judge's prompt has none of them."""
    text, at = message["content"], 0
    blocks: list[dict[str, Any]] = []
    for _, after, fields in (point for point in breakpoints if point.turn == turn):
        if (start := text.find(after)) < 0:
            continue
        # Providers reject a blank block.
        if text[at : start + len(after)].strip():
            blocks.append({"type": "text", "text": text[at : start + len(after)]})
            at = start + len(after)
        if "cachePoint" in fields:
            blocks.append(fields)
        elif blocks:
            blocks[-1] |= fields
    rest = [{"type": "text", "text": text[at:]}] if text[at:].strip() else []
    return blocks + rest if blocks else text

"""Carries the cache points of a template or a history past the core, whose messages are plain text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from llama_index.core.base.llms.types import CacheControl, CachePoint, TextBlock
from llama_index.core.llms import ChatMessage

from fullcite.rendering.marked import unmark
from llamaindex_fullcite.messages import to_messages


class Mark(NamedTuple):
    """A cache point, and the text of its message that comes before it."""

    role: str
    before: str
    point: CachePoint


def marks_in(messages: Iterable[ChatMessage]) -> list[Mark]:
    marks = []
    for message in messages:
        points = [(at, block) for at, block in enumerate(message.blocks) if isinstance(block, CachePoint)]
        if control := message.additional_kwargs.get("cache_control"):
            points.append((len(message.blocks), CachePoint(cache_control=CacheControl(**control))))
        for at, point in points:
            for turn in to_messages([ChatMessage(role=message.role, blocks=message.blocks[:at])]):
                role, text = turn["role"], turn["content"]
                marks.append(Mark(role, unmark(text) if role == "assistant" else text, point))
    return marks


def put_back(messages: Sequence[ChatMessage], marks: Sequence[Mark]) -> None:
    """Each mark goes after its text, in the last message that has it."""
    texts = [message.content or "" for message in messages]
    cuts: dict[int, dict[int, CachePoint]] = {}
    for role, before, point in marks:
        for index in reversed(range(len(messages))):
            # The system messages have become one.
            at = texts[index].find(before) if messages[index].role == role else -1
            if at == 0 or (at > 0 and role == "system"):
                cuts.setdefault(index, {})[at + len(before)] = point
                break
    for index, points in cuts.items():
        blocks, text, start = messages[index].blocks, texts[index], 0
        blocks.clear()
        for end in sorted({*points, len(text)}):
            if text[start:end].strip():  # Providers refuse a blank block.
                blocks.append(TextBlock(text=text[start:end]))
                # Bedrock's class writes on the point.
                blocks += [points[end].model_copy(deep=True)] if end in points else []
                start = end

"""Converts between LlamaIndex's messages and FullCite's."""

from collections.abc import Iterable

from llama_index.core.llms import ChatMessage, MessageRole, TextBlock

from fullcite.types.model import Message

_ROLES = {
    MessageRole.SYSTEM: "system",
    MessageRole.DEVELOPER: "system",
    MessageRole.USER: "user",
    MessageRole.ASSISTANT: "assistant",
    MessageRole.CHATBOT: "assistant",
    MessageRole.MODEL: "assistant",
}


def text_of(message: ChatMessage) -> str:
    """A model's blocks may end mid-sentence, so they get none of the newlines that `content` puts between."""
    gap = "" if _ROLES.get(message.role) == "assistant" else "\n"
    return gap.join(block.text for block in message.blocks if isinstance(block, TextBlock))


def to_messages(messages: Iterable[ChatMessage]) -> list[Message]:
    """The text of a conversation. Tool calls and their results are not part of it."""
    return [
        Message(role=_ROLES[message.role], content=text)
        for message in messages
        if message.role in _ROLES and (text := text_of(message))
    ]


def to_chat_messages(
    messages: Iterable[Message], system_role: MessageRole = MessageRole.SYSTEM
) -> list[ChatMessage]:
    return [
        ChatMessage(message["content"], role=system_role if message["role"] == "system" else message["role"])
        for message in messages
    ]

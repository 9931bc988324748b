"""Reads a chain's input as the question, history and prompt that `Citer` takes."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    ChatMessage,
    HumanMessage,
    SystemMessage,
    convert_to_messages,
)
from langchain_core.prompts import BasePromptTemplate, MessagesPlaceholder

from fullcite import InputError
from fullcite.types.model import Message
from langchain_fullcite.caching import Breakpoint, breakpoints_in, cache_fields

Prompt = BasePromptTemplate[Any]


def require(inputs: Any, key: str) -> Any:
    if not isinstance(inputs, Mapping):
        raise InputError(f"The input must be a dict with the key {key!r}, not {type(inputs).__name__}.")
    if key not in inputs:
        raise InputError(f"The input needs the key {key!r}. It has {list(inputs)}.")
    return inputs[key]


def question_of(inputs: Mapping[str, Any]) -> str | None:
    """The question, under any of the names that LangChain's chains give it."""
    for key in ("input", "question", "query"):
        if isinstance(value := inputs.get(key), str):
            return value
        if isinstance(value, BaseMessage):
            return str(value.text)
    return None


def read_request(
    inputs: Mapping[str, Any], prompt: Prompt | None, context_key: str, breakpoints: list[Breakpoint]
) -> dict[str, Any]:
    """The keyword arguments of `Citer.answer`, sources and model aside. Fills `breakpoints`."""
    question = question_of(inputs)
    request = {"as_of": inputs.get("as_of")}
    if prompt is None:
        if question is None:
            raise InputError(f'"input" must be the question, not {type(require(inputs, "input")).__name__}.')
        history = _to_messages(_spoken(inputs.get("chat_history") or ()), breakpoints)
        return {**request, "question": question, "history": history}

    render = _renderer(prompt, inputs, context_key, breakpoints)
    if question is None:
        # A refusal repeats the question, and must not show the template's own words to the user.
        last = render("")[-1]["content"]
        given = (inputs[name] for name in prompt.input_variables if name != context_key)
        question = " ".join(value for value in given if isinstance(value, str) and value in last) or last
    return {**request, "question": question, "prompt": render}


def _renderer(
    prompt: Prompt, inputs: Mapping[str, Any], context_key: str, breakpoints: list[Breakpoint]
) -> Callable[[str], list[Message]]:
    if missing := [name for name in prompt.input_variables if name not in inputs]:
        raise InputError(f"The prompt needs the variables {missing}. The input has {list(inputs)}.")
    variables = dict(inputs)
    for part in getattr(prompt, "messages", ()):
        if isinstance(part, MessagesPlaceholder) and part.variable_name in inputs:
            variables[part.variable_name] = _spoken(inputs[part.variable_name] or ())

    def render(sources: str) -> list[Message]:
        value = prompt.format_prompt(**{**variables, context_key: sources})
        return _to_messages(value.to_messages(), breakpoints)

    return render


def _spoken(history: Iterable[Any]) -> list[BaseMessage]:
    """The words of a conversation. Tool calls and results are not part of it."""
    if isinstance(history, str):
        raise InputError("The chat history must be a list of messages, not a string.")
    turns = [turn for turn in convert_to_messages(history) if _role(turn) and turn.text]
    return [turn.model_copy(update={"content": _words(turn)}) for turn in turns]


def _words(turn: BaseMessage) -> str | list[Any]:
    if not any(map(cache_fields, turn.content if isinstance(turn.content, list) else ())):
        return str(turn.text)
    return [block for block in turn.content if _is_text(block)]


def _is_text(block: Any) -> bool:
    return isinstance(block, str) or block.get("type") == "text" or "cachePoint" in cache_fields(block)


def _to_messages(given: list[BaseMessage], breakpoints: list[Breakpoint]) -> list[Message]:
    messages = list(map(_to_message, given))
    breakpoints[:] = breakpoints_in(zip((message["role"] for message in messages), given, strict=True))
    return messages


def _to_message(message: BaseMessage) -> Message:
    role = _role(message)
    plain = isinstance(message.content, str) or all(map(_is_text, message.content_blocks))
    if role is None or not plain:
        raise InputError(
            "The prompt holds an image, a file or a tool message, and FullCite's prompts are text. "
            "Keep your own chain for it, and add `| FullCiteAttributor()`."
        )
    return {"role": role, "content": str(message.text)}


def _role(message: BaseMessage) -> str | None:
    if isinstance(message, ChatMessage):
        return message.role if message.role in ("system", "user", "assistant") else "user"
    roles = ((HumanMessage, "user"), (AIMessage, "assistant"), (SystemMessage, "system"))
    return next((role for kind, role in roles if isinstance(message, kind)), None)

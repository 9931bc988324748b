"""Turns messages into a model's prompt tokens."""

import re
import secrets
from copy import copy
from typing import Any

from fullcite.generation.local.vocabulary import backend_of
from fullcite.types.errors import ModelError
from fullcite.types.model import Message


class ChatTemplate:
    """A tokenizer's chat template, under which control tokens in a message stay plain text."""

    def __init__(self, tokenizer: Any) -> None:
        from tokenizers import AddedToken

        # A copy, because callers change the truncation and padding of a tokenizer that they share.
        self._encoder = copy(backend_of(tokenizer))
        self._encoder.no_truncation()
        self._encoder.no_padding()
        self._encoder.encode_special_tokens = False
        if not tokenizer.chat_template:
            raise ModelError(
                f"{tokenizer.name_or_path!r} has no chat template. Use an instruction-tuned model, "
                "or set tokenizer.chat_template."
            )
        self._tokenizer = tokenizer

        # A wedge splits a control token's name in two, and is then left out of the prompt.
        names = [entry.content for entry in self._encoder.get_added_tokens_decoder().values()]
        controls = "|".join(re.escape(name) for name in names if len(name.strip()) > 1)
        self._control_start = re.compile(f"(?={controls or '(?!)'}).", re.DOTALL)
        self._wedge = f"<{secrets.token_hex(8)}>"
        self._encoder.add_special_tokens([AddedToken(self._wedge, normalized=False)])
        self._wedge_token = self._encoder.token_to_id(self._wedge)

    def encode(self, messages: list[Message], may_reason: bool = True) -> tuple[list[int], bool]:
        """The prompt's tokens, and whether it ends inside a reasoning block."""
        from jinja2 import TemplateError

        plain = [Message(role=m["role"], content=self._plain(m["content"])) for m in messages]
        try:
            prompt = self._render(plain)
        except TemplateError:
            # Some templates have no system role, and want user and assistant to alternate.
            prompt = self._render(_alternating(plain))
        if not may_reason and prompt.rstrip().endswith("<think>"):
            prompt += "\n</think>\n\n"
        return self._tokens(prompt), prompt.rstrip().endswith("<think>")

    def count(self, text: str) -> int:
        return len(self._tokens(self._plain(text)))

    def _plain(self, text: str) -> str:
        # The tokenizer rejects the lone surrogates that a badly decoded file leaves behind.
        encodable = text.encode(errors="replace").decode()
        return self._control_start.sub(rf"\g<0>{self._wedge}", encodable)

    def _render(self, messages: list[Message]) -> str:
        return str(self._tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True))

    def _tokens(self, text: str) -> list[int]:
        tokens = self._encoder.encode(text, add_special_tokens=False).ids
        return [token for token in tokens if token != self._wedge_token]


def _alternating(messages: list[Message]) -> list[Message]:
    merged: list[Message] = []
    for message in messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        before = [merged.pop()["content"]] if merged and merged[-1]["role"] == role else []
        merged.append(Message(role=role, content="\n\n".join([*before, message["content"]])))
    return merged

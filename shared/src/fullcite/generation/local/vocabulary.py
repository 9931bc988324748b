"""A tokenizer's tokens as bytes, which is how the grammar reads them."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from fullcite.types.errors import InputError


class Vocabulary:
    """The bytes of every token. Control tokens have none."""

    def __init__(self, tokenizer: Any) -> None:
        backend = backend_of(tokenizer)
        decoder = json.dumps(json.loads(backend.decoder.__getstate__())) if backend.decoder else ""
        if '"ByteLevel"' in decoder:
            read = _byte_level
        elif r"\u2581" in decoder:
            read = _with_fallback if '"ByteFallback"' in decoder else _sentencepiece
        else:
            raise InputError(
                "This tokenizer cannot spell exact quotes. Use a model with a byte-level BPE or "
                "SentencePiece tokenizer."
            )
        names = backend.get_vocab(with_added_tokens=False)
        added = backend.get_added_tokens_decoder()
        self.pieces = [b""] * (max([*names.values(), *added]) + 1)
        for name, token in names.items():
            self.pieces[token] = read(name)
        for token, entry in added.items():
            # Some models write their reasoning tags as control tokens, and the parser needs to see them.
            hidden = entry.special and entry.content not in ("<think>", "</think>")
            self.pieces[token] = b"" if hidden else _sentencepiece(entry.content)

        # Added tokens such as <tool_call> mean something to the model, so text is never spelled with them.
        plain = set(names.values()) - {token for token, entry in added.items() if entry.content.strip()}
        # Of two tokens with the same bytes, the model knows the ordinary one better than the fallback.
        fallbacks = {token for name, token in names.items() if _is_fallback(name)}
        self.ids = {self.pieces[token]: token for token in (*(plain & fallbacks), *(plain - fallbacks))}
        self.ids.pop(b"", None)
        self._sorted = [b"", *sorted(self.ids)]
        self.longest = max(map(len, self.ids))
        self.closing = self.ids.get(b"}", -1)

    def first_piece(self, text: bytes) -> bytes:
        """The longest token that `text` starts with; empty if there is none."""
        while not text.startswith(nearest := self._sorted[bisect_right(self._sorted, text) - 1]):
            shared = 0
            while text[shared] == nearest[shared]:
                shared += 1
            text = text[:shared]
        return nearest

    def first_tokens(self, text: bytes) -> list[int]:
        """Every token that `text` starts with, longest first."""
        heads = (text[:size] for size in range(len(self.first_piece(text)), 0, -1))
        return [self.ids[head] for head in heads if head in self.ids]

    def spell(self, text: bytes) -> list[int]:
        """Tokens for exactly these bytes, which a tokenizer's own normalising encoder does not promise."""
        tokens, at = [], 0
        while at < len(text):
            piece = self.first_piece(text[at : at + self.longest])
            tokens.append(self.ids[piece])
            at += len(piece)
        return tokens

    def spellable_runs(self, text: str) -> list[str]:
        """The text, split at the characters that this vocabulary has no tokens for."""
        missing = "".join(character for character in set(text) if not self._spells(character))
        return re.split(f"[{re.escape(missing)}]", text) if missing else [text]

    def _spells(self, character: str) -> bool:
        encoded = character.encode(errors="ignore")
        return encoded in self.ids or (bool(encoded) and all(bytes([b]) in self.ids for b in encoded))

    def read(self, tokens: Iterable[int]) -> bytes:
        return b"".join(self.piece(token) for token in tokens)

    def piece(self, token: int) -> bytes:
        # A model's output layer is often wider than its vocabulary.
        return self.pieces[token] if token < len(self.pieces) else b""


@lru_cache(maxsize=8)
def vocabulary_of(tokenizer: Any) -> Vocabulary:
    return Vocabulary(tokenizer)


def stop_tokens_of(tokenizer: Any, model: Any = None) -> set[int]:
    """The tokens that end a reply. A chat model often lists more of them than its tokenizer does."""
    listed = getattr(getattr(model, "generation_config", None), "eos_token_id", None)
    return {*(listed if isinstance(listed, list) else [listed]), tokenizer.eos_token_id} - {None}


def backend_of(tokenizer: Any) -> Any:
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise InputError(
            f"Expected a fast transformers tokenizer, not {type(tokenizer).__name__}. "
            "Load one with AutoTokenizer.from_pretrained."
        )
    return tokenizer.backend_tokenizer


# Byte-level BPE names each unprintable byte by a character from U+0100 on.
_UNPRINTABLE = {256 + n: byte for n, byte in enumerate([*range(33), *range(127, 161), 173])}


def _byte_level(name: str) -> bytes:
    return name.translate(_UNPRINTABLE).encode("latin-1", errors="replace")


def _sentencepiece(name: str) -> bytes:
    return name.replace("▁", " ").encode()


def _with_fallback(name: str) -> bytes:
    return bytes.fromhex(name[3:5]) if _is_fallback(name) else _sentencepiece(name)


def _is_fallback(name: str) -> bool:
    return name.startswith("<0x") and re.fullmatch("<0x[0-9A-F]{2}>", name) is not None

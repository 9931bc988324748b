"""A tokenizer's tokens as bytes, which is how the grammar reads them."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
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
            read = _sentencepiece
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
            self.pieces[token] = b"" if hidden else entry.content.replace("▁", " ").encode()

        # Of two tokens with the same bytes, the model knows the ordinary one better than the fallback.
        fallbacks = {token for name, token in names.items() if _is_fallback(name)}
        order = sorted(range(len(self.pieces)), key=lambda token: token not in fallbacks)
        self.ids = {self.pieces[token]: token for token in order if self.pieces[token]}
        self.sorted = sorted(self.ids)

    def starting_with(self, prefix: bytes) -> Iterator[bytes]:
        for index in range(bisect_left(self.sorted, prefix), len(self.sorted)):
            if not self.sorted[index].startswith(prefix):
                return
            yield self.sorted[index]

    def read(self, tokens: Iterable[int]) -> bytes:
        return b"".join(self.piece(token) for token in tokens)

    def piece(self, token: int) -> bytes:
        # A model's output layer is often wider than its vocabulary.
        return self.pieces[token] if token < len(self.pieces) else b""


@lru_cache(maxsize=8)
def vocabulary_of(tokenizer: Any) -> Vocabulary:
    return Vocabulary(tokenizer)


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
    return bytes.fromhex(name[3:5]) if _is_fallback(name) else name.replace("▁", " ").encode()


def _is_fallback(name: str) -> bool:
    return name.startswith("<0x") and re.fullmatch("<0x[0-9A-F]{2}>", name) is not None

"""Forward passes of a transformers model, and the key-value caches that they leave."""

from collections import deque
from collections.abc import Iterator, Sequence
from copy import copy
from threading import Lock
from typing import Any

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from fullcite.generation.local.sampling import Scores
from fullcite.types.errors import ModelError

# A prompt is read in blocks, so that a request can be cancelled, or let another run, between them.
# A first attempt reuses only whole blocks: rounding depends on where the passes are cut, and an answer
# should not depend on what was asked before.
_BLOCK = 256


class Network:
    """A causal language model that requests share. Each holds its lock for one forward pass at a time."""

    def __init__(self, model: Any, lock: Lock) -> None:
        self.model = model
        self.lock = lock
        # Two, so that a judge's call between attempts does not push out the question's prompt.
        self.prompts: deque[Context] = deque(maxlen=2)


class Context:
    """The tokens that the model has read for one request."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._tokens: list[int] = []
        self._cache = DynamicCache(config=network.model.config)
        kinds = {type(layer) for layer in self._cache.layers}
        self.rewinds = kinds <= {DynamicLayer, DynamicSlidingWindowLayer}
        """Whether tokens can be taken back, which recurrent layers do not allow."""
        if self.rewinds:
            # A sliding layer forgets old tokens. A full one keeps them, and the mask applies the window.
            self._cache.layers = [DynamicLayer() for _ in self._cache.layers]

    def read_prompt(self, prompt: list[int], retry: bool = False) -> Iterator[None]:
        """Read all but the last token, which the first step of decoding reads. Pauses after each block."""
        body = prompt[:-1]
        with self._network.lock:
            known = max(self._network.prompts, key=lambda c: _shared(c._tokens, body), default=None)
            if known:
                shared = _shared(known._tokens, body)
                self._share(known)
                self._rewind(shared if retry or known._tokens == body else shared - shared % _BLOCK)
        while len(self._tokens) < len(body):
            self.logits(body[: (len(self._tokens) // _BLOCK + 1) * _BLOCK])
            yield
        if self.rewinds and not retry and not (known and known._tokens == body):
            remembered = copy(self)
            remembered._share(self)
            with self._network.lock:
                self._network.prompts.append(remembered)

    def logits(self, tokens: list[int], last: int = 1) -> Scores:
        """The logits after each of the `last` tokens, reading only what the cache lacks."""
        model = self._network.model
        self._rewind(min(_shared(self._tokens, tokens), len(tokens) - last))
        with self._network.lock, torch.inference_mode():
            unread = torch.tensor([tokens[len(self._tokens) :]], device=model.device)
            output = model(input_ids=unread, cache=self._cache, use_cache=True, logits_to_keep=last)
            logits: Scores = output.logits[0, -last:].float().cpu().numpy()
        if self.rewinds and self._cache.get_seq_length() != len(tokens):
            # It would go on without its prompt, and write nonsense.
            raise ModelError(
                f"{type(model).__name__} did not use the cache it was given. Upgrade transformers, "
                "or use a model whose code comes with it."
            )
        self._tokens = list(tokens)
        return logits

    def _share(self, other: Context) -> None:
        self._tokens = other._tokens
        self._cache = copy(other._cache)
        # These layers replace their tensors and never write into them, so the tensors need no copy.
        self._cache.layers = [copy(layer) for layer in other._cache.layers]

    def _rewind(self, length: int) -> None:
        if length < len(self._tokens):
            self._cache.crop(length - len(self._tokens))
            self._tokens = self._tokens[:length]


def _shared(left: Sequence[int], right: Sequence[int]) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(left), len(right)))

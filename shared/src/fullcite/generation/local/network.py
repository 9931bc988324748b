"""Forward passes of a transformers model, and the key-value caches that they leave."""

from collections import deque
from collections.abc import Sequence
from copy import copy
from threading import Lock
from typing import Any


class Network:
    """A causal language model that requests share. Each holds its lock for one forward pass at a time."""

    def __init__(self, model: Any, lock: Lock) -> None:
        self.model = model
        self.lock = lock
        # Two, so that a judge's call between attempts does not push out the question's prompt.
        self._prompts: deque[Context] = deque(maxlen=2)

    def context(self, prompt: Sequence[int]) -> "Context":
        """A context that already holds as much of the prompt as an earlier request computed."""
        with self.lock:
            known = max(self._prompts, key=lambda c: shared_length(c.tokens, prompt), default=None)
        return known.fork() if known else Context(self)

    def remember(self, context: "Context") -> None:
        if context.rewinds:
            with self.lock:
                self._prompts.append(context.fork())


class Context:
    """The tokens that the model has read for one request."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.tokens: list[int] = []
        self._cache, self.rewinds = _empty_cache(network.model.config)

    def fork(self) -> "Context":
        twin = copy(self)
        twin._cache = copy(self._cache)
        # These layers replace their tensors and never write into them, so the tensors can be shared.
        twin._cache.layers = [copy(layer) for layer in self._cache.layers]
        return twin

    def logits(self, tokens: list[int], last: int = 1) -> Any:
        """The logits after each of the `last` tokens, reading only what the cache lacks."""
        import torch

        kept = min(shared_length(self.tokens, tokens), len(tokens) - last)
        model = self._network.model
        with self._network.lock, torch.inference_mode():
            if kept < len(self.tokens):
                self._cache.crop(kept - len(self.tokens))
            unread = torch.tensor([tokens[kept:]], device=model.device)
            output = model(input_ids=unread, cache=self._cache, use_cache=True, logits_to_keep=last)
            self.tokens = list(tokens)
            return output.logits[0, -last:].float().cpu().numpy()


def _empty_cache(config: Any) -> tuple[Any, bool]:
    """A cache for the model, and whether tokens can be taken back out of it."""
    from transformers import DynamicCache
    from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

    cache = DynamicCache(config=config)
    if not all(type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in cache.layers):
        return cache, False
    # A sliding layer forgets old tokens. A full one can be rewound, and the mask still applies the window.
    cache.layers = [DynamicLayer() for _ in cache.layers]
    return cache, True


def shared_length(left: Sequence[int], right: Sequence[int]) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(left), len(right)))

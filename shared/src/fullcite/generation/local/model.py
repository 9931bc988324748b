"""A transformers model in this process, as a `ChatModel`."""

import os
from collections.abc import AsyncIterator, Callable, Collection, Generator, Mapping
from threading import Lock
from typing import TYPE_CHECKING, Any, Self

from fullcite import hub
from fullcite.generation.local.sampling import Sampling
from fullcite.generation.models import in_thread
from fullcite.types.errors import InputError
from fullcite.types.model import Chunk, ModelInfo, Request

if TYPE_CHECKING:
    from fullcite.generation.local.runner import Runner

# Markers take more than half of a cited answer's tokens.
_MAX_TOKENS = 1024


class LocalModel:
    """Runs a causal chat model here, and can hold its quotes to the sources, or its reply to a schema.

    Args:
        model: A hub name or folder, an Outlines `Transformers` model, or a `(model, tokenizer)` pair.
            A name is loaded on first use, or by `warm_up`.
        max_tokens: The longest reply, markers included.
        temperature: Of the first attempt, where 0 is greedy. Each retry adds 0.5, up to 1.5.
        dtype: Such as "float32", for a name or folder. By default, the fastest on this machine.
        top_p: Sample from the likeliest tokens that add up to this probability.
        top_k: Sample from at most so many tokens; 0 for no limit.
        repetition_penalty: Above 1, tokens of the prompt and the reply so far become less likely.
        stop_tokens: Ids of tokens that end a reply, besides the model's own.
    """

    def __init__(
        self,
        model: Any,
        *,
        max_tokens: int = _MAX_TOKENS,
        temperature: float = 0.0,
        dtype: str | None = None,
        top_p: float = 0.95,
        top_k: int = 50,
        repetition_penalty: float = 1.0,
        stop_tokens: Collection[int] = (),
    ) -> None:
        if max_tokens < 1:
            raise InputError(f"max_tokens must be at least 1, not {max_tokens}.")
        self._model = _name_or_loaded(model)
        if dtype and not isinstance(self._model, str):
            raise InputError("dtype applies to a name or folder. Convert a loaded model with model.to(...).")
        self._max_tokens = max_tokens
        self._dtype = dtype
        self._sampling = Sampling(temperature, top_p, top_k, repetition_penalty)
        self._stop_tokens = stop_tokens
        self._loading = Lock()
        self._runner: Runner | None = None

    @classmethod
    def from_generate_kwargs(cls, model: Any, tokenizer: Any, generate_kwargs: Mapping[str, Any]) -> Self:
        """Sample as `model.generate(**generate_kwargs)` would, as far as this class has the settings."""
        layers = (model.generation_config.to_dict(), generate_kwargs)
        given = {name: value for layer in layers for name, value in layer.items() if value is not None}
        stops = given.get("eos_token_id", [])
        return cls(
            (model, tokenizer),
            max_tokens=given.get("max_new_tokens", _MAX_TOKENS),
            temperature=given.get("temperature", 1.0) if given.get("do_sample") else 0.0,
            stop_tokens=[stops] if isinstance(stops, int) else stops,
            **{name: given[name] for name in ("top_p", "top_k", "repetition_penalty") if name in given},
        )

    def __getstate__(self) -> dict[str, Any]:
        """A copy in another process loads the model for itself."""
        return vars(self) | {"_loading": None, "_runner": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _loading=Lock())

    @property
    def name(self) -> str:
        return self._model if isinstance(self._model, str) else str(self._model[0].name_or_path)

    @property
    def info(self) -> ModelInfo:
        return _LazyInfo(self._load, self._max_tokens)

    def warm_up(self) -> None:
        """Load the model now, so that the first request does not wait for it."""
        self._load()

    def generate(self, request: Request) -> Generator[Chunk]:
        yield from self._load().run(request, self._sampling, self._max_tokens)

    def agenerate(self, request: Request) -> AsyncIterator[Chunk]:
        return in_thread(self.generate(request))

    def _load(self) -> Runner:
        with self._loading:
            if self._runner is None:
                if isinstance(self._model, str):
                    loaded = hub.load(self._model, "AutoModelForCausalLM", self._dtype)
                else:
                    loaded = hub.Loaded(*self._model, Lock())
                # After `hub.load`, which explains what to install if torch is missing.
                from fullcite.generation.local.runner import Runner

                self._runner = Runner(loaded, self._stop_tokens, own=isinstance(self._model, str))
            return self._runner


class _LazyInfo(ModelInfo):
    """Loads the model only when asked for its window or a token count, so that a `Citer` is quick to make."""

    def __init__(self, load: Callable[[], Runner], max_tokens: int) -> None:
        vars(self).update(
            constraints=frozenset({"quotes", "schema"}),
            max_output_tokens=max_tokens,
            forces_citations=True,
            count_tokens=lambda text: load().template.count(text),
        )
        self._load = load

    @property
    def context_window(self) -> int | None:
        return self._load().window


def _name_or_loaded(model: Any) -> str | tuple[Any, Any]:
    if isinstance(model, str | os.PathLike):
        return str(model)
    if isinstance(model, tuple) and len(model) == 2:
        return model
    if hasattr(model, "hf_tokenizer"):
        return model.model, model.hf_tokenizer
    raise InputError(
        f"Cannot run a {type(model).__name__} locally. Give a hub name, a folder, "
        "outlines.from_transformers(model, tokenizer), or the pair (model, tokenizer)."
    )

"""Finds the models under LangChain's wrappers."""

from typing import Any, NamedTuple

from langchain_core.runnables import (
    Runnable,
    RunnableConfig,
    RunnableParallel,
    RunnableSequence,
    RunnableWithFallbacks,
)
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.config import merge_configs
from langchain_core.runnables.configurable import DynamicRunnable

from fullcite.generation.providers import is_a


class Leaf(NamedTuple):
    """A model that may answer, and the arguments that are bound to it."""

    model: Any
    bound: dict[str, Any]

    def setting(self, *names: str) -> Any:
        values = (*map(self.bound.get, names), *(getattr(self.model, name, None) for name in names))
        return next((value for value in values if value is not None), None)


def unwrap(runnable: Runnable[Any, Any]) -> tuple[Any, dict[str, Any]]:
    """What is under `bind`, `with_config` and `with_retry`, and the arguments that were bound to it."""
    bound: dict[str, Any] = {}
    while isinstance(runnable, RunnableBindingBase):
        bound = {**runnable.kwargs, **bound}
        runnable = runnable.bound
    return runnable, bound


def leaves_of(llm: Any, config: RunnableConfig | None = None) -> list[Leaf]:
    """Every model that may answer under `config`, the first choice first. None is the time before any run."""
    if isinstance(llm, RunnableBindingBase):
        inner = None if config is None else merge_configs(llm.config, config)
        return [Leaf(model, bound | dict(llm.kwargs)) for model, bound in leaves_of(llm.bound, inner)]
    if isinstance(llm, RunnableWithFallbacks):
        return [leaf for one in llm.runnables for leaf in leaves_of(one, config)]
    if isinstance(llm, RunnableSequence):
        return leaves_of(llm.first, config)
    if isinstance(llm, RunnableParallel) and "raw" in llm.steps__:  # From `include_raw=True`.
        return leaves_of(llm.steps__["raw"], config)
    if isinstance(llm, DynamicRunnable):
        return leaves_of(llm.prepare(config)[0], config)
    if not is_a(llm, "_ConfigurableModel"):
        return [Leaf(llm, {})]
    try:
        return leaves_of(llm._model(config), config)
    except Exception:
        if config is not None:
            raise
        # Its name or its key comes with each call.
        queued = [name for name, _, _ in llm._queued_declarative_operations]
        return [Leaf(None, dict.fromkeys(queued))]


def is_structured(llm: Any) -> bool:
    """Whether it came from `with_structured_output`."""
    signs = {"ls_structured_output_format", "with_structured_output"}
    return isinstance(llm, Runnable) and not signs.isdisjoint(leaves_of(llm)[0].bound)

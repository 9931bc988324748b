"""What a `Citer` tells the pipeline."""

from dataclasses import dataclass
from typing import Literal

from fullcite.grounding.reranker import Reranker
from fullcite.rendering.refusal import RefusalWording
from fullcite.types.answer import Strategy
from fullcite.types.model import ChatModel
from fullcite.types.verifier import Verifier

OnUnsupported = Literal["mark", "drop", "raise"]


@dataclass(frozen=True)
class Settings:
    """A `Citer`'s options, with every "auto" settled."""

    strategy: Strategy
    verifier: Verifier | Literal["llm"] | None
    judge: ChatModel | None
    """The model of "llm", if that is not the one that writes."""
    verifier_name: str | None
    reranker: Reranker | None
    max_attempts: int
    on_unsupported: OnUnsupported
    guided: bool
    starts_in_reasoning: bool
    context_window: int | None
    wording: RefusalWording

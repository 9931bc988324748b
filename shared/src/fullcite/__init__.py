"""Every sentence of an answer carries the exact words that support it, or says that it has none."""

from importlib import import_module
from typing import TYPE_CHECKING

from fullcite.citer import Citer, acite, align, cite, guide, select, verify
from fullcite.generation.servers.openai import OpenAICompatible
from fullcite.rendering.refusal import RefusalWording
from fullcite.rendering.serialization import EventEncoder, json_schema
from fullcite.selection.calibrate import calibrate_threshold
from fullcite.types.answer import (
    Alignment,
    Cell,
    Citation,
    CitedAnswer,
    Claim,
    Fault,
    Highlight,
    Refusal,
    Status,
)
from fullcite.types.errors import FullCiteError, InputError, ModelError, UnsupportedClaimError
from fullcite.types.events import ClaimEvent, DoneEvent, TextEvent
from fullcite.types.model import ChatModel, Chunk, ModelInfo, QuoteConstraint, Request
from fullcite.types.source import Source
from fullcite.types.verifier import Check, Verdict, Verifier

if TYPE_CHECKING:
    from fullcite.generation.local.model import LocalModel
    from fullcite.generation.local.processor import QuoteProcessor
    from fullcite.rendering.pdf.file import Pdf
else:

    def __getattr__(name: str) -> object:
        # These bring NumPy and Outlines, which are slow to import.
        if module := {"LocalModel": "model", "QuoteProcessor": "processor"}.get(name):
            return getattr(import_module(f"fullcite.generation.local.{module}"), name)
        if name == "Pdf":
            return import_module("fullcite.rendering.pdf.file").Pdf
        raise AttributeError(f"module 'fullcite' has no attribute {name!r}")


__all__ = [
    "Alignment",
    "Cell",
    "ChatModel",
    "Check",
    "Chunk",
    "Citation",
    "CitedAnswer",
    "Citer",
    "Claim",
    "ClaimEvent",
    "DoneEvent",
    "EventEncoder",
    "Fault",
    "FullCiteError",
    "Highlight",
    "InputError",
    "LocalModel",
    "ModelError",
    "ModelInfo",
    "OpenAICompatible",
    "Pdf",
    "QuoteConstraint",
    "QuoteProcessor",
    "Refusal",
    "RefusalWording",
    "Request",
    "Source",
    "Status",
    "TextEvent",
    "UnsupportedClaimError",
    "Verdict",
    "Verifier",
    "acite",
    "align",
    "calibrate_threshold",
    "cite",
    "guide",
    "json_schema",
    "select",
    "verify",
]

"""Joins the stages. It does no I/O: it yields what it needs to a driver, and is sent the result."""

from fullcite.pipeline.request import Pipeline
from fullcite.pipeline.settings import OnUnsupported, Settings

__all__ = ["OnUnsupported", "Pipeline", "Settings"]

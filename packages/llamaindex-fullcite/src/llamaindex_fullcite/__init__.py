"""Verified, sentence-level citations for LlamaIndex."""

from llamaindex_fullcite.chat_engine import FullCiteChatEngine
from llamaindex_fullcite.evaluator import FullCiteEvaluator
from llamaindex_fullcite.existing import acite_response, cite_response
from llamaindex_fullcite.postprocessor import FullCitePostprocessor
from llamaindex_fullcite.query_engine import FullCiteQueryEngine
from llamaindex_fullcite.results import get_cited_answer, to_citation_blocks
from llamaindex_fullcite.synthesizer import FullCiteSynthesizer

__all__ = [
    "FullCiteChatEngine",
    "FullCiteEvaluator",
    "FullCitePostprocessor",
    "FullCiteQueryEngine",
    "FullCiteSynthesizer",
    "acite_response",
    "cite_response",
    "get_cited_answer",
    "to_citation_blocks",
]

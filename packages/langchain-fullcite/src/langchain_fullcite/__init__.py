"""Verified, sentence-level citations for LangChain."""

from typing import TYPE_CHECKING

from langchain_fullcite.attributor import FullCiteAttributor
from langchain_fullcite.chains import create_cited_documents_chain, create_cited_retrieval_chain
from langchain_fullcite.fields import CitedField, get_cited_fields
from langchain_fullcite.outputs import get_cited_answer
from langchain_fullcite.runnable import FullCiteRunnable

__all__ = [
    "CitedField",
    "FullCiteAttributor",
    "FullCiteMiddleware",
    "FullCiteRunnable",
    "create_cited_documents_chain",
    "create_cited_retrieval_chain",
    "get_cited_answer",
    "get_cited_fields",
]

if TYPE_CHECKING:
    from langchain_fullcite.middleware import FullCiteMiddleware
else:

    def __getattr__(name: str) -> object:
        # Only the middleware needs the `langchain` package.
        if name != "FullCiteMiddleware":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from langchain_fullcite.middleware import FullCiteMiddleware

        return FullCiteMiddleware

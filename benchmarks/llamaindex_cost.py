"""What the LlamaIndex adapter costs, beside LlamaIndex's own engines, with a model that takes no time.

python -m benchmarks.llamaindex_cost DATA_FOLDER
"""

import asyncio
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.chat_engine import CondensePlusContextChatEngine
from llama_index.core.llms import CompletionResponse, CustomLLM, LLMMetadata
from llama_index.core.llms.callbacks import llm_completion_callback
from llama_index.core.query_engine import CitationQueryEngine
from llama_index.core.response_synthesizers import get_response_synthesizer
from llama_index.core.schema import NodeWithScore, TextNode

from benchmarks.adapter_cost import OPTIONS, Case, Interface, compare, import_seconds
from llamaindex_fullcite import (
    FullCiteChatEngine,
    FullCiteQueryEngine,
    FullCiteSynthesizer,
    cite_response,
    get_cited_answer,
)


class Script(CustomLLM):
    reply: str = ""

    @property
    def metadata(self) -> LLMMetadata:
        return LLMMetadata(context_window=128_000)

    @llm_completion_callback()
    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        return CompletionResponse(text=self.reply)

    @llm_completion_callback()
    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        return (CompletionResponse(text="", delta=word + " ") for word in self.reply.split(" "))

    @llm_completion_callback()
    async def acomplete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        return CompletionResponse(text=self.reply)


class Shelf(BaseRetriever):
    nodes: list[NodeWithScore]

    def _retrieve(self, query_bundle: Any) -> list[NodeWithScore]:
        return self.nodes


def interfaces(llm: Script, shelf: Shelf) -> dict[str, Interface]:
    run = asyncio.new_event_loop().run_until_complete
    engines = [CitationQueryEngine(shelf, llm), FullCiteQueryEngine(shelf, llm, **OPTIONS)]
    streams = [
        CitationQueryEngine.from_args(None, llm, retriever=shelf, streaming=True),
        FullCiteQueryEngine(shelf, llm, streaming=True, **OPTIONS),
    ]
    synthesizers = [get_response_synthesizer(llm), FullCiteSynthesizer(llm, **OPTIONS)]
    chats = [
        CondensePlusContextChatEngine.from_defaults(shelf, llm),
        FullCiteChatEngine(shelf, llm, **OPTIONS),
    ]

    def both(parts: list[Any], call: Callable[[Any, Case], object], whole: bool = True) -> Interface:
        return Interface(
            partial(call, parts[0]), partial(call, parts[1]), get_cited_answer if whole else None
        )

    return {
        "query": both(engines, lambda e, c: e.query(c.question)),
        "async query": both(engines, lambda e, c: run(e.aquery(c.question))),
        "first streamed word": both(streams, lambda e, c: next(e.query(c.question).response_gen), False),
        "whole stream": both(streams, lambda e, c: e.query(c.question).get_response()),
        "synthesizer": both(synthesizers, lambda e, c: e.synthesize(c.question, shelf.nodes)),
        "chat turn": both(chats, lambda e, c: e.chat(c.question, [])),
        "query, then cite_response": Interface(
            lambda c: engines[0].query(c.question),
            lambda c: cite_response(engines[0].query(c.question), c.question, verifier=None),
            get_cited_answer,
            asks_for_quotes=False,
        ),
    }


def main(folder: Path) -> None:
    llm, shelf = Script(), Shelf()

    def stage(case: Case, reply: str) -> None:
        shelf.nodes = [NodeWithScore(node=TextNode(text=text), score=1.0) for text in case.texts]
        llm.reply = reply

    compare(folder, interfaces(llm, shelf), stage)
    print(f"import fullcite: {import_seconds():.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

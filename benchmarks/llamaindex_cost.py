"""What the LlamaIndex adapter costs, beside LlamaIndex's own engines, with a model that takes no time.

python -m benchmarks.llamaindex_cost DATA_FOLDER
"""

import asyncio
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.chat_engine import CondensePlusContextChatEngine
from llama_index.core.llms import CompletionResponse, CustomLLM, LLMMetadata
from llama_index.core.llms.callbacks import llm_completion_callback
from llama_index.core.query_engine import CitationQueryEngine
from llama_index.core.response_synthesizers import get_response_synthesizer
from llama_index.core.schema import NodeWithScore, TextNode

from benchmarks.common import print_table, read_rows
from fullcite.text.sentences import split_sentences
from llamaindex_fullcite import FullCiteChatEngine, FullCiteQueryEngine, FullCiteSynthesizer, get_cited_answer

SIZES = {"5 × 1 kB, 5 sentences": (5, 1000, 5), "10 × 5 kB, 50 sentences": (10, 5000, 50)}
REQUESTS = 40


def long_sentences(text: str) -> list[str]:
    spans = split_sentences(text)
    return [text[start:end] for start, end in spans if 40 < end - start < 300 and text[end - 1] == "."]


class Case:
    """Sources, and an answer that repeats some of their sentences, in each engine's own format."""

    def __init__(self, question: str, texts: list[str], claims: int) -> None:
        self.question = question
        self.nodes = [NodeWithScore(node=TextNode(text=text), score=1.0) for text in texts]
        sentences = [long_sentences(text) for text in texts]
        picks = [(n % len(texts), n // len(texts)) for n in range(claims)]
        chosen = [(source + 1, sentences[source][at % len(sentences[source])]) for source, at in picks]
        self.numbered = " ".join(f"{sentence} [{number}]" for number, sentence in chosen)
        self.quoted = " ".join(f"{s} {{doc_id: {number}, snippet: {s}}}" for number, s in chosen)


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


def cases(folder: Path, count: int, size: int, claims: int) -> list[Case]:
    """Each request has text of its own as far as the data goes."""
    rows = [row for name in ("xquad_en", "squad2") for row in read_rows(folder / "qa" / f"{name}.jsonl")]
    corpus = " ".join(dict.fromkeys(" ".join(d["text"].split()) for row in rows for d in row["documents"]))
    starts = (corpus.index(". ", at) + 2 for at in range(0, len(corpus) - 2 * size, size))
    texts = [corpus[start : start + size] for start in starts]
    usable = [text for text in texts if len(long_sentences(text)) >= size // 1000]
    return [
        Case(rows[n]["question"], [usable[(n * count + k) % len(usable)] for k in range(count)], claims)
        for n in range(REQUESTS + 1)
    ]


def interfaces(llm: Script, shelf: Shelf) -> dict[str, list[Callable[[Case], object]]]:
    """For each interface, the built-in call and FullCite's."""
    loop = asyncio.new_event_loop()
    ours = {"verifier": None, "max_attempts": 1}
    engines = [CitationQueryEngine(shelf, llm), FullCiteQueryEngine(shelf, llm, **ours)]
    streams = [
        CitationQueryEngine.from_args(None, llm, retriever=shelf, streaming=True),
        FullCiteQueryEngine(shelf, llm, streaming=True, **ours),
    ]
    synthesizers = [get_response_synthesizer(llm), FullCiteSynthesizer(llm, **ours)]
    chats = [CondensePlusContextChatEngine.from_defaults(shelf, llm), FullCiteChatEngine(shelf, llm, **ours)]
    calls: dict[str, tuple[list[Any], Callable[[Any, Case], object]]] = {
        "query": (engines, lambda e, c: e.query(c.question)),
        "async query": (engines, lambda e, c: loop.run_until_complete(e.aquery(c.question))),
        "first streamed word": (streams, lambda e, c: next(e.query(c.question).response_gen)),
        "whole stream": (streams, lambda e, c: str(e.query(c.question))),
        "synthesizer": (synthesizers, lambda e, c: e.synthesize(c.question, c.nodes)),
        "chat turn": (chats, lambda e, c: e.chat(c.question, [])),
    }
    return {
        name: [lambda case, part=part, call=call: call(part, case) for part in parts]
        for name, (parts, call) in calls.items()
    }


def main(folder: Path) -> None:
    llm, shelf = Script(), Shelf()
    table = []
    for size, shape in SIZES.items():
        requests = cases(folder, *shape)
        for name, (built_in, ours) in interfaces(llm, shelf).items():
            times: list[list[float]] = [[], [], []]
            for case in requests:
                shelf.nodes = case.nodes
                runs = [(built_in, case.numbered), (ours, case.quoted), (ours, case.numbered)]
                for taken, (call, reply) in zip(times, runs, strict=True):
                    llm.reply, start = reply, time.process_time()
                    result = call(case)
                    taken.append(time.process_time() - start)
                if name == "query" and not get_cited_answer(result).citations:
                    raise SystemExit("The answer was not cited, so its time would mean nothing.")
            table.append([size, name, *(f"{median(taken[1:]) * 1000:.1f}" for taken in times)])
    print(f"Median CPU milliseconds of {REQUESTS} requests")
    print_table(["size", "interface", "built-in", "FullCite, quotes", "FullCite, bare [n]"], table)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

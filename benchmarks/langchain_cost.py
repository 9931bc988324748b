"""What the LangChain adapter costs, beside LangChain's own chains, with a model that takes no time.

python -m benchmarks.langchain_cost DATA_FOLDER
"""

import asyncio
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

from langchain.agents import create_agent
from langchain_classic.chains import create_retrieval_chain
from langchain_classic.chains.combine_documents import create_stuff_documents_chain
from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda

from benchmarks.common import print_table
from benchmarks.llamaindex_cost import REQUESTS, SIZES, cases
from fullcite.rendering.marked import unmark
from langchain_fullcite import (
    FullCiteAttributor,
    FullCiteMiddleware,
    FullCiteRunnable,
    create_cited_documents_chain,
    create_cited_retrieval_chain,
    get_cited_answer,
)

PROMPT = ChatPromptTemplate([("system", "Answer from these sources.\n\n{context}"), ("human", "{input}")])
Inputs = dict[str, Any]


class Script(BaseChatModel):
    reply: str = ""

    @property
    def _llm_type(self) -> str:
        return "script"

    def _generate(self, *args: Any, **kwargs: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=AIMessage(self.reply))])

    async def _agenerate(self, *args: Any, **kwargs: Any) -> ChatResult:
        return self._generate()

    def _stream(self, *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        for word in self.reply.split(" "):
            yield ChatGenerationChunk(message=AIMessageChunk(content=word + " "))


def joined(inputs: Inputs) -> Inputs:
    return {**inputs, "context": "\n\n".join(document.page_content for document in inputs["context"])}


def after_a_search(inputs: Inputs) -> Inputs:
    search = AIMessage("", tool_calls=[{"name": "search", "args": {}, "id": "1"}])
    result = ToolMessage(joined(inputs)["context"], artifact=inputs["context"], tool_call_id="1")
    return {"messages": [HumanMessage(inputs["input"]), search, result]}


def first_word(chunks: Any) -> object:
    with closing(chunks):
        return next(chunk for chunk in chunks if chunk.text)


def interfaces(llm: Script) -> dict[str, tuple[bool, Callable[[Inputs], Any], Callable[[Inputs], Any]]]:
    """For each interface: whether FullCite asks the model for quotes, the built-in call, and FullCite's."""
    run = asyncio.new_event_loop().run_until_complete
    options = {"verifier": None, "max_attempts": 1}
    plain, ours = PROMPT | llm, FullCiteRunnable(llm, PROMPT, **options)
    retriever = RunnableLambda(lambda inputs: inputs["context"])
    stuff = create_stuff_documents_chain(llm, PROMPT)
    classic = create_retrieval_chain(retriever, stuff)
    agent, citing = (create_agent(llm, middleware=m) for m in ([], [FullCiteMiddleware(verifier=None)]))
    return {
        "invoke": (True, lambda i: plain.invoke(joined(i)), ours.invoke),
        "ainvoke": (True, lambda i: run(plain.ainvoke(joined(i))), lambda i: run(ours.ainvoke(i))),
        "first streamed word": (
            True,
            lambda i: first_word(plain.stream(joined(i))),
            lambda i: first_word(ours.stream(i)),
        ),
        "whole stream": (True, lambda i: list(plain.stream(joined(i))), lambda i: list(ours.stream(i))[-1]),
        "documents chain": (True, stuff.invoke, create_cited_documents_chain(llm, PROMPT, **options).invoke),
        "retrieval chain": (
            True,
            classic.invoke,
            create_cited_retrieval_chain(retriever, llm, PROMPT, **options).invoke,
        ),
        "attributor": (False, classic.invoke, (classic | FullCiteAttributor(verifier=None)).invoke),
        "middleware": (
            False,
            lambda i: agent.invoke(after_a_search(i)),
            lambda i: citing.invoke(after_a_search(i)),
        ),
    }


def main(folder: Path) -> None:
    llm, table = Script(), []
    for size, shape in SIZES.items():
        requests = cases(folder, *shape)
        for name, (quotes, built_in, ours) in interfaces(llm).items():
            times: list[list[float]] = [[], []]
            for case in requests:
                inputs = {"input": case.question, "context": [Document(node.text) for node in case.nodes]}
                prose = unmark(case.numbered)
                runs = [(built_in, prose), (ours, case.quoted if quotes else prose)]
                for taken, (call, reply) in zip(times, runs, strict=True):
                    llm.reply, start = reply, time.process_time()
                    output = call(inputs)
                    taken.append(1000 * (time.process_time() - start))
                if name != "first streamed word" and not get_cited_answer(output).citations:
                    raise SystemExit("The answer was not cited, so its time would mean nothing.")
            before, after = (median(taken[1:]) for taken in times)
            table.append([size, name, *(f"{ms:.1f}" for ms in (before, after, after - before))])
    print(f"Median CPU milliseconds of {REQUESTS} requests")
    print_table(["size", "interface", "built-in", "FullCite", "added"], table)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

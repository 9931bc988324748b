"""What the LangChain adapter costs, beside LangChain's own chains, with a model that takes no time.

python -m benchmarks.langchain_cost DATA_FOLDER
"""

import asyncio
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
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

from benchmarks.adapter_cost import OPTIONS, Case, Interface, compare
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


def documents(case: Case) -> Inputs:
    return {"input": case.question, "context": [Document(text) for text in case.texts]}


def joined(case: Case) -> Inputs:
    return {"input": case.question, "context": "\n\n".join(case.texts)}


def after_a_search(case: Case) -> Inputs:
    search = AIMessage("", tool_calls=[{"name": "search", "args": {}, "id": "1"}])
    result = ToolMessage(joined(case)["context"], artifact=documents(case)["context"], tool_call_id="1")
    return {"messages": [HumanMessage(case.question), search, result]}


def first_word(chunks: Any) -> object:
    with closing(chunks):
        return next(chunk for chunk in chunks if chunk.text)


def interfaces(llm: Script) -> dict[str, Interface]:
    run = asyncio.new_event_loop().run_until_complete
    plain, ours = PROMPT | llm, FullCiteRunnable(llm, PROMPT, **OPTIONS)
    retriever = RunnableLambda(lambda inputs: inputs["context"])
    stuff = create_stuff_documents_chain(llm, PROMPT)
    classic = create_retrieval_chain(retriever, stuff)
    agent, citing = (create_agent(llm, middleware=m) for m in ([], [FullCiteMiddleware(verifier=None)]))

    def styles(call: Callable[[Any, Inputs], object], whole: bool = True) -> Interface:
        answer_of = get_cited_answer if whole else None
        return Interface(lambda c: call(plain, joined(c)), lambda c: call(ours, documents(c)), answer_of)

    def chains(built_in: Any, cited: Any, inputs: Any = documents, asks: bool = True) -> Interface:
        return Interface(
            lambda c: built_in.invoke(inputs(c)), lambda c: cited.invoke(inputs(c)), get_cited_answer, asks
        )

    return {
        "invoke": styles(lambda chain, inputs: chain.invoke(inputs)),
        "ainvoke": styles(lambda chain, inputs: run(chain.ainvoke(inputs))),
        "first streamed word": styles(lambda chain, inputs: first_word(chain.stream(inputs)), False),
        "whole stream": styles(lambda chain, inputs: list(chain.stream(inputs))[-1]),
        "documents chain": chains(stuff, create_cited_documents_chain(llm, PROMPT, **OPTIONS)),
        "retrieval chain": chains(classic, create_cited_retrieval_chain(retriever, llm, PROMPT, **OPTIONS)),
        "attributor": chains(classic, classic | FullCiteAttributor(verifier=None), asks=False),
        "middleware": chains(agent, citing, after_a_search, asks=False),
    }


def main(folder: Path) -> None:
    llm = Script()
    compare(folder, interfaces(llm), lambda _, reply: setattr(llm, "reply", reply))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

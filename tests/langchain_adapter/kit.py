"""A scripted LangChain chat model, two documents, and the four ways to get an output."""

import asyncio
import operator
from functools import reduce
from typing import Any

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import agenerate_from_stream, generate_from_stream
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_text_splitters import RecursiveCharacterTextSplitter
from pydantic import Field

from fullcite import Status, Verdict

LEAVE = Document("Staff get 25 days of leave.", id="leave")
HOTELS = Document("Hotels are capped at 150 EUR.", id="hotels")
DOCS = [LEAVE, HOTELS]
ASK = {"input": "What are the rules?", "context": DOCS}
REPLY = (
    "Hotels are capped at 150 EUR. {doc_id: 2, snippet: capped at 150 EUR} "
    "Staff get 25 days of leave. {doc_id: 1, snippet: Staff get 25 days of leave.}"
)
SHOWN = "Hotels are capped at 150 EUR. [1] Staff get 25 days of leave. [2]"
HANDBOOK = (
    "Staff get 25 days of leave each year.\n\nHotels are capped at 150 EUR a night.\n\n"
    "The office opens at eight and closes at six."
)


class Scripted(BaseChatModel):
    """Gives its replies in turn, then repeats the last.

    A reply is a string, a function from the messages to a reply, or a list of strings, chunks and errors.
    """

    replies: list[Any]
    size: int = 4
    prompts: list[Any] = Field(default_factory=list)
    arguments: list[Any] = Field(default_factory=list)
    sent: int = 0
    ended: int = 0

    def __init__(self, *replies, **fields):
        super().__init__(**{"replies": list(replies), **fields})

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        return self

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        reply = self.replies[min(len(self.prompts), len(self.replies) - 1)]
        self.prompts.append(messages)
        self.arguments.append({**kwargs, "stop": stop})
        reply = reply(messages) if callable(reply) else reply
        if isinstance(reply, str):
            reply = [reply[at : at + self.size] for at in range(0, len(reply), self.size)] + [ending()]
        try:
            for piece in reply:
                if isinstance(piece, Exception):
                    raise piece
                self.sent += 1
                chunk = AIMessageChunk(piece) if isinstance(piece, str) else piece.model_copy(deep=True)
                yield ChatGenerationChunk(message=chunk)
        finally:
            self.ended += 1

    async def _astream(self, *args, **kwargs):
        for chunk in self._stream(*args, **kwargs):
            await asyncio.sleep(0)
            yield chunk

    def _generate(self, messages, stop=None, **kwargs):
        return generate_from_stream(self._stream(messages, stop, **kwargs))

    async def _agenerate(self, messages, stop=None, **kwargs):
        return await agenerate_from_stream(self._astream(messages, stop, **kwargs))


def ending(**metadata):
    usage = {
        "input_tokens": 10,
        "output_tokens": 5,
        "total_tokens": 15,
        "input_token_details": {"cache_read": 3},
    }
    metadata = {"model_name": "scripted-1", **(metadata or {"finish_reason": "stop"})}
    return AIMessageChunk("", usage_metadata=usage, response_metadata=metadata)


class Agreeable:
    """A verifier that accepts whatever has evidence."""

    def verify(self, checks):
        return [Verdict(Status.SUPPORTED, 0.9) for _ in checks]


class WordEmbeddings(Embeddings):
    def embed_query(self, text):
        return [text.lower().count(word) + 0.01 for word in ("leave", "hotel", "office")]

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]


def handbook_retriever(k=2):
    splitter = RecursiveCharacterTextSplitter(chunk_size=50, chunk_overlap=0, add_start_index=True)
    chunks = splitter.split_documents([Document(HANDBOOK, metadata={"source": "/srv/hr/handbook.md"})])
    return InMemoryVectorStore.from_documents(chunks, WordEmbeddings()).as_retriever(search_kwargs={"k": k})


def total(chunks):
    return reduce(operator.add, chunks)


STYLES = ["invoke", "ainvoke", "stream", "astream"]


async def call(style, runnable, inputs, config=None):
    """The whole output, by one of `STYLES`."""
    if style == "astream":
        return total([chunk async for chunk in runnable.astream(inputs, config)])
    output = getattr(runnable, style)(inputs, config)
    return await output if style == "ainvoke" else total(output) if style == "stream" else output


def notes(message):
    return [note for block in message.content_blocks for note in block.get("annotations", ())]


def cited(message):
    """Each annotation as (the words that it addresses, the source's id)."""
    return [(message.text[n["start_index"] : n["end_index"]], n["extras"]["doc_id"]) for n in notes(message)]


def prompt_text(llm, call=-1):
    return "\n".join(message.text for message in llm.prompts[call])

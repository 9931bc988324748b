"""Scripted LlamaIndex parts, and helpers that read its responses."""

import asyncio
import re
import zlib
from typing import Any

from llama_index.core import Document, VectorStoreIndex
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.llms import ChatMessage, ChatResponse, CompletionResponse, CustomLLM, LLMMetadata
from llama_index.core.llms.callbacks import llm_chat_callback, llm_completion_callback
from llama_index.core.schema import NodeWithScore, TextNode

from llamaindex_fullcite import FullCiteSynthesizer

LEAVE = "Staff get 25 days of leave."
HOTELS = "Hotels are capped at 150 EUR."
QUESTION = "How many days of leave do staff get?"


class BlockingLLM(CustomLLM):
    """A completion model with CustomLLM's blocking async methods.

    It gives its replies in turn, then repeats the last. A reply is a string, a list of strings and
    exceptions, or a function from the prompt to one of those.
    """

    replies: list[Any]
    prompts: list[str] = []  # noqa: RUF012
    window: int = 100_000
    chunk_size: int = 3
    sent: int = 0
    open_calls: int = 0

    def __init__(self, *replies, **fields):
        super().__init__(replies=list(replies), **fields)

    @property
    def metadata(self):
        return LLMMetadata(context_window=self.window)

    def pieces(self, prompt):
        reply = self.replies[min(len(self.prompts), len(self.replies) - 1)]
        self.prompts.append(prompt)
        reply = reply(prompt) if callable(reply) else reply
        if isinstance(reply, str):
            reply = [reply[at : at + self.chunk_size] for at in range(0, len(reply), self.chunk_size)]
        self.open_calls += 1
        try:
            for piece in reply:
                if isinstance(piece, Exception):
                    raise piece
                self.sent += 1
                yield piece
        finally:
            self.open_calls -= 1

    @llm_completion_callback()
    def complete(self, prompt, formatted=False, **kwargs):
        return CompletionResponse(text="".join(self.pieces(prompt)))

    @llm_completion_callback()
    def stream_complete(self, prompt, formatted=False, **kwargs):
        return (CompletionResponse(text="", delta=piece) for piece in self.pieces(prompt))


class ChatLLM(BlockingLLM):
    """A chat model with real async methods."""

    @property
    def metadata(self):
        return LLMMetadata(context_window=self.window, is_chat_model=True)

    def parts(self, messages):
        text = ""
        for piece in self.pieces("\n".join(map(str, messages))):
            text += piece
            yield ChatResponse(message=ChatMessage(text, role="assistant"), delta=piece)

    def whole(self, messages):
        text = "".join(self.pieces("\n".join(map(str, messages))))
        return ChatResponse(message=ChatMessage(text, role="assistant"))

    @llm_chat_callback()
    def chat(self, messages, **kwargs):
        return self.whole(messages)

    @llm_chat_callback()
    def stream_chat(self, messages, **kwargs):
        return self.parts(messages)

    @llm_chat_callback()
    async def achat(self, messages, **kwargs):
        await asyncio.sleep(0)
        return self.whole(messages)

    @llm_chat_callback()
    async def astream_chat(self, messages, **kwargs):
        async def parts():
            for part in self.parts(messages):
                await asyncio.sleep(0)
                yield part

        return parts()


class WordEmbedding(BaseEmbedding):
    """Counts words, so that a real vector store ranks sensibly without a neural model."""

    def _get_text_embedding(self, text):
        vector = [0.001] * 256
        for word in re.findall(r"\w+", text.lower()):
            vector[zlib.crc32(word.encode()) % 256] += 1
        return vector

    def _get_query_embedding(self, query):
        return self._get_text_embedding(query)

    async def _aget_query_embedding(self, query):
        return self._get_text_embedding(query)


class FixedRetriever(BaseRetriever):
    def __init__(self, nodes):
        super().__init__()
        self.nodes, self.queries = nodes, []

    def _retrieve(self, query_bundle):
        self.queries.append(query_bundle.query_str)
        return list(self.nodes)


def node(text, id_=None, score=None, hidden=(), **metadata):
    fields = {"id_": id_} if id_ else {}
    made = TextNode(text=text, metadata=metadata, excluded_llm_metadata_keys=list(hidden), **fields)
    return NodeWithScore(node=made, score=score)


def handbook():
    return [node(LEAVE, "leave", 0.9), node(HOTELS, "hotels", 0.8)]


def index_of(*texts, **options):
    documents = [text if isinstance(text, Document) else Document(text=text) for text in texts]
    return VectorStoreIndex.from_documents(documents, embed_model=WordEmbedding(), **options)


def synthesizer(*replies, **options):
    return FullCiteSynthesizer(ChatLLM(*replies), **{"verifier": None, "max_attempts": 1, **options})


STYLES = ["sync", "async", "stream", "astream"]


async def respond(made, style, question=QUESTION, nodes=None, shown=None):
    """The response in one calling style, read to its end. `shown` collects a stream's parts."""
    nodes, shown = handbook() if nodes is None else nodes, [] if shown is None else shown
    streaming = style.endswith("stream")
    if style.startswith("a"):
        response = await made.asynthesize(question, nodes, streaming=streaming)
    else:
        response = made.synthesize(question, nodes, streaming=streaming)
    if style == "stream":
        for part in response.response_gen:
            shown.append(part)
        response = response.get_response()
    elif style == "astream":
        async for part in response.async_response_gen():
            shown.append(part)
        response = await response.get_response()
    assert not streaming or "".join(shown) == response.response
    return response


def ids(response):
    return [item.node_id for item in response.source_nodes]

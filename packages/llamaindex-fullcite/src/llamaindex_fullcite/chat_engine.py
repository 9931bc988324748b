"""The chat engine that takes `CondensePlusContextChatEngine`'s place."""

import logging
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.base.response.schema import RESPONSE_TYPE, AsyncStreamingResponse, StreamingResponse
from llama_index.core.callbacks import trace_method
from llama_index.core.chat_engine.types import AgentChatResponse, BaseChatEngine, StreamingAgentChatResponse
from llama_index.core.indices.base import BaseIndex
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import BaseMemory, Memory
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.prompts import BasePromptTemplate, ChatPromptTemplate, PromptTemplate
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.schema import NodeWithScore, QueryBundle
from llama_index.core.tools import ToolOutput

from fullcite import InputError, Request
from fullcite.rendering.marked import unmark
from llamaindex_fullcite.chat_stream import ChatStream
from llamaindex_fullcite.messages import to_messages
from llamaindex_fullcite.offsets import docstore_of
from llamaindex_fullcite.synthesizer import FullCiteSynthesizer
from llamaindex_fullcite.templates import as_template

logger = logging.getLogger("fullcite")

CONDENSE_PROMPT = PromptTemplate(
    "Here is a conversation:\n{chat_history}\n\nThe user now says: {question}\n\n"
    "Rewrite that as one question that can be understood without the conversation, in the same language. "
    "Write only the question."
)


class FullCiteChatEngine(BaseChatEngine):
    """Condenses a follow-up into a question, retrieves for it, and answers with checked quotes.

    Args:
        retriever: Such as `index.as_retriever()`.
        llm: A LlamaIndex LLM, or anything that `Citer` takes. By default `Settings.llm`.
        memory: By default a `Memory` that may fill half of the model's window.
        chat_history: The turns to start from.
        prefix_messages: Shown to the model before the history, and not kept in memory.
        context_prompt: Your own system message, with `{context_str}`.
        condense_prompt: With `{chat_history}` and `{question}`.
        skip_condense: Retrieve for the user's words as they are.
        verbose: Print each condensed question.
        **options: For `FullCiteSynthesizer` and `Citer`: `system_prompt`, `verifier` and so on.
    """

    def __init__(
        self,
        retriever: BaseRetriever,
        llm: Any = None,
        memory: BaseMemory | None = None,
        *,
        chat_history: list[ChatMessage] | None = None,
        prefix_messages: Sequence[ChatMessage] | None = None,
        context_prompt: BasePromptTemplate | str | None = None,
        context_refine_prompt: BasePromptTemplate | str | None = None,
        condense_prompt: BasePromptTemplate | str | None = None,
        skip_condense: bool = False,
        node_postprocessors: list[BaseNodePostprocessor] | None = None,
        verbose: bool = False,
        **options: Any,
    ) -> None:
        if isinstance(retriever, BaseIndex):
            raise InputError("FullCiteChatEngine takes a retriever. Pass `index.as_retriever()`.")
        if context_refine_prompt:
            warnings.warn(
                "FullCite answers in one call, and does not use `context_refine_prompt`.", stacklevel=2
            )
        if context_prompt:
            options["text_qa_template"] = _with_question(as_template(context_prompt))
        self._synthesizer = FullCiteSynthesizer(llm, **{"docstore": docstore_of(retriever), **options})
        self._retrieval = RetrieverQueryEngine(retriever, self._synthesizer, node_postprocessors)
        self.callback_manager = self._synthesizer.callback_manager
        self.citer = self._synthesizer.citer
        assert self.citer.model is not None
        self._model = self.citer.model
        self._condense_prompt = None if skip_condense else as_template(condense_prompt or CONDENSE_PROMPT)
        self._prefix, self._verbose = list(prefix_messages or ()), verbose
        if memory is None:
            window = options.get("context_window") or self._model.info.context_window
            memory = Memory.from_defaults(token_limit=window // 2) if window else Memory.from_defaults()
        self._memory = memory
        if chat_history is not None:
            memory.set(list(chat_history))

    @classmethod
    def from_defaults(
        cls,
        retriever: BaseRetriever,
        llm: Any = None,
        chat_history: list[ChatMessage] | None = None,
        memory: BaseMemory | None = None,
        **options: Any,
    ) -> FullCiteChatEngine:
        """Also takes `ContextChatEngine`'s names for the context prompts."""
        for name in ("context", "context_refine"):
            if f"{name}_template" in options:
                options[f"{name}_prompt"] = options.pop(f"{name}_template")
        return cls(retriever, llm, memory, chat_history=chat_history, **options)

    @property
    def chat_history(self) -> list[ChatMessage]:
        return self._memory.get_all()

    def reset(self) -> None:
        self._memory.reset()

    @trace_method("chat")
    def chat(self, message: str, chat_history: list[ChatMessage] | None = None) -> AgentChatResponse:
        answer, output = self._answer(message, chat_history, streaming=False)
        self._remember(message, str(answer))
        return AgentChatResponse(str(answer), [output], answer.source_nodes, metadata=answer.metadata)

    @trace_method("chat")
    async def achat(self, message: str, chat_history: list[ChatMessage] | None = None) -> AgentChatResponse:
        answer, output = await self._aanswer(message, chat_history, streaming=False)
        await self._aremember(message, str(answer))
        return AgentChatResponse(str(answer), [output], answer.source_nodes, metadata=answer.metadata)

    @trace_method("chat")
    def stream_chat(
        self, message: str, chat_history: list[ChatMessage] | None = None
    ) -> StreamingAgentChatResponse:
        answer, output = self._answer(message, chat_history, streaming=True)
        assert isinstance(answer, StreamingResponse)
        stream = ChatStream(sources=[output], source_nodes=answer.source_nodes, metadata=answer.metadata)
        stream.read_from(answer, partial(self._remember, message))
        return stream

    @trace_method("chat")
    async def astream_chat(
        self, message: str, chat_history: list[ChatMessage] | None = None
    ) -> StreamingAgentChatResponse:
        answer, output = await self._aanswer(message, chat_history, streaming=True)
        assert isinstance(answer, AsyncStreamingResponse)
        stream = ChatStream(sources=[output], source_nodes=answer.source_nodes, metadata=answer.metadata)
        stream.aread_from(answer, partial(self._aremember, message))
        return stream

    def _answer(
        self, message: str, chat_history: list[ChatMessage] | None, *, streaming: bool
    ) -> tuple[RESPONSE_TYPE, ToolOutput]:
        if chat_history is not None:
            self._memory.set(list(chat_history))
        history, query = self._memory.get(input=message), QueryBundle(message)
        if request := self._condensing(message, history):
            query = self._condensed("".join(chunk.text for chunk in self._model.generate(request)), message)
        nodes = self._retrieval.retrieve(query)
        answer = self._synthesizer.synthesize(
            query, nodes, streaming=streaming, chat_history=self._prefix + history, asked_as=message
        )
        return answer, _retriever_output(query, nodes)

    async def _aanswer(
        self, message: str, chat_history: list[ChatMessage] | None, *, streaming: bool
    ) -> tuple[RESPONSE_TYPE, ToolOutput]:
        if chat_history is not None:
            await self._memory.aset(list(chat_history))
        history, query = await self._memory.aget(input=message), QueryBundle(message)
        if request := self._condensing(message, history):
            query = self._condensed(
                "".join([chunk.text async for chunk in self._model.agenerate(request)]), message
            )
        nodes = await self._retrieval.aretrieve(query)
        answer = await self._synthesizer.asynthesize(
            query, nodes, streaming=streaming, chat_history=self._prefix + history, asked_as=message
        )
        return answer, _retriever_output(query, nodes)

    def _condensing(self, message: str, history: Sequence[ChatMessage]) -> Request | None:
        """The request that makes a follow-up stand alone, or None if there is no need."""
        if not isinstance(message, str) or not message.strip():
            raise InputError(f"The message must be a string with some words, not {message!r:.60}.")
        turns = [
            f"{turn['role']}: {unmark(turn['content']) if turn['role'] == 'assistant' else turn['content']}"
            for turn in to_messages(history)
            if turn["role"] != "system"
        ]
        if not turns or self._condense_prompt is None:
            return None
        messages = self._condense_prompt.format_messages(chat_history="\n".join(turns), question=message)
        return Request(to_messages(messages))

    def _condensed(self, reply: str, message: str) -> QueryBundle:
        question = unmark(reply).strip() or message  # `unmark` also takes out a reasoning block.
        logger.debug("Condensed question: %r", question)
        if self._verbose:
            print(f"Condensed question: {question!r}")
        return QueryBundle(question)

    def _remember(self, message: str, reply: str) -> None:
        self._memory.put_messages(_turn(message, reply))

    async def _aremember(self, message: str, reply: str) -> None:
        await self._memory.aput_messages(_turn(message, reply))


def _turn(message: str, reply: str) -> list[ChatMessage]:
    """Text only: a memory counts anything else on a message against its token limit."""
    return [ChatMessage(message, role="user"), ChatMessage(reply, role="assistant")]


def _retriever_output(query: QueryBundle, nodes: list[NodeWithScore]) -> ToolOutput:
    content = "\n\n".join(item.get_content() for item in nodes)
    return ToolOutput("retriever", content, raw_input={"message": query.query_str}, raw_output=nodes)


def _with_question(context_prompt: BasePromptTemplate) -> BasePromptTemplate:
    """As in LlamaIndex's chat engines, the context is the system message and the user's words follow."""
    return ChatPromptTemplate(
        [ChatMessage("{context}", role="system"), ChatMessage("{query_str}", role="user")],
        function_mappings={"context": context_prompt.format},
    )

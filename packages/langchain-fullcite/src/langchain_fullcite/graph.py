"""Feeds LangGraph's `stream_mode="messages"` with the cited text in place of the model's raw tokens."""

from typing import Any

from langchain_core.callbacks import BaseCallbackManager, CallbackManager, CallbackManagerForLLMRun
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, LLMResult
from langchain_core.runnables import RunnableConfig

from langchain_fullcite.outputs import Block
from langchain_fullcite.writer import whole_message


class GraphStream:
    """A chat model's run that only LangGraph sees, so that tracers count the real model's tokens once."""

    def __init__(self, run: CallbackManagerForLLMRun) -> None:
        self._run = run
        self._chunks: list[AIMessageChunk] = []
        self._started: set[int] = set()

    @classmethod
    def open(cls, config: RunnableConfig) -> GraphStream | None:
        """None unless a graph around this run is streaming messages."""
        parent = config.get("callbacks")
        if not isinstance(parent, BaseCallbackManager):
            return None
        # Known by name, as this package does not depend on LangGraph.
        handlers = [h for h in parent.handlers if type(h).__name__.startswith("StreamMessagesHandler")]
        if not handlers or "nostream" in parent.inheritable_tags:
            return None
        manager = CallbackManager(
            handlers,
            parent_run_id=parent.parent_run_id,
            tags=list(parent.inheritable_tags),
            metadata=dict(parent.inheritable_metadata),
        )
        return cls(manager.on_chat_model_start({}, [[]])[0])

    def send(self, chunk: AIMessageChunk) -> None:
        """A handler reads either the chunks or, under `stream_events(version="v3")`, the events."""
        self._run.on_llm_new_token(chunk.text, chunk=ChatGenerationChunk(message=chunk))
        if not self._chunks:
            self._event("message-start", role="ai", id=chunk.id)
        self._chunks.append(chunk)
        for block in _blocks(chunk):
            index, is_text = block["index"], block["type"] == "text"
            if index not in self._started:
                self._started.add(index)
                opening = {"type": "text", "text": ""} if is_text else block
                self._event("content-block-start", index=index, content=opening)
            if is_text and block["text"]:
                self._event(
                    "content-block-delta", index=index, delta={"type": "text-delta", "text": block["text"]}
                )
        if chunk.chunk_position == "last":
            self._end(whole_message(self._chunks))

    def _end(self, message: AIMessage) -> None:
        for block in _blocks(message):
            self._event("content-block-finish", index=block["index"], content=block)
        usage = {"usage": message.usage_metadata} if message.usage_metadata else {}
        self._event("message-finish", metadata=message.response_metadata, **usage)
        self._run.on_llm_end(LLMResult(generations=[[ChatGeneration(message=message)]]))

    def _event(self, name: str, **fields: Any) -> None:
        event: Any = {"event": name, **fields}
        self._run.on_stream_event(event)


def _blocks(message: AIMessage) -> list[Block]:
    return [block for block in message.content if isinstance(block, dict)]

"""Feeds LangGraph's `stream_mode="messages"` with the cited text in place of the model's raw tokens."""

from langchain_core.callbacks import BaseCallbackManager, CallbackManager, CallbackManagerForLLMRun
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk, LLMResult
from langchain_core.runnables import RunnableConfig


class GraphStream:
    """A chat model's run that only LangGraph sees, so that tracers count the real model's tokens once."""

    def __init__(self, run: CallbackManagerForLLMRun) -> None:
        self._run = run
        self._chunks: list[AIMessageChunk] = []

    @classmethod
    def open(cls, config: RunnableConfig) -> "GraphStream | None":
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
        self._chunks.append(chunk)
        self._run.on_llm_new_token(chunk.text, chunk=ChatGenerationChunk(message=chunk))
        if chunk.chunk_position == "last":
            whole = self._chunks[0] + self._chunks[1:]
            self._run.on_llm_end(LLMResult(generations=[[ChatGenerationChunk(message=whole)]]))

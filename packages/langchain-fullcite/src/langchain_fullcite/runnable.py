"""`Citer` as a Runnable."""

from abc import abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Generator, Iterator
from contextlib import aclosing, closing
from functools import partial
from typing import Any, TypeVar, cast
from uuid import UUID

from langchain_core.callbacks import AsyncCallbackManagerForChainRun, CallbackManagerForChainRun
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, AIMessageChunk, AnyMessage
from langchain_core.prompts import BasePromptTemplate
from langchain_core.runnables import ConfigurableFieldSpec, Runnable, RunnableConfig
from pydantic import BaseModel, create_model

from fullcite import CitedAnswer, Citer, InputError
from fullcite.citer import resolve_verifier
from fullcite.generation.servers.fields import Server
from fullcite.rendering.display import Display, Part
from langchain_fullcite.documents import to_sources
from langchain_fullcite.graph import GraphStream
from langchain_fullcite.inputs import Prompt, read_request, require
from langchain_fullcite.model import LangChainModel, for_run, to_model
from langchain_fullcite.structured import StructuredModel
from langchain_fullcite.tracing import announce
from langchain_fullcite.wrappers import is_structured, leaves_of
from langchain_fullcite.writer import MessageWriter, whole_message

Inputs = dict[str, Any]
Output = TypeVar("Output")


class Run:
    """One question on its way through the core, and the message that is written from it."""

    answer: CitedAnswer
    """Set once the message is complete."""

    def __init__(
        self, citer: Citer, arguments: dict[str, Any], writer: MessageWriter, graph: GraphStream | None
    ) -> None:
        self._citer, self._arguments, self._writer, self._graph = citer, arguments, writer, graph

    def message(self) -> AIMessage:
        if self._graph:  # As a chat model does, stream when a graph is listening.
            return whole_message(list(self.chunks()))
        self.answer = announce(self._citer.answer(**self._arguments))
        return self._writer.whole(self.answer)

    async def amessage(self) -> AIMessage:
        if self._graph:
            return whole_message([chunk async for chunk in self.achunks()])
        self.answer = announce(await self._citer.aanswer(**self._arguments))
        return self._writer.whole(self.answer)

    def chunks(self) -> Generator[AIMessageChunk]:
        with closing(self._writer.display.stream(self._citer.stream(**self._arguments))) as parts:
            yield from map(self._chunk, parts)

    async def achunks(self) -> AsyncGenerator[AIMessageChunk]:
        async with aclosing(self._writer.display.astream(self._citer.astream(**self._arguments))) as parts:
            async for part in parts:
                yield self._chunk(part)

    def _chunk(self, part: Part) -> AIMessageChunk:
        if part.answer:
            self.answer = announce(part.answer)
        chunk = self._writer.chunk(part)
        if self._graph:
            self._graph.send(chunk)
        return chunk


class CitingRunnable(Runnable[Inputs, Output]):
    """What the three ways of answering share. They differ in the shape of their output."""

    def __init__(
        self,
        llm: Any,
        prompt: Prompt | None = None,
        *,
        server: Server | None = None,
        markers: bool = True,
        keep_metadata: Collection[str] = (),
        document_prompt: BasePromptTemplate[str] | None = None,
        document_variable_name: str = "context",
        **citer_options: Any,
    ) -> None:
        if prompt is not None and not isinstance(prompt, BasePromptTemplate):
            raise InputError(
                f"`prompt` must be a prompt template, not {type(prompt).__name__}. "
                "For plain words use `system_prompt` or `instructions`."
            )
        if prompt is not None and document_variable_name not in prompt.input_variables:
            raise InputError(
                f"The prompt needs the variable {{{document_variable_name}}}, where the sources go. "
                f"It has {prompt.input_variables}."
            )
        self.name = None
        self.llm, self.prompt = llm, prompt
        self._model = to_model(llm, server)
        self._is_structured = is_structured(llm)
        if self._is_structured and citer_options.get("verifier", "auto") in ("auto", "llm"):
            citer_options = _with_plain_judge(llm, citer_options)
        self.citer = Citer(self._model, **citer_options)
        self._new_display = partial(Display, markers, keep_metadata)
        self._document_prompt, self._context_key = document_prompt, document_variable_name

    @abstractmethod
    def _whole(self, inputs: Inputs, message: AIMessage, answer: CitedAnswer) -> Output:
        """The result of `invoke`."""

    @abstractmethod
    def _part(self, chunk: AIMessageChunk, answer: CitedAnswer | None) -> Iterator[Output]:
        """What `stream` yields for a chunk. The last chunk comes with the answer."""

    def _opening(self, inputs: Inputs) -> Iterator[Output]:
        """What `stream` yields before the model is called."""
        return iter(())

    def _passed_on(self, inputs: Inputs) -> Inputs:
        """What a structured output repeats of the input."""
        return {}

    def _complete(self, inputs: Inputs, config: RunnableConfig) -> Inputs:
        """The input with its documents."""
        return inputs

    async def _acomplete(self, inputs: Inputs, config: RunnableConfig) -> Inputs:
        return inputs

    def invoke(self, input: Inputs, config: RunnableConfig | None = None, **kwargs: Any) -> Output:
        def answer(inputs: Inputs, run_manager: CallbackManagerForChainRun, config: RunnableConfig) -> Output:
            inputs = self._complete(inputs, config)
            if self._is_structured:
                model, arguments = self._start_structured(inputs, config, kwargs)
                return self._structured(inputs, self.citer.answer_fields(**arguments), model)
            run = self._start(inputs, config, run_manager.run_id, kwargs)
            return self._whole(inputs, run.message(), run.answer)

        return self._call_with_config(answer, input, config)

    async def ainvoke(self, input: Inputs, config: RunnableConfig | None = None, **kwargs: Any) -> Output:
        async def answer(
            inputs: Inputs, run_manager: AsyncCallbackManagerForChainRun, config: RunnableConfig
        ) -> Output:
            inputs = await self._acomplete(inputs, config)
            if self._is_structured:
                model, arguments = self._start_structured(inputs, config, kwargs)
                return self._structured(inputs, await self.citer.aanswer_fields(**arguments), model)
            run = self._start(inputs, config, run_manager.run_id, kwargs)
            return self._whole(inputs, await run.amessage(), run.answer)

        return await self._acall_with_config(answer, input, config)

    def stream(self, input: Inputs, config: RunnableConfig | None = None, **kwargs: Any) -> Iterator[Output]:
        if self._is_structured:  # An object is checked whole, and so it is one chunk.
            return super().stream(input, config, **kwargs)

        def parts(
            _: Iterator[Inputs], run_manager: CallbackManagerForChainRun, config: RunnableConfig
        ) -> Iterator[Output]:
            inputs = self._complete(input, config)
            run = self._start(inputs, config, run_manager.run_id, kwargs)
            yield from self._opening(inputs)
            with closing(run.chunks()) as chunks:
                for chunk in chunks:
                    yield from self._part(chunk, run.answer if chunk.chunk_position else None)

        return self._transform_stream_with_config(iter([input]), parts, config)

    def astream(
        self, input: Inputs, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[Output]:
        if self._is_structured:
            return super().astream(input, config, **kwargs)

        async def given() -> AsyncIterator[Inputs]:
            yield input

        async def parts(
            _: AsyncIterator[Inputs], run_manager: AsyncCallbackManagerForChainRun, config: RunnableConfig
        ) -> AsyncIterator[Output]:
            inputs = await self._acomplete(input, config)
            run = self._start(inputs, config, run_manager.run_id, kwargs)
            for part in self._opening(inputs):
                yield part
            async with aclosing(run.achunks()) as chunks:
                async for chunk in chunks:
                    for part in self._part(chunk, run.answer if chunk.chunk_position else None):
                        yield part

        return self._atransform_stream_with_config(given(), parts, config)

    def _start(self, inputs: Inputs, config: RunnableConfig, run_id: UUID, kwargs: dict[str, Any]) -> Run:
        model = for_run(self._model, config, kwargs)
        writer = MessageWriter(f"lc_run--{run_id}", model, self._new_display())
        return Run(self.citer, self._arguments(inputs, model), writer, GraphStream.open(config))

    def _start_structured(
        self, inputs: Inputs, config: RunnableConfig, kwargs: dict[str, Any]
    ) -> tuple[StructuredModel, dict[str, Any]]:
        model = self._model.for_run(config, kwargs)
        structured = StructuredModel(model)
        return structured, {**self._arguments(inputs, model), "model": structured}

    def _arguments(self, inputs: Inputs, model: LangChainModel | None) -> dict[str, Any]:
        return {
            "sources": to_sources(require(inputs, self._context_key), self._document_prompt),
            "model": model,
            **read_request(inputs, self.prompt, self._context_key, model.breakpoints if model else []),
        }

    def _structured(self, inputs: Inputs, answer: CitedAnswer, model: StructuredModel) -> Output:
        """An object has no room for citations, so they stand beside it."""
        return cast(
            Output, {**self._passed_on(inputs), "answer": model.output, "cited_answer": announce(answer)}
        )

    @property
    def InputType(self) -> type[Inputs]:
        return Inputs

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        return self.llm.config_specs if isinstance(self.llm, Runnable) else []

    def get_input_schema(self, config: RunnableConfig | None = None) -> type[BaseModel]:
        return create_model(self.get_name("Input"), **self._input_fields())

    def _input_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"input": (str, ...), "chat_history": (list[AnyMessage], [])}
        if self.prompt is not None:
            kinds, optional = self.prompt.input_types, self.prompt.optional_variables
            fields = {name: (kinds.get(name, str), ...) for name in self.prompt.input_variables}
            fields |= {name: (kinds.get(name, str), None) for name in optional}
        return {**fields, self._context_key: (list[Document], ...)}


def _with_plain_judge(llm: Runnable[Any, Any], options: dict[str, Any]) -> dict[str, Any]:
    """A model that is held to the user's schema cannot give verdicts, but the one under it can."""
    if resolve_verifier(options.get("verifier", "auto"), to_model(llm))[0] != "llm":
        return options
    first, *others = [leaf.model for leaf in leaves_of(llm)]
    if first is None:
        raise InputError("This model is chosen with each call. Give the judge's model as `verifier`.")
    return {**options, "verifier": first.with_fallbacks(others) if others else first}


class FullCiteRunnable(CitingRunnable[AIMessage]):
    """Answers `{"input", "context"}` with an `AIMessage` that has LangChain's standard citation annotations.

    Args:
        llm: A LangChain model, or anything that `fullcite.Citer` takes, such as a hub name. With a model
            from `with_structured_output`, the output is `{"answer", "cited_answer"}`.
        prompt: Your own template, with a `{context}` variable. Its other variables come from the input.
            Without one, the input may also have a `chat_history`.
        server: What serves `llm`, so that a grammar or schema can be sent to it: "openai", "vllm",
            "sglang", "llama.cpp" or "ollama". Inferred for ChatOllama and for OpenAI's own API.
        markers: False leaves `[n]` and the flags out of the text, which then never waits for a verdict.
        keep_metadata: The keys of the documents' metadata that may go into messages. By default, none.
        document_prompt: Which metadata the model sees with each document, in place of its title and page.
        document_variable_name: The key of the documents, in the input and in the prompt.
        **citer_options: Those of `fullcite.Citer`, such as `verifier` and `on_unsupported`.
    """

    @property
    def OutputType(self) -> type[AIMessage]:
        return AIMessage

    def _whole(self, inputs: Inputs, message: AIMessage, answer: CitedAnswer) -> AIMessage:
        return message

    def _part(self, chunk: AIMessageChunk, answer: CitedAnswer | None) -> Iterator[AIMessage]:
        yield chunk

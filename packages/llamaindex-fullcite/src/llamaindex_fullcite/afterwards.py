"""Lets one of LlamaIndex's synthesizers write the answer, and cites it afterwards."""

import asyncio
from collections.abc import Sequence
from typing import Any

from llama_index.core.base.response.schema import RESPONSE_TYPE, Response
from llama_index.core.prompts.mixin import PromptDictType
from llama_index.core.response_synthesizers import BaseSynthesizer
from llama_index.core.schema import NodeWithScore, QueryType

from fullcite import InputError, ModelError, select
from fullcite.selection.selector import SelectorOptions
from llamaindex_fullcite.nodes import Passage, with_text
from llamaindex_fullcite.synthesizer import FullCiteSynthesizer
from llamaindex_fullcite.writer import ResponseWriter

_FOR_WRITING = {"strategy", "max_attempts", "guided", "system_prompt", "instructions", "text_qa_template"}


class CitingAfterwards(FullCiteSynthesizer):
    """For the response modes that take many calls, such as `refine` and `tree_summarize`."""

    def __init__(self, author: BaseSynthesizer, llm: Any = None, **options: Any) -> None:
        if author._streaming or options.get("streaming"):
            raise InputError(
                f"The text of {type(author).__name__} is cited once it is whole, so it cannot stream. "
                'Use response_mode="compact" or a FullCiteSynthesizer for streaming.'
            )
        if author._output_cls or author._multimodal:
            raise InputError("FullCite cites prose from text. Leave out `output_cls` and `multimodal`.")
        if unused := sorted(options.keys() & _FOR_WRITING):
            raise InputError(
                f"{unused} would have no effect, since {type(author).__name__} writes the answer."
            )
        super().__init__(author._llm if llm is None else llm, **options)
        self._author = author
        if options.get("callback_manager"):
            author.callback_manager = self.callback_manager
        self._selection = {name: options[name] for name in SelectorOptions.__annotations__ if name in options}

    def synthesize(
        self,
        query: QueryType,
        nodes: list[NodeWithScore],
        additional_source_nodes: Sequence[NodeWithScore] | None = None,
        **response_kwargs: Any,
    ) -> RESPONSE_TYPE:
        passages = self._read(nodes)
        sources = [passage.source for passage in passages]
        if not (labelled := self._labelled(passages, str(query))):
            return super().synthesize(query, nodes, additional_source_nodes)
        text = _text_of(self._author.synthesize(query, labelled, **response_kwargs))
        answer = self.citer.cite(text, sources, str(query), refuse=True)
        return ResponseWriter(passages, self._keep_metadata, additional_source_nodes or ()).whole(answer)

    async def asynthesize(
        self,
        query: QueryType,
        nodes: list[NodeWithScore],
        additional_source_nodes: Sequence[NodeWithScore] | None = None,
        **response_kwargs: Any,
    ) -> RESPONSE_TYPE:
        passages = await asyncio.to_thread(self._read, nodes)
        sources = [passage.source for passage in passages]
        if not (labelled := await asyncio.to_thread(self._labelled, passages, str(query))):
            return await super().asynthesize(query, nodes, additional_source_nodes)
        text = _text_of(await self._author.asynthesize(query, labelled, **response_kwargs))
        answer = await self.citer.acite(text, sources, str(query), refuse=True)
        return ResponseWriter(passages, self._keep_metadata, additional_source_nodes or ()).whole(answer)

    def _labelled(self, passages: list[Passage], question: str) -> list[NodeWithScore]:
        """The citable nodes, numbered as `CitationQueryEngine` does. With none, FullCite refuses."""
        selection = select([passage.source for passage in passages], question, **self._selection)
        citable = {source.id for source in selection.citable}
        labelled = []
        for number, (item, source) in enumerate(passages, 1):
            if source.id in citable:
                labelled.append(with_text(item, f"Source {number}:\n{source.text}\n"))
                if not source.header:
                    labelled[-1].node.metadata = {}
        return labelled

    def _get_prompts(self) -> PromptDictType:
        return self._author.get_prompts()

    def _update_prompts(self, prompts_dict: PromptDictType) -> None:
        self._author.update_prompts(prompts_dict)


def _text_of(response: RESPONSE_TYPE) -> str:
    text = response.response if isinstance(response, Response) else None
    # This is what LlamaIndex's synthesizers put in place of an empty reply.
    if not text or text == "Empty Response":
        raise ModelError(
            "The model gave an empty reply. Check its token limit and chat template, or try again."
        )
    return text

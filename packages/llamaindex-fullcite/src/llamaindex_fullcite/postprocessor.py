"""The selection stage, for use before any synthesizer."""

from typing import Any

from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import NodeWithScore, QueryBundle
from pydantic import ConfigDict

from fullcite import select
from fullcite.selection.metadata import json_safe
from fullcite.selection.selector import Selector
from llamaindex_fullcite.nodes import read_nodes

_PLACE = "fullcite_place"


class FullCitePostprocessor(BaseNodePostprocessor):
    """Leaves out superseded, older and weak nodes, and returns the rest unchanged, best first.

    It takes the selection options of `Citer`: `as_of`, `version_keys`, `date_order`,
    `keep_older_versions`, `min_score`, `higher_is_better`, `gate` and `gate_threshold`.
    """

    model_config = ConfigDict(extra="allow")

    def __init__(self, **options: Any) -> None:
        own = {name: options.pop(name) for name in BaseNodePostprocessor.model_fields if name in options}
        Selector(**options)  # So that a bad option fails now, and not at the first query.
        super().__init__(**own, **json_safe(options))

    @classmethod
    def class_name(cls) -> str:
        return "FullCitePostprocessor"

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        passages = read_nodes(nodes, whole=True)
        question = query_bundle.query_str if query_bundle else None
        # A node of search results becomes several sources, which all keep its place.
        sources = [
            source.model_copy(update={"metadata": source.metadata | {_PLACE: at}})
            for at, (_, source) in enumerate(passages)
        ]
        selection = select(sources, question, **(self.model_extra or {}))
        places = dict.fromkeys(source.metadata[_PLACE] for source in selection.citable)
        return [passages[at].node for at in places]

"""LlamaIndex's prompt templates as the `prompt` that `Citer` takes."""

from collections.abc import Callable
from typing import Any

from llama_index.core.llms import LLM
from llama_index.core.prompts import BasePromptTemplate, PromptTemplate

from fullcite.types.errors import InputError
from fullcite.types.model import Message
from llamaindex_fullcite.caching import Mark, marks_in
from llamaindex_fullcite.messages import to_messages

QA_TEMPLATE = PromptTemplate("{context_str}\n\nQuestion: {query_str}", prompt_type="text_qa")
"""The layout of FullCite's own prompt. The citation rules are added to this or any other."""


def as_template(template: BasePromptTemplate | str) -> BasePromptTemplate:
    return PromptTemplate(template) if isinstance(template, str) else template


def bind(
    template: BasePromptTemplate, llm: LLM | None, question: str, variables: dict[str, Any], marks: list[Mark]
) -> Callable[[str], list[Message]]:
    """The cache points of the latest prompt are kept at the end of `marks`."""
    earlier = len(marks)

    def prompt(context: str) -> list[Message]:
        written = template.format_messages(llm=llm, context_str=context, query_str=question, **variables)
        messages, marks[earlier:] = to_messages(written), marks_in(written)
        # Nothing can be quoted from sources that the model did not see.
        if context.partition("\n")[0] not in "".join(message["content"] for message in messages):
            raise InputError("The prompt template does not show the sources. Put {context_str} in it.")
        return messages

    return prompt

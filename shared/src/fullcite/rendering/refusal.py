"""The words of a refusal. Whether to refuse is decided elsewhere."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from fullcite.types.answer import RefusalReason
from fullcite.types.errors import InputError

Language = Literal["en", "zh"]

_LONGEST_QUESTION = 300
_PHRASES: dict[Language, dict[str, str]] = {
    "en": {
        "template": "I can't answer {question} from {scope}. {finding} {next_step}",
        "quoted": "“{}”",
        "no_question": "this",
        "scope": "the available documents",
        "one": "1 passage",
        "many": "{} passages",
        "no_sources": "The search found no usable passage.",
        "weak_retrieval": "I searched {} and found nothing relevant enough.",
        "model_declined": "I searched {} and found no answer.",
        "nothing_supported": "I searched {} and found no answer that I could verify.",
        "next_step": "Try rephrasing the question, or ask someone who knows the subject.",
        "contact": "Try rephrasing the question, or contact {}",
    },
    "zh": {
        "template": "我无法根据{scope}回答{question}。{finding}{next_step}",
        "quoted": "“{}”",
        "no_question": "这个问题",
        "scope": "现有文档",
        "one": "1 个段落",
        "many": "{} 个段落",
        "no_sources": "没有检索到可用的内容。",
        "weak_retrieval": "我查阅了 {}，没有找到足够相关的内容。",
        "model_declined": "我查阅了 {}，没有找到答案。",
        "nothing_supported": "我查阅了 {}，没有找到能够核实的答案。",
        "next_step": "请换一种问法，或咨询了解情况的人。",
        "contact": "请换一种问法，或联系 {}",
    },
}


@dataclass(frozen=True)
class RefusalWording:
    """What the reader is told in place of an answer."""

    template: str | Mapping[RefusalReason, str] | None = None
    """A format string, or one for each of some reasons.

    It may use {question}, {searched}, {scope}, {contact}, {reason}, {finding} and {next_step}.
    """
    contact: str | None = None
    """Where to turn next: a link, an address or a team's name."""
    scope: str | None = None
    """What was searched, such as "the staff handbook"."""
    language: Language | None = None
    """By default Chinese for a Chinese question, and English for any other."""

    def __post_init__(self) -> None:
        if self.language not in (None, *_PHRASES):
            raise InputError(f'Only "en" and "zh" are built in. For {self.language!r}, give a `template`.')
        reasons = get_args(RefusalReason)
        if isinstance(self.template, Mapping) and (unknown := set(self.template) - set(reasons)):
            raise InputError(f"{sorted(unknown)} are not reasons to refuse. Use {', '.join(reasons)}.")
        # A faulty template should fail now, not at the first refusal in production.
        try:
            for reason in reasons:
                self.message(reason, "?", 1)
        except (LookupError, ValueError, AttributeError, TypeError) as error:
            raise InputError(
                f"The refusal template cannot be filled ({error!r}). It may use {{question}}, {{searched}}, "
                "{scope}, {contact}, {reason}, {finding} and {next_step}. Double any other brace."
            ) from None

    def message(self, reason: RefusalReason, question: str | None, searched: int) -> str:
        """The refusal, as Markdown. `searched` counts the sources that were considered."""
        asked = _one_line(question or "")
        phrases = _PHRASES[self.language or _language_of(asked)]
        template = self.template.get(reason) if isinstance(self.template, Mapping) else self.template
        shown = _inert(asked)
        if template is None:
            template, shown = phrases["template"], phrases["quoted"].format(shown)
        return template.format(
            question=shown if asked else phrases["no_question"],
            searched=searched,
            scope=self.scope or phrases["scope"],
            contact=self.contact or "",
            reason=reason,
            finding=phrases[reason].format(phrases["one" if searched == 1 else "many"].format(searched)),
            # No full stop follows the contact, where it would be taken for part of a link.
            next_step=phrases["contact"].format(self.contact) if self.contact else phrases["next_step"],
        )


def _one_line(question: str) -> str:
    """Without control characters, direction overrides or lone surrogates, and of a readable length."""
    line = re.sub(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]+", " ", question).strip()
    return line if len(line) <= _LONGEST_QUESTION else line[:_LONGEST_QUESTION] + "…"


def _inert(question: str) -> str:
    """Put anything that Markdown would act on in a code span, which also reads well as plain text."""
    if not re.search(r"[\[\]<>*_`\\~|]|\$.*\$|&#?\w+;|://|www\.|^(?:[#+-]|\d+[.)])", question):
        return question
    fence = "`" * (max(map(len, re.findall("`+", question)), default=0) + 1)
    return f"`{question}`" if fence == "`" else f"{fence} {question} {fence}"


def _language_of(question: str) -> Language:
    han = len(re.findall(r"[\u3400-\u9fff]", question))
    # Japanese and Korean use Han characters too; kana and hangul tell them apart.
    if not han or re.search(r"[\u3041-\u30fa\uac00-\ud7af]", question):
        return "en"
    return "zh" if han >= len(re.findall(r"[^\W\d\u3400-\u9fff]+", question)) else "en"

"""Turns a claim, as it stands in an answer, into a sentence that can be judged alone."""

import re
from dataclasses import dataclass

from fullcite.text.lexicon import PRONOUNS
from fullcite.text.words import blank_markup, compiled, content_words, words
from fullcite.types.verifier import Check

_BULLET = r"^\s*(?:(?:[-*+•>]|#{1,6}|\d{1,3}[.)])\s+)+(?:\[[ xX]\]\s+)?"
_EMPHASIS = r"\*{2,3}|__|~~|`+|(?<![\w*])[*_](?=\w)|(?<=[\p{L}.,:!?])[*_](?![\w*])"
_PAPERS = (
    r"(?:sources?|documents?|context|texts?|passages?|excerpts?|information|handbook|polic(?:y|ies)|manual"
    r"|guide(?:lines)?|articles?|documentation|docs|search results)(?: provided| given| above|(?: id)? \d+)?"
)
_THE_PAPERS = rf"(?:(?:the|this|these|our|your) (?:\p{{L}}+ ){{0,2}})?{_PAPERS}"
_CREDIT = rf"(?:according to|based on|as (?:stated|described|noted|mentioned) in|(?:as )?per) {_THE_PAPERS}"
_FRAME = (
    rf"(?i)^(?:{_CREDIT},? |{_THE_PAPERS} (?:says?|states?|notes?|explains?|mentions?|indicates?)(?: that|:) "
    r"|(?:however|additionally|moreover|furthermore|also|in addition|in summary|in short|overall|finally"
    r"|therefore|thus|so|for example|for instance|in conclusion|specifically|lastly|sure|first(?:ly)?), "
    r"|(?:the )?(?:short |final )?answer(?: is:?|:) |根据(?:文档|资料|手册|来源)，)+"
    rf"|,? \(?{_CREDIT}\)?(?=\.?$)"
)
_POLAR = (
    r"(?i)^(?:(?P<yes>yes|yeah|correct|true|ja|oui|sí|sim|да|نعم|是的|是|对|可以|はい)"
    r"|no|nope|incorrect|false|nein|non|não|нет|لا|不是|不可以|不|否|いいえ)(?:\s*[,.!;:，。！、،]\s*|\s+[-–—]\s+|$)(?!\d)"
)
_AUXILIARY = r"(?:is|are|was|were|do|does|did|can|could|may|must|shall|should|will|would|has|have|had|am)"
_ELLIPTICAL = rf"(?i)(?:it|he|she|they|you|we|i|there|that)(?: {_AUXILIARY}|'s|'re)(?: ?not|n?'t)?\.?"
_ASKING = (
    r"(?i)\b(?:how (?:many|much|long|old|often|far|large|big)|(?:what|which)(?: year| percentage| (?:kind|type) of)?"
    r"|whom?|whose|when|where|why|how)\b"
)
_SHORT = 6
"""A claim of at most so many content words, with no verb, is read as the answer to the question."""


@dataclass(frozen=True, slots=True)
class Statement:
    """What a claim asserts."""

    own: str
    """The claim's own words, without Markdown, "According to the handbook," or an opening "Yes,"."""
    text: str
    """The same, completed by its lead-in, its table's header, or the question that it answers."""
    context: str
    """The words that it leans on: lead-in, question or the claims before."""
    polarity: bool | None = None
    """True for an opening "Yes" to the question, False for a "No"."""
    short: bool = False
    """It is a phrase, such as "308", that says nothing without `context`."""


def read_statement(check: Check) -> Statement:
    own = plain(check.claim)
    own = compiled(_FRAME).sub("", own) or own
    question, polarity = plain(check.question or ""), None
    if polar := compiled(_POLAR).match(own):
        if question and not check.preceding and not check.lead_in:
            polarity = bool(polar["yes"])
        if polarity is not None or own[polar.end() :]:
            own = own[polar.end() :]
    if polarity is not None and (not own or compiled(_ELLIPTICAL).fullmatch(own)):
        return Statement("", affirm(question), question, polarity, short=True)
    if own.startswith("|"):
        header = check.lead_in[check.lead_in.find("|") :] if "|" in check.lead_in else ""
        row = table_row(plain(header), own)
        return Statement(" ".join(_cells(own)), row, plain(check.lead_in), short=True)
    if check.lead_in:
        lead_in = plain(check.lead_in)
        lead_in = compiled(_FRAME).sub("", lead_in)
        if lead_in.endswith((":", "：")) or _is_phrase(own):
            return Statement(own, f"{lead_in.rstrip(':：')}: {own}", lead_in, short=_is_phrase(own))
        return Statement(own, own, lead_in)
    if question and polarity is None and _is_phrase(own) and not _restates(own, question):
        return Statement(own, _answer(question, own), question, short=True)
    leans = opens_with_pronoun(own) or polarity is not None
    context = " ".join([question, *map(plain, check.preceding[-2:])]).strip() if leans else ""
    return Statement(own, own, context, polarity)


def plain(markdown: str) -> str:
    """One line of text, without bullets, emphasis or link targets."""
    if "](" in markdown:
        markdown = re.sub(r"!?\[(?=[^\[\]]*\]\()", "", markdown)
    text = blank_markup(markdown)
    if any(mark in text for mark in "*_`~"):
        text = compiled(_EMPHASIS).sub("", text)
    return " ".join(compiled(_BULLET).sub("", text).split())


def table_row(header: str, row: str) -> str:
    """ "Grade: Senior, Days: 30." An NLI model cannot line up columns."""
    names, cells = _cells(header), _cells(row)
    names = names if len(names) == len(cells) else [""] * len(cells)
    return (
        ", ".join(f"{n}: {cell}" if n else cell for n, cell in zip(names, cells, strict=True) if cell) + "."
    )


def affirm(question: str) -> str:
    """What "Yes" asserts. NLI models read "Is it free." as a statement, but not "Is it free?"."""
    asked = question.rstrip("?？؟ 吗")
    return re.sub(r"(?i)(^|[.:,] )(?:do|does|did) ", r"\1", asked) + "."


def opens_with_pronoun(text: str) -> bool:
    return not PRONOUNS.isdisjoint(words(text[:40])[:3])


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip().removeprefix("|").removesuffix("|"))]


def _is_phrase(text: str) -> bool:
    return len(content_words(text)) <= _SHORT and not compiled(rf"\b{_AUXILIARY}\b").search(text)


def _restates(answer: str, question: str) -> bool:
    return len(set(content_words(answer)) & set(content_words(question))) >= 2


def _answer(question: str, answer: str) -> str:
    return f"{question} {answer}"

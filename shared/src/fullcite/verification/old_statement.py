"""Turns a claim, as it stands in an answer, into a sentence that can be judged alone."""

import csv
import re
from dataclasses import dataclass
from typing import Literal

from fullcite.text.lexicon import PRONOUNS
from fullcite.text.words import blank_markup, compiled, content_words, words
from fullcite.types.verifier import Check
from fullcite.verification.answers import AUXILIARY, restate_answer, restate_reply

_BULLET = r"^\s*(?:(?:[-*+•>]|#{1,6}|\d{1,3}[.)])\s+)+(?:\[[ xX]\]\s+)?"
_EMPHASIS = r"\*{2,3}|__|~~|`+|(?<![\w*])[*_](?=\w)|(?<=[\p{L}.,:!?])[*_](?![\w*])"
_PAPERS = (
    r"(?:sources?|documents?|context|texts?|passages?|excerpts?|information|handbook|polic(?:y|ies)|manual"
    r"|guide(?:lines)?|articles?|documentation|docs|search results)(?: provided| given| above|(?: id)? \d+)?"
)
_THE_PAPERS = rf"(?:(?:the|this|these|our|your) (?:\p{{L}}+ ){{0,2}})?{_PAPERS}"
_CREDIT = (
    r"(?:according to|based on|from(?= (?:the )?sources?\b)|as (?:stated|described|noted|mentioned) in"
    rf"|(?:as )?per) {_THE_PAPERS}"
)
_FRAME = (
    rf"(?i)^(?:{_CREDIT},? |{_THE_PAPERS} (?:says?|states?|notes?|explains?|mentions?|indicates?)"
    r"(?: that|:|,)? |(?:source|document|passage) \d+: "
    r"|(?:however|additionally|moreover|furthermore|also|in addition|in summary|in short|overall|finally"
    r"|therefore|thus|so|for example|for instance|in conclusion|specifically|lastly|sure|first(?:ly)?), "
    r"|(?:the )?(?:short |final )?answer(?: is:?|:) |根据(?:文档|资料|手册|来源)，)+"
    rf"|,? \(?{_CREDIT}\)?(?=\.?$)"
)
_POLAR = (
    r"(?i)^(?:(?P<yes>yes|yeah|correct|true|ja|oui|sí|sim|да|نعم|是的|是|对|可以|はい)"
    r"|no|nope|incorrect|false|nein|non|não|нет|لا|不是|不可以|不|否|いいえ)(?:\s*[,.!;:，。！、،]\s*|\s+[-–—]\s+|$)(?!\d)"
)
_ELLIPTICAL = rf"(?i)(?:it|he|she|they|you|we|i|there|that)(?: {AUXILIARY}|'s|'re)(?: ?not|n?'t)?\.?"
_IT_IS = r"^(?:It|That|They)(?: is| are| was| were|'s|'re) (?=(?:about |up to )?[\d\p{Sc}\p{Lu}])"
# Without a tagger, a verb is an auxiliary, a very common verb, or an -s or -ed word between two others.
_VERB = (
    rf"\b(?!(?<=\d )am\b)(?:{AUXILIARY}|get|need|take|use|make|pay|earn|receive|cost"
    r"|ist|sind|haben|hat)\b(?! \d+(?:th|,))"
    r"|(?<!\b(?i:the|a|an|of|in|and|or|for)|[\d,]) \p{Ll}+(?:ed|[^su\W]s) "
    r"(?!of |and |or |per |a (?:year|day|week))"
    r"|[是为有]"
)
_COMMAND = (
    r"(?i)^(?:(?:and|then|please) )?(?:(?:do|don['’]t|never|always|avoid|try|keep|ask|stay|go|wait)\b"
    r"|(?!(?:in|on|at|by|to|for|from|of|with|after|before|during|within|under|over|about|only|all|half|once"
    r"|twice|via|through|near|around|until|since|as|up|both)\b)\p{L}+ (?:an?|the|your|him|her|them|it) )"
)
_ASKS_FOR_ADVICE = r"(?i)\b(?:how (?:to|(?:do|can|should) (?:I|you|we))|should (?:I|you|we) do)\b"
_FILLER = (
    r"(?i)\b(?:here|following|follows|below|key|main|some|points?|details?|summary|steps?|rules?|facts?"
    r"|notes?|includes?|found|says?)\b"
)
_PRESENTS = r"(?i)^(?:here(?:'s| is| are)|below (?:is|are)) |,? (?:(?:is|are) )?as follows|\bthe following "
_GOVERNS = r"(?i)^(?:for|if|when|unless|in|during|after|before|as)\b|\b(?:not?|never|cannot)\b|n't"
_SHORT = 6
"""A claim of at most so many content words, with no verb, is read as the answer to the question."""


@dataclass(frozen=True, slots=True)
class Statement:
    """What a claim asserts."""

    own: str
    """The claim's own words, without Markdown, "According to the handbook," or an opening "Yes,"."""
    text: str
    """The same, completed by its lead-in, its table's header, or the question that it answers."""
    context: str = ""
    """The words that it leans on: lead-in, question or the claims before."""
    form: Literal["sentence", "answer", "item"] = "sentence"
    """An answer such as "308", or an item such as "Taxis", says nothing without `context`."""
    reply: str = ""
    """What the "Yes," or "No," before a sentence asserts."""


def read_statement(check: Check) -> Statement:
    own = plain(check.claim)
    if (bare := compiled(_FRAME).sub("", own)) and bare != own:
        own = bare.strip('"“”') if bare[0] in '"“' else bare
    question = plain(check.question) if check.question else ""
    if polar := compiled(_POLAR).match(own):
        rest = own[polar.end() :]
        if question and not check.lead_in:
            reply = restate_reply(question, bool(polar["yes"]))
            if not rest or compiled(_ELLIPTICAL).fullmatch(rest):
                return Statement("", reply, question, "answer")
            return Statement(rest, rest, question, reply=reply)
        own = rest or own
    if own.startswith("|"):
        header = plain(check.lead_in[check.lead_in.find("|") :]) if "|" in check.lead_in else ""
        return Statement(" ".join(_cells(own)), table_row(header, own), header, "item")
    if check.lead_in:
        return _item(own, compiled(_FRAME).sub("", plain(check.lead_in)))
    # In a first sentence, "It is" can only stand for what was asked about.
    phrase = own if check.preceding or not question else compiled(_IT_IS).sub("", own)
    if question and is_phrase(phrase) and not compiled(_ASKS_FOR_ADVICE).search(question):
        return Statement(phrase, restate_answer(question, phrase), question, "answer")
    if opens_with_pronoun(own):
        return Statement(own, own, " ".join([question, *map(plain, check.preceding[-2:])]).strip())
    return Statement(own, own)


def _item(own: str, lead_in: str) -> Statement:
    if not content_words(compiled(_FILLER).sub("", compiled(_THE_PAPERS).sub("", lead_in))):
        return Statement(own, own)  # "Here are the key points:" adds nothing.
    topic = compiled(_PRESENTS).sub("", lead_in).rstrip(":：")
    text = f"{topic}: {own}"
    if ": " not in own and not compiled(_VERB).search(re.split(r" (?:which|that|who) ", own)[0]):
        return Statement(own, text, topic, "item")
    # A sentence, or a "Label: value", stands alone below a topic. "For interns:" or "Interns get:" limits it.
    is_topic = lead_in.startswith(("To ", "Here")) or not compiled(_VERB).search(f"{topic} ")
    governs = lead_in.endswith((":", "：")) and (not is_topic or compiled(_GOVERNS).search(topic))
    return Statement(own, text if governs else own, topic)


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


def opens_with_pronoun(text: str) -> bool:
    return not PRONOUNS.isdisjoint(words(text[:40])[:3])


def _cells(row: str) -> list[str]:
    """Of a row in HTML, in Markdown, or with tabs, semicolons or commas."""
    if "<t" in row:
        cells = re.split(r"<t[dh]\b[^<>]*>", row)[1:]
    elif "|" in row:
        cells = re.split(r"(?<!\\)\|", row.strip().removeprefix("|").removesuffix("|"))
    else:
        cells = next(csv.reader([re.sub("[\r\n]", " ", row)], delimiter=max("\t;,", key=row.count)))
    return [plain(cell) for cell in cells]


def is_phrase(text: str) -> bool:
    is_short = len(text) < 100 and len(content_words(text)) <= _SHORT
    return is_short and not compiled(_VERB).search(text) and not compiled(_COMMAND).match(text)

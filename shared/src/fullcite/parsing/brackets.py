"""Reads markers that only name a source or a sentence, and leaves other brackets alone."""

from functools import cache
from types import SimpleNamespace
from unicodedata import normalize

import regex

from fullcite.parsing.markers import CONFLICT_FLAG, FLAGS, MORE, UNVERIFIED_FLAG, Marker, Outcome, Reading
from fullcite.parsing.names import SourceNames

RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_PAGE = r"(?i),? (?:pp?\.|pages?) ?\d+(?:[–-]\d+)?\Z"
_LABEL = r"(?:source|doc(?:ument)?(?:_id)?|ref|id|passage)s? ?[:#]? ?"
_NUMBER = rf"(?:{_LABEL}|\^|s)?\d{{1,6}}"
_MORE_NUMBERS = rf"(?: ?(?:[,，;–-]|and) ?{_NUMBER}){{0,30}}"
# A link's target goes with the marker. Every branch ends on a character, so none is taken too early.
_TARGET = r"(?:\([^)\s\0]{0,300}\)(?=[\s\S])|(?=[^(]|\([^)\s\0]{0,300}+[^)]))"
_CODE_NAMES = "arr|args|argv|array|cols|columns|data|items|list|lst|parts|results?|rows?|values|xs"
_BEFORE_DATA = "interval|range|array|list|vector|shape|tuple|set|is|are|equals|returns|gives|values"


@cache
def _patterns() -> SimpleNamespace:
    numbers = f"(?P<numbers>{_NUMBER}{_MORE_NUMBERS})"
    flags = "|".join(map(regex.escape, (*FLAGS.values(), CONFLICT_FLAG, UNVERIFIED_FLAG)))
    forms = (
        rf"\[\[{numbers}\]\]{_TARGET}",
        rf"\[ ?{numbers} ?\](?=[^\]]){_TARGET}",
        r"\[(?P<numbers>\d{1,6})?\?\](?=(?P<after_doubt> ?[^ ]|  ))",
        rf"[【［]{numbers}(?:(?::\d+)?†[^】\n]{{0,60}})?[】］]",
        rf"\((?P<numbers>(?:{_LABEL}|s)\d{{1,6}}{_MORE_NUMBERS})\)",
        rf"\((?:\[(?P<numbers>{_NUMBER}{_MORE_NUMBERS})\],? ?)+\)",
        rf"<sup>(?:\[{numbers}\],? ?)+</sup>",
        rf"(?P<numbers>[{RAISED}]{{1,3}})(?=[^{RAISED}])",
        rf"(?P<flag>{flags}|\[effective \d{{4}}-\d\d-\d\d\])(?=[^(])",
    )
    return SimpleNamespace(
        numbered=regex.compile("(?i)" + "|".join(forms)),
        named=regex.compile(
            r"(?i)\[(?:(?P<label>source|doc|doc_id): ?)?(?P<name>[^\[\]\n\0]{2,100})\](?=[^(\[]|\[\d)"
            r"|\((?P<label>source|doc|doc_id): ?(?P<name>[^()\n\0]{1,100})\)"
        ),
        glued=regex.compile(r"([A-Za-z0-9_.]*[A-Za-z0-9_])(\[[^\]]*\])*\Z"),
        code_name=regex.compile(rf"{_CODE_NAMES}|[A-Za-z]|.*(?:_|[a-z][A-Z\d]|[a-z]\.[a-z]).*"),
        # The number of a list item is no sentence.
        sentence_end=regex.compile(r"""(?<!(?:\A|\n)[ \t>]*\d+)\p{STerm}[\p{Pe}\p{Pf}"'*_`]* \Z"""),
        before_data=regex.compile(rf"(?i)(?:\b(?:{_BEFORE_DATA})|[=∈$\]],?) ?\Z"),
    )


def read_bracket(raw: str, at: int, before: str, names: SourceNames) -> Outcome:
    """`before` is the end of the prose so far; it ends in a space if a marker came last."""
    if before.endswith(("\\", "[")) or (
        raw[at] == "[" and before.endswith("!") and not before[-2:-1].strip()
    ):
        return None
    match = _patterns().numbered.match(raw, at, partial=True)
    if not match:
        return _read_name(raw, at, before, names)
    if match.partial:
        return MORE
    if match["after_doubt"] and not _is_our_doubt(match, before):
        return None
    if not match["numbers"]:
        return Reading(match.end(), [])
    written = normalize("NFKC", ",".join(match.captures("numbers")))
    numbers = _expand(written)
    if regex.match(r"(?i)s\d", written):
        if names.sentences is None:
            return None
        return Reading(match.end(), [_pointer(number, names) for number in numbers])
    if _is_prose(match, written, numbers, before, names):
        return None
    sources = [(number, names.at(number)) for number in numbers]
    return Reading(
        match.end(), [Marker(str(number), source.id if source else None) for number, source in sources]
    )


def _is_our_doubt(match: regex.Match[str], before: str) -> bool:
    """`[1?]` and `[?]` follow a claim. In mid-sentence they are a help icon, or an editor's guess."""
    following = match["after_doubt"]
    ends_sentence = _patterns().sentence_end.search(before) is not None
    goes_on = following.islower()
    if match["numbers"]:
        return following != "(" and (ends_sentence or not goes_on)
    return ends_sentence and not goes_on and following not in "([.,;:!?"


def _expand(written: str) -> list[int]:
    numbers: list[int] = []
    for dash, digits in regex.findall(r"([–-]?) ?[^\d,，;–-]*(\d+)", written):
        if dash and numbers and 0 < int(digits) - numbers[-1] < 30:
            numbers += range(numbers[-1] + 1, int(digits))
        numbers.append(int(digits))
    return numbers


def _pointer(number: int, names: SourceNames) -> Marker:
    sentences = names.sentences or ()
    if not 1 <= number <= len(sentences):
        return Marker(f"s{number}", None)
    span = sentences[number - 1]
    text = names.text_of[span.doc_id]
    return Marker(f"s{number}", span.doc_id, text[span.start : span.end], span)


def _is_prose(
    match: regex.Match[str], written: str, numbers: list[int], before: str, names: SourceNames
) -> bool:
    """Whether numbers in brackets are a year, an interval, an index or a link rather than a citation."""
    patterns = _patterns()
    known = [names.at(number) is not None for number in numbers]
    if not any(known) and max(numbers) > 99:
        return True
    if not match[0].startswith("[") or not written[0].isdigit():
        return False
    if len(numbers) > 1 and (0 in numbers or patterns.before_data.search(before)):
        return True
    if len(numbers) > 1 and not any(known) and max(numbers) > max(9, 2 * len(names.sources)):
        return True
    if glued := patterns.glued.search(before):
        if glued[2] or patterns.code_name.fullmatch(glued[1]) or numbers[0] == 0:
            return True
        # "leave[1]." is a citation. In mid-sentence, the word must be one that a source has.
        return match.string[match.end() :][:1] not in ".,;:!?[*|\r\n\0" and not names.contain(glued[1])
    return regex.search(r"\[[^\]\d]+\]\Z|\$\Z", before) is not None


def _read_name(raw: str, at: int, before: str, names: SourceNames) -> Outcome:
    match = _patterns().named.match(raw, at, partial=True)
    if not match:
        return None
    if match.partial:
        return MORE
    name = match["name"] if names.named(match["name"]) else regex.sub(_PAGE, "", match["name"])
    source = names.named(name)
    if match["label"]:
        is_marker = match[0].startswith("[Source:") or names.is_reference(name)
    else:
        is_marker = source is not None and not name.isdigit() and not _patterns().glued.search(before)
    return Reading(match.end(), [Marker(name, source.id if source else None)]) if is_marker else None

"""Reads one marker of `DIALECTS`, and leaves alone the prose that looks like one."""

from unicodedata import normalize

import regex

from fullcite.parsing import roles
from fullcite.parsing.dialects import DIALECTS, LOCATOR, Dialect
from fullcite.parsing.markers import Marker, Reading, UndecidedError, ahead, behind
from fullcite.parsing.names import SourceNames
from fullcite.text.words import compiled
from fullcite.types.source import Source

_TARGET = r"""\((?:[^()\s\0]|\([^()\s\0]{0,200}\)){0,2000}(?: "[^"\n\0]{0,200}")?\)"""


def read_bracket(
    raw: str, at: int, before: str, names: SourceNames, *, is_noun: bool = False
) -> Reading | None:
    """`before` is the end of the prose so far, or empty if a marker came last.
    `is_noun`: the sentence may use a source's marker as a word, and the caller sees to that.
    """
    if before.endswith(("\\", "[")) or (raw[at] == "[" and behind(r"(?<!\S)!", before)):
        return None
    for dialect in DIALECTS:
        if raw[at] in dialect.openers and (match := ahead(f"(?i){dialect.pattern}", raw, at)):
            if dialect.doubt == "name":
                return _read_name(match, before, names, is_noun)
            return _read(dialect, match, before, names, is_noun)
    return _read_id(raw, at, before, names) if raw[at] == "(" else None


def _read(
    dialect: Dialect, match: regex.Match[str], before: str, names: SourceNames, is_noun: bool
) -> Reading | None:
    groups = match.capturesdict()
    written = normalize("NFKC", ",".join(groups.get("numbers", ())))
    numbers = _expand(written)
    target = ahead(_TARGET, match.string, match.end()) if dialect.links else None
    end = (target or match).end()
    if dialect.doubt == "question" and not _is_our_doubt(match, before):
        return None
    if regex.match(r"(?i)s\d", written):
        return None if names.sentences is None else Reading(end, [_pointer(n, names) for n in numbers])
    if (
        dialect.doubt
        and numbers
        and _is_prose(match, written, numbers, before, names, is_noun or bool(target))
    ):
        return None
    markers = [_marker(str(number), names.at(number)) for number in numbers]
    markers += [
        _marker(ref.strip(), _referred(ref, groups.get("index", []), names)) for ref in groups.get("ref", ())
    ]
    return Reading(end, markers, edge=dialect.edge)


def _marker(label: str, source: Source | None) -> Marker:
    return Marker(label, source.id if source else None)


def _referred(ref: str, indices: list[str], names: SourceNames) -> Source | None:
    """Providers count from 0, but a model that saw our prompt repeats its numbers."""
    index = max((index for index in indices if ref.endswith(index)), key=len, default=None)
    if index is None:
        return names.named(ref)
    return (ref != index and names.named(ref)) or names.at(max(int(index) + (not names.prompted), 1))


def _is_our_doubt(match: regex.Match[str], before: str) -> bool:
    """`[1?]` and `[?]` follow a claim. In mid-sentence they are a help icon, or an editor's guess."""
    following = match["following"].lstrip() or " "
    ends_sentence = behind(roles.SENTENCE_END, before) is not None
    goes_on = following.islower()
    if match["numbers"]:
        return match["following"] != "(" and (ends_sentence or not goes_on)
    return ends_sentence and not goes_on and match["following"] not in "([.,;:!?"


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
    match: regex.Match[str], written: str, numbers: list[int], before: str, names: SourceNames, is_noun: bool
) -> bool:
    """Whether numbers in brackets are a year, an id, an interval, an index or a value."""
    raw, end = match.string, match.end()
    known = any(map(names.at, numbers))
    if not known and max(numbers) > 99:
        return True
    if regex.match("(?i)id|ref", written):
        return not known or (match[0][0] == "(" and roles.is_own_id(raw, end, before))
    if not match[0].startswith("[") or not written[0].isdigit() or regex.search("[A-Za-z§]", match[0]):
        return False
    return (
        roles.is_syntax(raw, end, before)
        or roles.is_data(numbers, raw, end, before, names)
        or (not is_noun and roles.is_value(match[0], raw, end, before, names))
    )


def _named(written: str, names: SourceNames) -> list[Marker]:
    """The sources of a name, or of a list of names. Any of them may give a page."""

    def one(name: str) -> Marker:
        if (source := names.named(name)) or not (place := behind(f"(?i)(?:{LOCATOR})", name)):
            return _marker(name, source)
        name = name[: place.start()]
        return _marker(name, names.on_page(name, place["page"]))

    whole = one(written)
    listed = [one(name) for name in regex.split(r"; |, (?!pp?\.|pages? )", written)]
    return [whole] if whole.doc_id or not all(marker.doc_id for marker in listed) else listed


def _read_name(match: regex.Match[str], before: str, names: SourceNames, is_noun: bool) -> Reading | None:
    raw, end, markers = match.string, match.end(), _named(match["name"], names)
    name = markers[0].label
    if match["label"]:
        is_marker = match[0].startswith("[Source:") or names.is_reference(name)
    elif "#page=" in match["name"]:
        is_marker = names.is_reference(name)
    else:
        is_marker = (
            markers[0].doc_id is not None
            and not name.isdigit()
            and not behind(r"[A-Za-z0-9_\]]", before)
            and not roles.is_syntax(raw, end, before)
            and (is_noun or not roles.is_value(match[0], raw, end, before, names))
        )
    # `[name][label]` is a link, unless the label is a marker too.
    label = ahead(r"\[(\d|[^\[\]\n\0]{2,100}\])|[^\[]", raw, end) if is_marker else None
    if not label or (label[1] and not label[1].isdigit() and not _named(label[1][:-1], names)[0].doc_id):
        return None
    return Reading(end, markers)


def _read_id(raw: str, at: int, before: str, names: SourceNames) -> Reading | None:
    """A source's exact id in round brackets. Other asides are not held back until they close."""
    match = compiled(r"\(([^()\n\0]{2,200})\)").match(raw, at, partial=True)
    first = regex.split("[,;#)]", raw[at + 1 : match.end()])[0] if match else None
    if not match or not names.begins_an_id(first or "") or behind(r"[A-Za-z0-9_\]]", before):
        return None
    if match.partial:
        raise UndecidedError
    markers = _named(match[1], names)
    name = markers[0].label
    if not markers[0].doc_id or not regex.search(r"\p{L}", name) or names.contain(match[0]):
        return None
    # An id that is a plain word may be meant as the word.
    is_word = name.replace(" ", "").isalpha()
    return (
        Reading(match.end(), markers)
        if not is_word or roles.ends_sentence(raw, match.end(), before)
        else None
    )

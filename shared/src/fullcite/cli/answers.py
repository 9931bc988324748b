"""Reads the answer that `check` audits: prose from anywhere, or a stored `CitedAnswer`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from fullcite.cli.files import HTML, OFFICE, cause, name_of, read_document, read_text
from fullcite.cli.formats.text import split_front_matter
from fullcite.parsing.parser import unmark
from fullcite.types.answer import CitedAnswer
from fullcite.types.errors import InputError
from fullcite.types.limits import MAX_ANSWER_CHARACTERS

_TITLE = re.compile(r"(?i)[#* ]*(?:sources?|references?|citations?|footnotes|bibliography)[:* ]*")
_ENTRY = re.compile(r"(?:[-*] )?\[\^?(\d{1,4}|!)\??\]:? ")
_MARKER = re.compile(r"[\[【][\d^?, –-]+[\]】]")
_TITLED_ENTRY = re.compile(r"(\d{1,4})[.)] ")
_LINK = re.compile(r"(?:[-*] |\d+[.)] )?(?:\[[^\]]+\]\(\S+\)|<?https?://\S+)\.?\s*")


def read_answer(path: Path, encoding: str) -> CitedAnswer:
    """Its `text` has no markers. Prose comes back with no claims, and `warnings` say what was set aside."""
    text = _read(path, encoding)
    if stored := _stored(text, path):
        return stored.model_copy(update={"warnings": []})
    if len(text) > MAX_ANSWER_CHARACTERS:
        raise InputError(
            f"The answer is longer than the limit, {MAX_ANSWER_CHARACTERS:,} characters. Check it in parts."
        )
    body = text
    with suppress(InputError):
        body = split_front_matter(text)[1]
    body, references = _split_references(body.strip("\n"))
    # Nothing says that the answer's source 2 is the second of these files, or any of them.
    prose = unmark(body)
    if not prose.strip():
        raise InputError(f"There is no answer to check in {name_of(path)}: it is empty.")
    warnings = []
    if prose.split() != body.split():
        warnings.append(
            "The answer's own markers were set aside: each sentence is checked against all the files."
        )
    if references:
        warnings.append(f"The list of references was not checked. It begins “{references[:60].strip()}”.")
    return CitedAnswer(text=prose, raw_output=text, warnings=warnings)


def _read(path: Path, encoding: str) -> str:
    if path.suffix.lower() not in (*HTML, *OFFICE, ".pdf"):
        return read_text(path, encoding)
    try:
        document = read_document(path, encoding)
    except (OSError, InputError) as error:
        raise InputError(f"Cannot read {path}: {cause(error)}") from None
    if document.notes or document.is_report:
        why = (
            document.notes[0]
            if document.notes
            else "it is one of FullCite's reports. Give its --json instead."
        )
        raise InputError(f"Cannot check {path}: {why}")

    def blocks() -> Iterator[str]:
        for section, parts in groupby(document.parts, lambda part: part.section):
            if section:
                yield f"## {section.rpartition(' > ')[2]}"
            yield "\n".join(part.text for part in parts)

    return "\n\n".join(blocks())


def _stored(text: str, path: Path) -> CitedAnswer | None:
    is_named_json = path.suffix.lower() in (".json", ".jsonl")
    if not is_named_json and not re.match(r'\s*\{\s*"(?!doc)', text):
        return None
    try:
        return CitedAnswer.from_json(text)
    except InputError as error:
        hint = "Or pipe in the answer's text, as in `jq -r .answer FILE | fullcite check - PATH`."
        raise InputError(f"Cannot read {name_of(path)}: {error} {hint}") from None


def _split_references(text: str) -> tuple[str, str]:
    """Take out the list of what the answer's markers stand for. Any other line stays, and is checked."""
    kept: list[str] = []
    listed: list[str] = []
    cited: set[str] = set()
    title, in_list = None, False
    for line in text.split("\n"):
        entry = _ENTRY.match(line) or (None if title is None else _TITLED_ENTRY.match(line))
        if (entry and (in_list or entry[1] in cited)) or (title is not None and _LINK.fullmatch(line)):
            if title is not None and not in_list:
                del kept[title:]
            listed.append(line)
            in_list = True
        elif not (in_list and line.startswith((" ", "\t", ">"))):
            if line.strip():
                title, in_list = len(kept) if _TITLE.fullmatch(line) else None, False
            cited.update(re.findall(r"\d+", " ".join(_MARKER.findall(line, 1))))
            kept.append(line)
    return "\n".join(kept).rstrip(), listed[0] if listed else ""

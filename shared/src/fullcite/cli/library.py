"""The files that a command searches: found, read, and sorted into those in effect and the rest."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fullcite.cli import terminal
from fullcite.cli.files import KINDS, OFFICE, READABLE, STANDARD_INPUT, TEXT, cause, read_document
from fullcite.cli.formats.document import Document, Part
from fullcite.selection.metadata import by_plain_key, encodable
from fullcite.selection.selector import Selector
from fullcite.selection.sources import source_from
from fullcite.selection.versions import USUAL_KEYS
from fullcite.types.errors import InputError
from fullcite.types.limits import MAX_SOURCE_CHARACTERS, MAX_SOURCES
from fullcite.types.source import Source

_WHY_NOT = {
    "superseded": "it is superseded",
    "not_yet_effective": "it is not yet in effect",
    "older_version": "a newer version is in effect",
}
_NARROW = "Name fewer files, or a smaller folder."


class File(NamedTuple):
    about: Source
    """Its path as `id`, with its title, link and version. The text is only its opening."""
    parts: list[Part]
    left_out: str | None = None
    """Why it may not be cited."""

    @property
    def note(self) -> str:
        return f"Left out {self.about.id}: {self.left_out}."


@dataclass
class Library:
    files: list[File]
    warnings: list[str]
    """They have been printed already, since they may explain an error."""


def read_library(
    paths: Sequence[Path], encoding: str, selector: Selector, answer: Path | None = None
) -> Library:
    """Read each file at or under `paths` once. `answer` is the file under audit, which is no source."""
    warnings: list[str] = []
    try:
        documents = dict(_documents(_find(paths, answer, warnings), encoding, warnings))
        if not documents:
            raise InputError(f"There is nothing to search. Give {KINDS} files, or folders.")
        # Settled among the matches alone, an old rule would look current if its successor is reworded.
        selection = selector.select([_about(path, document) for path, document in documents.items()])
        warnings += selection.warnings
    finally:
        terminal.note(*warnings)
    why = {omission.doc_id: _WHY_NOT[omission.reason] for omission in selection.omitted}
    read = zip(selection.sources, documents.values(), strict=True)
    return Library([File(about, document.parts, why.get(about.id)) for about, document in read], warnings)


def _find(paths: Sequence[Path], answer: Path | None, warnings: list[str]) -> list[Path]:
    """Only names and sizes are looked at, so that too much is refused at once."""
    if STANDARD_INPUT in paths:
        raise InputError("Sources cannot come from standard input. Name their files.")
    if missing := [path for path in paths if not os.path.lexists(path)]:
        raise InputError(
            f"There is no file or folder {missing[0]}. Check the path, and any quotes before it."
        )
    found: dict[object, Path] = {}
    others: list[Path] = []
    size, audited = 0, answer and _identity(answer)
    for path in (file for given in paths for file in _files_at(given, others, warnings)):
        identity = _identity(path)
        if identity == audited:
            warnings.append(f"Skipped {path}: it is the answer, which cannot be its own source.")
        elif identity not in found:
            found[identity] = path
            if path.suffix.lower() in TEXT:
                with suppress(OSError):
                    # One that is too large by itself is skipped when its turn comes.
                    size += own if (own := path.stat().st_size) <= MAX_SOURCE_CHARACTERS else 0
            _check_limits(len(found), size)
    accounted = {audited, *map(_identity, paths)}
    if others := [path for path in others if _identity(path) not in accounted]:
        more = f" and {len(others) - 5:,} more" if others[5:] else ""
        warnings.append(
            f"Skipped {', '.join(map(str, others[:5]))}{more}: binary, a linked folder, or not named as "
            f"{KINDS}. Give a path by itself to have it read."
        )
    return list(found.values())


def _identity(path: Path) -> object:
    """The same for every name of one file, standard input included."""
    with suppress(OSError):
        status = os.fstat(0) if path == STANDARD_INPUT else path.stat()
        if status.st_ino:
            return status.st_dev, status.st_ino
    return path


def _files_at(path: Path, others: list[Path], warnings: list[str]) -> Iterator[Path]:
    if not os.path.isdir(path):
        yield path
        return

    def report(error: OSError) -> None:
        warnings.append(f"Skipped {error.filename}: {cause(error)}")

    for folder, subfolders, names in os.walk(path, onerror=report):
        subfolders[:] = sorted(name for name in subfolders if _is_wanted(Path(folder, name)))
        others += [Path(folder, name) for name in subfolders if os.path.islink(Path(folder, name))]
        for file in (Path(folder, name) for name in sorted(names) if not name.startswith((".", "~$"))):
            # Opening a named pipe would wait for ever.
            if file.suffix.lower() in READABLE + OFFICE and not file.is_fifo():
                yield file
            else:
                others.append(file)


def _is_wanted(folder: Path) -> bool:
    """Hidden folders and installed packages are not the user's documents."""
    is_installed = folder.name in ("node_modules", "__pycache__") or os.path.exists(folder / "pyvenv.cfg")
    return not (folder.name.startswith((".", "__MACOSX")) or is_installed)


def _documents(paths: Sequence[Path], encoding: str, warnings: list[str]) -> Iterator[tuple[Path, Document]]:
    length = 0
    for path in paths:
        try:
            document = read_document(path, encoding)
        except (OSError, InputError) as error:
            warnings.append(f"Skipped {path}: {cause(error)}")
            continue
        if document.is_report:
            warnings.append(f"Skipped {path}: it is one of FullCite's reports, which are not sources.")
            continue
        length += sum(len(part.text) for part in document.parts)
        _check_limits(len(paths), length)
        warnings += [f"Read part of {path}: {note}" for note in document.notes]
        yield path, document


def _check_limits(count: int, size: int) -> None:
    if count > MAX_SOURCES:
        raise InputError(f"There are more than {MAX_SOURCES:,} files, which is the limit. {_NARROW}")
    if size > MAX_SOURCE_CHARACTERS:
        raise InputError(
            f"The files hold more than the limit, {MAX_SOURCE_CHARACTERS // 10**6} MB of text. {_NARROW}"
        )


def _about(path: Path, document: Document) -> Source:
    metadata, found = document.metadata, by_plain_key(document.metadata)
    if "date" in found and found.keys().isdisjoint(USUAL_KEYS["effective_date"]):
        metadata = {**metadata, "effective_date": found["date"]}
    about = source_from(document.parts[0].text.lstrip()[:100], metadata, id=path.as_posix())
    link = Path(os.path.abspath(path)).as_uri()
    return about.model_copy(update={"title": about.title or encodable(path.name), "url": about.url or link})

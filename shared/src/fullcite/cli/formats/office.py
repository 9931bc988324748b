"""What the readers of Word and Excel files share: opening the archive, and saying why it cannot be."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

from fullcite.types.errors import InputError

MAX_XML_BYTES = 100_000_000
"""Unpacked. The libraries need some thirty times as much memory."""

_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"


@contextmanager
def office_file(path: Path) -> Iterator[dict[str, bytes]]:
    """The archive's XML files, by name. Whatever fails inside the block becomes an `InputError`."""
    with path.open("rb") as stream:
        if stream.read(4) == _OLD_OR_ENCRYPTED:
            raise InputError(
                f"it is encrypted, or in Office's old format. Save a copy as {path.suffix}, with no password."
            )
        try:
            with ZipFile(stream) as archive, warnings.catch_warnings(action="ignore"):
                members = [own for own in archive.infolist() if own.filename.endswith((".xml", ".rels"))]
                if sum(member.file_size for member in members) > MAX_XML_BYTES:
                    raise InputError(f"it unpacks to more than {MAX_XML_BYTES // 10**6} MB. Split it.")
                yield {member.filename: archive.read(member) for member in members}
        except InputError:
            raise
        except ImportError as error:
            raise InputError(
                f"{path.suffix} files need `{error.name}`. Install FullCite with its extra `office`."
            ) from None
        # The libraries have no error of their own: a damaged file fails wherever they first touch it.
        except Exception as error:
            raise InputError(f"it is damaged, or is not a {path.suffix} file. Save it again.") from error

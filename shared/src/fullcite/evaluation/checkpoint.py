"""Keeps each judge's result for each row as it comes, so that a killed run does not pay for it again."""

import hashlib
import json
import os
import sqlite3
from importlib.metadata import version
from pathlib import Path
from threading import Lock

from fullcite.evaluation.protocol import Judge, Judgement, Ratio
from fullcite.evaluation.rows import Row
from fullcite.types.errors import InputError

_TABLE = "judgements_v1"
"""The number is the format's version."""


def fingerprint(row: Row) -> bytes:
    """Of all that a judge reads, so that an edited row is judged again and a moved one is not."""
    digest = hashlib.sha256(
        repr((row.question, row.refused, row.verifier, row.statements, row.gold)).encode()
    )
    for text in (row.text, *(part for s in row.sources for part in (s.id, s.heading, s.text))):
        digest.update(f"{len(text)}:{text}".encode(errors="surrogatepass"))
    return digest.digest()


class Checkpoint:
    """An SQLite file. It holds scores and the judges' notes, and neither answers nor sources."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._lock = Lock()
        self._release = version("fullcite")  # Another release may judge otherwise.
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
            self._db.execute("PRAGMA journal_mode=WAL")
            self._db.execute("PRAGMA synchronous=NORMAL")
            self._db.execute(f"CREATE TABLE IF NOT EXISTS {_TABLE} (key BLOB PRIMARY KEY, value TEXT)")
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{path} cannot be the checkpoint: {error}. Name a new file.") from None

    def get(self, judge: Judge, row: bytes) -> Judgement | None:
        with self._lock:
            found = self._db.execute(
                f"SELECT value FROM {_TABLE} WHERE key = ?", [self._key(judge, row)]
            ).fetchone()
        if found is None:
            return None
        scores, statements, warnings = json.loads(found[0])
        scores = {name: Ratio(*score) if isinstance(score, list) else score for name, score in scores.items()}
        return Judgement(scores, statements, warnings)

    def put(self, judge: Judge, row: bytes, judgement: Judgement) -> None:
        parts = [dict(judgement.scores), list(map(dict, judgement.statements)), list(judgement.warnings)]
        value = json.dumps(parts, default=float)
        with self._lock:
            self._db.execute(f"INSERT OR REPLACE INTO {_TABLE} VALUES (?, ?)", [self._key(judge, row), value])

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _key(self, judge: Judge, row: bytes) -> bytes:
        return hashlib.sha256(repr((self._release, judge.name, *judge.metrics)).encode() + row).digest()[:16]

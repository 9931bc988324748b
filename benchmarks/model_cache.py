"""Keeps what the local checker says in a file, so that a rerun or a refit needs no model."""

import json
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from fullcite.text.plain import Plain
from fullcite.types.verifier import Passage
from fullcite.verification.local.models import ENGLISH, MULTILINGUAL, Model, Opinion
from fullcite.verification.local.verifier import LocalVerifier


def remember_outputs(path: Path | None) -> None:
    """From now on, run the checker only on input that these weights have not seen, here or in the file."""
    known = dict(map(json.loads, path.read_text().splitlines() if path and path.exists() else []))
    weights = {
        model.name: sha256(model.weights.read_bytes()).hexdigest() for model in (ENGLISH, MULTILINGUAL)
    }
    ask = LocalVerifier.opinion

    def opinion(
        self: LocalVerifier, model: Model, context: str, claim: Plain, passages: Sequence[Passage]
    ) -> Opinion | None:
        read = [(passage.context, [unit.text for unit in passage.units]) for passage in passages]
        key = sha256(json.dumps([weights[model.name], context, claim, read]).encode()).hexdigest()[:24]
        if key not in known:
            known[key] = ask(self, model, context, claim, passages)
            if path:
                with path.open("a") as file:
                    file.write(json.dumps([key, known[key]]) + "\n")
        return known[key] and Opinion(*known[key])

    LocalVerifier.opinion = opinion  # type: ignore[method-assign]

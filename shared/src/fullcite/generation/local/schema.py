"""Holds a reply to a JSON schema, with Outlines' automaton. Judges and `pointer` ask for one."""

import json
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import outlines_core

from fullcite.generation.local.sampling import Scores
from fullcite.generation.local.vocabulary import Vocabulary
from fullcite.types.errors import InputError
from fullcite.types.model import SchemaConstraint


@dataclass(frozen=True)
class JsonState:
    """A reply so far. The decoding loop drives it as it does the citation grammar's `State`."""

    index: outlines_core.Index
    place: int
    stop_token: int
    room: int
    token: int = -1

    @classmethod
    def start(
        cls, constraint: SchemaConstraint, vocabulary: Vocabulary, stop_token: int, max_tokens: int
    ) -> JsonState:
        try:
            index = _compile(json.dumps(constraint.schema), vocabulary, stop_token)
        except (TypeError, ValueError) as error:
            raise InputError(f"Outlines cannot compile the schema {constraint.name!r}: {error}") from error
        return cls(index, index.get_initial_state(), stop_token, max_tokens)

    @property
    def stopped(self) -> bool:
        return self.token == self.stop_token

    @property
    def forced(self) -> int | None:
        return self._allowed[0] if len(self._allowed) == 1 else None

    @property
    def ahead(self) -> list[int]:
        return []

    def choose(self, scores: Scores) -> JsonState:
        return self.advance(self._allowed[int(scores[self._allowed].argmax())])

    def advance(self, token: int) -> JsonState:
        place = self.index.get_next_state(self.place, token)
        return replace(self, place=place, room=self.room - 1, token=token)

    @cached_property
    def _allowed(self) -> list[int]:
        return sorted(self.index.get_allowed_tokens(self.place))


@lru_cache(maxsize=8)
def _compile(schema: str, vocabulary: Vocabulary, stop_token: int) -> outlines_core.Index:
    tokens = {piece: [token] for piece, token in vocabulary.ids.items() if token != stop_token}
    pattern = outlines_core.json_schema.build_regex_from_schema(schema)
    return outlines_core.Index(pattern, outlines_core.Vocabulary(stop_token, tokens))

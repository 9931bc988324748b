"""Has the local checker read its passages while the model is still writing the sentence that needs them.

The checker keeps what it has read, and a passage reads the same whenever that happens. So this changes
how long a verdict takes, and never the verdict.
"""

import logging
from collections.abc import Sequence
from functools import partial

from fullcite.drivers import Run, Steps
from fullcite.grounding.grounder import Grounder
from fullcite.grounding.view import WHOLE
from fullcite.text.language import is_english
from fullcite.text.plain import plain
from fullcite.types.answer import Claim
from fullcite.types.source import Source
from fullcite.types.verifier import Passage
from fullcite.verification.local.models import ENGLISH, MULTILINGUAL
from fullcite.verification.local.verifier import LocalVerifier

logger = logging.getLogger("fullcite")

_STEP = 30
"""Characters by which a sentence grows before its passages are looked up again."""
_LONGEST = 600


class ReadAhead:
    def __init__(
        self, verifier: LocalVerifier, grounder: Grounder, sources: Sequence[Source], question: str
    ) -> None:
        self._verifier, self._grounder, self._question = verifier, grounder, question
        self.sentence = ""
        """The open sentence, as far as it has come."""
        self.is_reading_all = sum(len(one.text[: WHOLE + 1].encode()) for one in sources) <= WHOLE
        """The sources are so short that the first claim needs all of them, and they are not yet read."""
        self._finished_at: int | None = None
        self._seen: set[tuple[str, int]] = set()
        self._has_failed = False

    def job(self) -> Steps[list[Claim]] | None:
        progress = min(len(self.sentence), _LONGEST) // _STEP
        if self._has_failed or progress == self._finished_at:
            return None
        return self._job(self.sentence[:_LONGEST], progress)

    def _job(self, sentence: str, progress: int) -> Steps[list[Claim]]:
        try:
            yield Run(partial(self._read_next, sentence, progress))
        except Exception:
            # If the cause lasts, a real check will meet it and report it.
            logger.debug("The checker could not read ahead.", exc_info=True)
            self._has_failed = True
        self.is_reading_all = False
        return []

    def _read_next(self, sentence: str, progress: int) -> None:
        in_view = self._grounder.viewer.view((), sentence, self._question)
        unseen = [passage for passage in in_view if _key(passage) not in self._seen]
        # A guess is read one passage at a time, so that a finished sentence waits for no more.
        chosen = unseen if self.is_reading_all else unseen[:1]
        self._finished_at = progress if len(chosen) == len(unseen) else None
        self._seen.update(map(_key, chosen))
        english = is_english(" ".join(unit.text for passage in chosen for unit in passage.units)[:1000])
        # Where the two differ, only the answer can tell which model is needed.
        if chosen and english == is_english(self._question[:1000], otherwise=english):
            self._verifier.opinion(ENGLISH if english else MULTILINGUAL, "", plain("It"), chosen)


def _key(passage: Passage) -> tuple[str, int]:
    return passage.source.id, passage.units[0].start

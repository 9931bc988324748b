"""Has the local checker read short sources while the model writes its first sentence.

The checker keeps what it has read, and a passage reads the same whenever that happens. So this changes
how long the first verdict takes, and never the verdict. Long sources are left alone: a wrong guess at the
passages that a sentence will need delays its verdict by about as much as a right one saves.
"""

import logging
from collections.abc import Sequence

from fullcite.drivers import Run, Steps
from fullcite.grounding.grounder import Grounder
from fullcite.grounding.view import WHOLE
from fullcite.text.language import is_english
from fullcite.text.plain import plain
from fullcite.types.answer import Claim
from fullcite.types.source import Source
from fullcite.verification.local.models import ENGLISH, MULTILINGUAL
from fullcite.verification.local.verifier import LocalVerifier

logger = logging.getLogger("fullcite")


def are_short(sources: Sequence[Source]) -> bool:
    return sum(len(source.text[: WHOLE + 1].encode(errors="replace")) for source in sources) <= WHOLE


def read_ahead(verifier: LocalVerifier, grounder: Grounder, question: str) -> Steps[list[Claim]]:
    """A batch of checks that has no claims."""

    def read() -> None:
        passages = grounder.viewer.view((), "", question)
        english = is_english(" ".join(unit.text for passage in passages for unit in passage.units)[:1000])
        # Where the two differ, only the answer can tell which model is needed.
        if passages and english == is_english(question[:1000], otherwise=english):
            verifier.opinion(ENGLISH if english else MULTILINGUAL, "", plain("It"), passages)

    try:
        yield Run(read)
    except Exception:
        # If the cause lasts, a real check will meet it and report it.
        logger.debug("The checker could not read ahead.", exc_info=True)
    return []

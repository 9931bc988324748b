"""Scripted stand-ins, for the edge cases that a real model cannot be made to produce."""

import json
import re

from fullcite.text.words import content_roots
from fullcite.types.answer import Status
from fullcite.types.model import Chunk, ModelInfo
from fullcite.types.source import Source
from fullcite.types.verifier import Verdict
from fullcite.verification.guards import guarded, lines_of

LEAVE = Source(id="leave", text="Staff get 25 days of leave.")
HOTELS = Source(id="hotels", text="Hotels are capped at 150 EUR.")
HANDBOOK = [LEAVE, HOTELS]


def judge_reply(*verdicts):
    """An LLM judge's reply. Each verdict is a word, which rests on the first unit, or a dict of fields."""
    entries = [{"verdict": one, "support": [1]} if isinstance(one, str) else one for one in verdicts]
    return json.dumps({"claims": [{"claim": number, **entry} for number, entry in enumerate(entries, 1)]})


class ScriptedModel:
    """Gives its replies in turn, then repeats the last. A reply is a string, or a list of strings,
    `Chunk`s and exceptions to raise."""

    def __init__(self, *replies, chunk_size=None, info=None):
        self.replies = replies
        self.chunk_size = chunk_size
        self.info = info or ModelInfo()
        self.requests = []
        self.chunks_sent = 0
        self.calls_ended = 0

    def generate(self, request):
        reply = self.replies[min(len(self.requests), len(self.replies) - 1)]
        self.requests.append(request)
        if isinstance(reply, str):
            size = self.chunk_size or len(reply) or 1
            reply = [reply[at : at + size] for at in range(0, len(reply), size)]
        try:
            for piece in reply:
                if isinstance(piece, Exception):
                    raise piece
                self.chunks_sent += 1
                yield Chunk(piece) if isinstance(piece, str) else piece
        finally:
            self.calls_ended += 1

    async def agenerate(self, request):
        chunks = self.generate(request)
        try:
            for chunk in chunks:
                yield chunk
        finally:
            chunks.close()


class WordVerifier:
    """Supports a claim when its evidence has every word of it, and partly when it has all but one."""

    def __init__(self):
        self.checks = []

    def verify(self, checks):
        self.checks += checks
        return [self._verdict(check) for check in checks]

    def _verdict(self, check):
        said = " ".join(evidence.citation.snippet for evidence in check.evidence).lower()
        missing = [word for word in re.findall(r"\w+", check.claim.lower()) if word not in said]
        if any(word.isdigit() for word in missing):
            return Verdict(Status.CONTRADICTED, 0.0, [evidence.citation for evidence in check.evidence])
        return Verdict((Status.SUPPORTED, Status.PARTIAL, Status.UNSUPPORTED)[min(len(missing), 2)], 0.5)


class WordReader:
    """The same judgement from a verifier that `reads`: its evidence is the unit in view with most words."""

    reads = True

    def verify(self, checks):
        return [guarded(check, self._verdict(check)) for check in checks]

    def _verdict(self, check):
        own, lines = content_roots(check.claim), lines_of(check)
        if not (check.factual and lines and own):
            return Verdict(Status.UNSUPPORTED if check.factual else Status.NOT_NEEDED)
        best = max(lines, key=lambda line: len(own & line.roots))
        missing = len(own - best.roots) if own & best.roots else 2
        return Verdict(
            (Status.SUPPORTED, Status.PARTIAL, Status.UNSUPPORTED)[min(missing, 2)], 0.5, added=[best.cite()]
        )

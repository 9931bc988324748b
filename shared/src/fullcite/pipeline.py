"""Joins the stages. It does no I/O: it yields what it needs to a driver, and is sent the result."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from fullcite.drivers import Join, Next, Open, Run, Start, Steps
from fullcite.generation.prompt import Conversation
from fullcite.generation.request import Requester
from fullcite.grounding.grounder import Grounder
from fullcite.grounding.reranker import Reranker
from fullcite.grounding.view import WHOLE
from fullcite.parsing.names import SourceNames
from fullcite.parsing.parser import AnswerParser, Draft, Parsed, Restart
from fullcite.parsing.structured import StructuredReader
from fullcite.rendering.marked import replay
from fullcite.rendering.refusal import RefusalWording
from fullcite.rendering.transcript import Transcript
from fullcite.selection.metadata import encodable
from fullcite.selection.selector import Selection
from fullcite.text.scanner import Segment
from fullcite.types.answer import CitedAnswer, Claim, Refusal, RefusalReason, Repair, Status, Strategy, Usage
from fullcite.types.errors import ModelError, UnsupportedClaimError
from fullcite.types.events import ClaimEvent, DoneEvent
from fullcite.types.limits import MAX_ANSWER_CHARACTERS
from fullcite.types.model import ChatModel, Chunk, Request
from fullcite.types.verifier import Check, Verdict, Verifier
from fullcite.verification.checker import Checker
from fullcite.verification.guards import RuleVerifier, guarded
from fullcite.verification.judge import judge_calls, room_for_sources

logger = logging.getLogger("fullcite")

OnUnsupported = Literal["mark", "drop", "raise"]


@dataclass(frozen=True)
class Settings:
    """A `Citer`'s options, with every "auto" settled."""

    strategy: Strategy
    verifier: Verifier | Literal["llm"] | None
    judge: ChatModel | None
    """The model of "llm", if that is not the one that writes."""
    verifier_name: str | None
    reranker: Reranker | None
    max_attempts: int
    on_unsupported: OnUnsupported
    guided: bool
    starts_in_reasoning: bool
    context_window: int | None
    wording: RefusalWording


@dataclass
class _Attempt:
    """One output, on its way through parsing and checking."""

    transcript: Transcript
    checker: Checker
    waiting: list[Draft] = field(default_factory=list)
    checking: bool = False
    raw: str = ""
    truncated: bool = False

    def improves_on(self, other: "_Attempt") -> bool:
        """It has fewer failures, and still says what the other had support for."""
        ours, theirs = self.transcript, other.transcript
        if ours.declined or not ours.passed or self.truncated:
            return False
        kept = [c for claim in ours.passed for c in claim.citations]
        return (len(ours.failed) < len(theirs.failed) or not theirs.passed) and all(
            any(citation.overlaps(own) for citation in claim.citations for own in kept)
            for claim in theirs.passed
        )


class Pipeline:
    """The steps of one request."""

    def __init__(
        self,
        settings: Settings,
        model: ChatModel | None,
        question: str | None,
        select: Callable[[], Selection],
    ) -> None:
        self._settings = settings
        self._model = model
        self._judge = (settings.judge or model) if settings.verifier == "llm" else None
        self._judged_by: set[str] = set()
        self._question = question
        self._select = select
        self._live = False
        self._repair = True
        self._shown = False
        self._claims_shown = 0
        self._usage = Usage()
        self._attempts = 0
        self._repairs: list[Repair] = []

    def _prepare(self) -> None:
        self._selection = self._select()
        self._omitted = list(self._selection.omitted)
        self._warnings = list(self._selection.warnings)
        self._grounder = Grounder(self._selection.citable, self._settings.reranker)

    # The three jobs

    def answer(self, conversation: Conversation, *, live: bool) -> Steps[None]:
        """`live` yields text and claims as they come, which rules out a second attempt."""
        settings = self._settings
        self._live = live
        self._repair = settings.strategy != "prompt" and (
            settings.guided or settings.strategy != "constrained"
        )
        opening = yield Run(partial(self._first_request, conversation))
        if opening is None:
            yield from self._end(self._refused(self._result(None), self._selection.refusal or "no_sources"))
            return

        requester, first = opening
        best = attempt = yield from self._generate(first)
        while not live and self._attempts < settings.max_attempts and _is_worth_retrying(attempt):
            failed = [claim.text for claim in attempt.transcript.refuted]
            self._repairs.append(Repair(action="regenerated", detail=f"Not supported: {failed}."))
            request = yield Run(partial(requester.again, first, failed, self._attempts + 1))
            try:
                attempt = yield from self._generate(request)
            except Exception as error:
                if not best.transcript.passed:
                    raise  # The first attempt alone would pass the error off as a refusal.
                self._warn("The answer was not regenerated: the model", error)
                break
            best = attempt if attempt.improves_on(best) else best
        if not best.transcript.written.strip():
            cause = (
                "spent all its tokens before it began the answer" if best.truncated else "gave an empty reply"
            )
            raise ModelError(f"The model {cause}. Check its token limit and chat template, or try again.")
        yield from self._conclude(best, refuse=True)

    def cite(self, text: str, *, refuse: bool) -> Steps[None]:
        def parse() -> tuple[list[Parsed], bool]:
            self._prepare()
            parser = AnswerParser(SourceNames(self._selection.sources))
            return parser.feed(text) + parser.close(), parser.truncated

        parsed, truncated = yield Run(parse)
        attempt = yield from self._take(self._new_attempt(), parsed)
        attempt.raw, attempt.truncated = text, truncated
        yield from self._check_the_rest(attempt)
        yield from self._conclude(attempt, refuse=refuse)

    def verify(self, claim: str) -> Steps[None]:
        yield Run(self._prepare)
        whole = Draft(Segment(0, len(claim), claim, "statement", "", len(claim)), [])
        attempt = yield from self._take(self._new_attempt(), [claim, whole])
        yield from self._check_the_rest(attempt)
        yield from self._conclude(attempt, refuse=False)

    # Generating, parsing and checking

    def _first_request(self, conversation: Conversation) -> tuple[Requester, Request] | None:
        """None if selection has refused."""
        self._prepare()
        if self._selection.refusal:
            return None
        assert self._model is not None
        settings = self._settings
        requester = Requester(
            conversation,
            self._selection,
            self._grounder,
            self._model.info,
            settings.strategy,
            settings.guided,
            settings.context_window,
        )
        request, cut = requester.first(stream=self._live)
        self._omitted += cut
        return requester, request

    def _new_attempt(self) -> _Attempt:
        settings, sources = self._settings, self._selection.citable
        room = WHOLE if getattr(settings.verifier, "reads", False) else None
        return _Attempt(
            Transcript(sources, drop=settings.on_unsupported == "drop", claims_shown=self._claims_shown),
            Checker(
                self._grounder,
                sources,
                self._question,
                repair=self._repair,
                semantic=settings.verifier is not None,
                room=room_for_sources(self._judge.info) if self._judge else room,
            ),
        )

    def _generate(self, request: Request) -> Steps[_Attempt]:
        assert self._model is not None
        self._attempts += 1
        pointers = self._grounder.sentences if self._settings.strategy == "pointer" else None
        names = SourceNames(self._selection.sources, prompted=True, sentences=pointers)
        parser = AnswerParser(names, in_reasoning=self._settings.starts_in_reasoning)
        structure = StructuredReader(expected=pointers is not None)
        attempt = self._new_attempt()
        chunks: list[Chunk] = []
        size = 0
        try:
            yield Open(self._model, request)
            while (arrived := (yield Next())) is not None:
                if isinstance(arrived, Chunk):
                    chunks.append(arrived)
                    if (size := size + len(arrived.text)) > MAX_ANSWER_CHARACTERS:
                        raise ModelError(
                            f"The model's reply passed the limit of {MAX_ANSWER_CHARACTERS:,} characters. "
                            "Give the model a token limit."
                        )
                    if self._live:
                        parsed = parser.feed(structure.feed(encodable(arrived.text)))
                        attempt = yield from self._take(attempt, parsed)
                else:
                    self._checked(attempt, arrived)
                if attempt.waiting and not attempt.checking and not self._judge:
                    yield Start(self._check_waiting(attempt))
                yield from self._show(attempt)
        except Exception:
            if self._live:
                attempt = yield from self._take(attempt, parser.close(cut_off=True))
                yield from self._show(attempt, final=True)
            raise

        raw = self._count(chunks)
        reasons = {chunk.finish_reason for chunk in chunks} - {None}
        parsed = parser.feed(structure.feed("" if self._live else raw, final=True))
        parsed += parser.close("length" in reasons if reasons else None)
        attempt = yield from self._take(attempt, parsed)
        attempt.raw, attempt.truncated = raw, parser.truncated
        yield from self._show(attempt)
        yield from self._check_the_rest(attempt)
        return attempt

    def _count(self, chunks: Sequence[Chunk]) -> str:
        """Add a finished call to the usage, and give its text."""
        self._usage += Usage(
            calls=1,
            input_tokens=sum(chunk.input_tokens for chunk in chunks),
            output_tokens=sum(chunk.output_tokens for chunk in chunks),
        )
        return encodable("".join(chunk.text for chunk in chunks))

    def _take(self, attempt: _Attempt, parsed: Sequence[Parsed]) -> Steps[_Attempt]:
        for part in parsed:
            if isinstance(part, str):
                attempt.transcript.add_prose(part)
            elif isinstance(part, Restart):
                if self._shown or attempt.checking:
                    # What was shown cannot be taken back, so its claims are still owed.
                    yield from self._check_the_rest(attempt)
                attempt = self._new_attempt()
            else:
                attempt.transcript.add_segment(part.segment)
                attempt.waiting.append(part)
        return attempt

    def _show(self, attempt: _Attempt, final: bool = False) -> Steps[None]:
        if self._live:
            for event in attempt.transcript.take_events(final):
                self._shown = True
                self._claims_shown += isinstance(event, ClaimEvent)
                yield event

    def _check_waiting(self, attempt: _Attempt) -> Callable[[], list[Claim]]:
        drafts, attempt.waiting, attempt.checking = attempt.waiting, [], True
        return partial(attempt.checker.check, drafts, self._verdicts)

    def _checked(self, attempt: _Attempt, claims: Sequence[Claim]) -> None:
        attempt.checking = False
        for claim in claims:
            attempt.transcript.add_claim(claim)

    def _check_the_rest(self, attempt: _Attempt) -> Steps[None]:
        if attempt.checking:
            self._checked(attempt, (yield Join()))
            yield from self._show(attempt)
        if self._judge:
            checks, settle = yield Run(partial(attempt.checker.plan, attempt.waiting))
            self._checked(attempt, settle((yield from self._ask_judge(self._judge, checks))))
        else:
            self._checked(attempt, (yield Run(self._check_waiting(attempt))))
        attempt.transcript.close()
        yield from self._show(attempt)

    def _verdicts(self, checks: Sequence[Check]) -> Sequence[Verdict]:
        verifier = self._settings.verifier or RuleVerifier()
        assert verifier != "llm"
        try:
            given = zip(verifier.verify(checks), checks, strict=True)
            verdicts = [replace(verdict, status=Status(verdict.status)) for verdict, _ in given]
        except ModelError:
            raise  # A model that cannot be loaded would fail every request, so say so at once.
        except Exception as error:
            return self._unverified(checks, error)
        self._judged_by |= {verdict.by for verdict in verdicts if verdict.by}
        if failure := next((verdict.error for verdict in verdicts if verdict.error), None):
            self._warn("Claims are unverified: the verifier", failure)
        return verdicts

    def _ask_judge(self, judge: ChatModel, checks: Sequence[Check]) -> Steps[Sequence[Verdict]]:
        verdicts: list[Verdict] = []
        for call in (yield Run(lambda: list(judge_calls(checks, judge.info)))):
            chunks = []
            try:
                yield Open(judge, call.request)
                while chunk := (yield Next()):
                    chunks.append(chunk)
            except Exception as error:
                # A judge that is down would make each further call wait as long.
                return verdicts + self._unverified(checks[len(verdicts) :], error)
            verdicts += yield Run(partial(call.read, self._count(chunks)))
        if any(verdict.status is Status.UNVERIFIED and verdict.sure for verdict in verdicts):
            self._note(
                "Claims are unverified: the model gave no readable verdict on them. "
                'Use a stronger model, or verifier="nli".'
            )
        return verdicts

    def _unverified(self, checks: Sequence[Check], error: Exception) -> list[Verdict]:
        self._warn("Claims are unverified: the verifier", error)
        return [guarded(check, Verdict(Status.UNVERIFIED)) for check in checks]

    def _warn(self, failure: str, error: Exception) -> None:
        """The error's own words may hold a key or a prompt, so they go to the log alone."""
        warning = f"{failure} raised {type(error).__name__}."
        logger.warning(warning, exc_info=error)
        self._note(f"{warning} The log says why.")

    def _note(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.append(warning)

    # The result

    def _conclude(self, attempt: _Attempt, *, refuse: bool) -> Steps[None]:
        transcript, answer = attempt.transcript, self._result(attempt)
        if transcript.declined:
            own_words = Refusal(reason="model_declined", message=answer.text)
            answer = self._refused(answer, "model_declined") if refuse else _with(answer, refusal=own_words)
        elif self._settings.on_unsupported == "raise" and any(claim.barred for claim in transcript.claims):
            raise UnsupportedClaimError(answer)
        elif _has_nothing_left(transcript, refuse):
            answer = self._refused(answer, "nothing_supported")
        else:
            yield from self._show(attempt, final=True)
        yield from self._end(answer)

    def _end(self, answer: CitedAnswer) -> Steps[None]:
        yield from replay(answer) if self._live and not self._shown else [DoneEvent(answer=answer)]

    def _result(self, attempt: _Attempt | None) -> CitedAnswer:
        answer = CitedAnswer(
            question=self._question,
            text="",
            sources=self._selection.sources,
            strategy=self._settings.strategy if self._attempts else None,
            verifier=", ".join(sorted(self._judged_by)) or self._settings.verifier_name,
            attempts=self._attempts,
            omitted=self._omitted,
            repairs=self._repairs,
            warnings=self._warnings,
            usage=self._usage,
        )
        if not attempt:
            return answer
        transcript = attempt.transcript
        return _with(
            answer,
            text=transcript.text,
            claims=transcript.claims,
            dropped=transcript.dropped,
            raw_output=attempt.raw,
            truncated=attempt.truncated,
        )

    def _refused(self, answer: CitedAnswer, reason: RefusalReason) -> CitedAnswer:
        message = self._settings.wording.message(reason, self._question, len(answer.sources))
        return _with(
            answer,
            text=message,
            claims=[Claim(text=message, start=0, end=len(message), status=Status.NOT_NEEDED)],
            dropped=[*answer.dropped, *(claim for claim in answer.claims if claim.status.failed)],
            refusal=Refusal(reason=reason, message=message),
        )


def _is_worth_retrying(attempt: _Attempt) -> bool:
    return bool(attempt.transcript.refuted) and not attempt.truncated and not attempt.transcript.declined


def _has_nothing_left(transcript: Transcript, refuse: bool) -> bool:
    """Every claim was dropped or, where an answer may be refused, surely failed."""
    claims = [claim for claim in transcript.claims if claim.status is not Status.NOT_NEEDED]
    return not claims if transcript.dropped else refuse and bool(claims) and claims == transcript.refuted


def _with(answer: CitedAnswer, **changes: Any) -> CitedAnswer:
    return answer.model_copy(update=changes)

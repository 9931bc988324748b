"""The steps of one request: select, write, check, try again, and refuse."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fullcite.drivers import Next, Open, Run, Steps
from fullcite.generation.prompt import Conversation
from fullcite.generation.request import Requester
from fullcite.grounding.grounder import Grounder
from fullcite.grounding.view import WHOLE
from fullcite.parsing.names import SourceNames
from fullcite.parsing.parser import AnswerParser, Draft, Parsed
from fullcite.parsing.structured import StructuredReader
from fullcite.pipeline.ahead import are_short, read_ahead
from fullcite.pipeline.attempt import Attempt
from fullcite.pipeline.checks import Checks, JudgeChecks, VerifierChecks
from fullcite.pipeline.fields import Unmarked, as_field, read_fields
from fullcite.pipeline.ledger import Ledger
from fullcite.pipeline.settings import Settings
from fullcite.rendering.marked import replay
from fullcite.rendering.transcript import Transcript
from fullcite.selection.selector import Selection
from fullcite.text.scanner import Segment
from fullcite.types.answer import CitedAnswer, Claim, Refusal, RefusalReason, Repair, Status
from fullcite.types.errors import ModelError, UnsupportedClaimError
from fullcite.types.events import DoneEvent
from fullcite.types.model import ChatModel, Request
from fullcite.verification.checker import Checker
from fullcite.verification.guards import RuleVerifier
from fullcite.verification.judge import room_for_sources
from fullcite.verification.local.verifier import LocalVerifier
from fullcite.verification.nli import NliVerifier


class Pipeline:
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
        self._question = question
        self._select = select
        self._live = False
        self._repair = True
        self._ledger = Ledger()
        self._attempts = 0
        self._repairs: list[Repair] = []

    def _prepare(self) -> None:
        self._selection = self._select()
        self._omitted = list(self._selection.omitted)
        self._ledger.warnings += self._selection.warnings
        self._grounder = Grounder(self._selection.citable, self._settings.reranker)

    # The jobs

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
        while not live and self._attempts < settings.max_attempts and attempt.is_worth_retrying:
            failed = [claim.text for claim in attempt.transcript.refuted]
            self._repairs.append(Repair(action="regenerated", detail=f"Not supported: {failed}."))
            request = yield Run(partial(requester.again, first, failed, self._attempts + 1))
            try:
                attempt = yield from self._generate(request)
            except Exception as error:
                if not best.transcript.passed:
                    raise  # The first attempt alone would pass the error off as a refusal.
                self._ledger.warn("The answer was not regenerated: the model", error)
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
        attempt = Attempt(self._begin)
        yield from attempt.finish(parsed, text, truncated)
        yield from self._conclude(attempt, refuse=refuse)

    def verify(self, claim: str) -> Steps[None]:
        yield Run(self._prepare)
        whole = Draft(Segment(0, len(claim), claim, "statement", "", len(claim)), [])
        attempt = Attempt(self._begin)
        yield from attempt.finish([claim, whole])
        yield from self._conclude(attempt, refuse=False)

    def answer_fields(self, conversation: Conversation) -> Steps[None]:
        """The model replies in JSON, which is no place for markers."""
        opening = yield Run(partial(self._first_request, Unmarked(**vars(conversation))))
        if opening is None:
            yield from self._end(self._refused(self._result(None), self._selection.refusal or "no_sources"))
            return
        assert self._model is not None
        call, self._attempts = self._ledger.new_call(), 1
        yield Open(self._model, opening[1])
        while chunk := (yield Next()):
            call.add(chunk)
        yield from self._check_fields(call.text, bool(call.cut_off))

    def cite_fields(self, text: str) -> Steps[None]:
        yield Run(self._prepare)
        yield from self._check_fields(text, truncated=False)

    def _check_fields(self, text: str, truncated: bool) -> Steps[None]:
        """Nothing is dropped or refused: the object stays as it is."""
        parts, paths = yield Run(partial(read_fields, text))
        attempt = Attempt(self._begin)
        yield from attempt.finish(parts, text, truncated)
        claims = list(map(as_field, attempt.transcript.claims, paths, strict=False))
        answer = _with(self._result(attempt), claims=claims)
        if self._settings.on_unsupported == "raise" and any(claim.barred for claim in claims):
            raise UnsupportedClaimError(answer)
        yield from self._end(answer)

    # Setting up an attempt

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

    def _generate(self, request: Request) -> Steps[Attempt]:
        model, settings = self._model, self._settings
        assert model is not None
        self._attempts += 1
        pointers = self._grounder.sentences if settings.strategy == "pointer" else None
        names = SourceNames(self._selection.sources, prompted=True, sentences=pointers)
        parser = AnswerParser(names, in_reasoning=settings.starts_in_reasoning)
        structure = StructuredReader(expected=pointers is not None)
        # Two wrappers may share one engine, so it is not enough to ask whether the judge is the writer.
        take_turns = self._judge and not (model.info.concurrent or self._judge.info.concurrent)
        verifier, ahead = settings.verifier, None
        reads_whole = self._live and self._repair and are_short(self._selection.citable)
        if reads_whole and isinstance(verifier, LocalVerifier):
            ahead = read_ahead(verifier, self._grounder, self._question or "")
        attempt = Attempt(self._begin, live=self._live, overlap=self._live and not take_turns, ahead=ahead)
        yield from attempt.write(model, request, self._ledger.new_call(), parser, structure)
        return attempt

    def _begin(self, claims_shown: int) -> tuple[Transcript, Checks]:
        settings, sources = self._settings, self._selection.citable
        transcript = Transcript(sources, drop=settings.on_unsupported == "drop", claims_shown=claims_shown)
        room = WHOLE if getattr(settings.verifier, "reads", False) else None
        checker = Checker(
            self._grounder,
            sources,
            self._question,
            repair=self._repair,
            semantic=settings.verifier is not None,
            room=room_for_sources(self._judge.info) if self._judge else room,
        )
        if self._judge:
            return transcript, JudgeChecks(checker, self._ledger, self._judge, stream=self._live)
        verifier = settings.verifier or RuleVerifier()
        assert verifier != "llm"
        singly = self._live and isinstance(verifier, LocalVerifier | NliVerifier)
        return transcript, VerifierChecks(checker, self._ledger, verifier, singly=singly)

    # The result

    def _conclude(self, attempt: Attempt, *, refuse: bool) -> Steps[None]:
        transcript, answer = attempt.transcript, self._result(attempt)
        if transcript.declined:
            own_words = Refusal(reason="model_declined", message=answer.text)
            answer = self._refused(answer, "model_declined") if refuse else _with(answer, refusal=own_words)
        elif self._settings.on_unsupported == "raise" and any(claim.barred for claim in transcript.claims):
            raise UnsupportedClaimError(answer)
        elif _has_nothing_left(transcript, refuse):
            answer = self._refused(answer, "nothing_supported")
        else:
            yield from attempt.show(final=True)
        yield from self._end(answer, shown=attempt.shown)

    def _end(self, answer: CitedAnswer, shown: bool = False) -> Steps[None]:
        yield from replay(answer) if self._live and not shown else [DoneEvent(answer=answer)]

    def _result(self, attempt: Attempt | None) -> CitedAnswer:
        answer = CitedAnswer(
            question=self._question,
            text="",
            sources=self._selection.sources,
            strategy=self._settings.strategy if self._attempts else None,
            verifier=", ".join(sorted(self._ledger.judged_by)) or self._settings.verifier_name,
            attempts=self._attempts,
            omitted=self._omitted,
            repairs=self._repairs,
            warnings=self._ledger.warnings,
            usage=self._ledger.usage,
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


def _has_nothing_left(transcript: Transcript, refuse: bool) -> bool:
    """Every claim was dropped or, where an answer may be refused, surely failed."""
    claims = [claim for claim in transcript.claims if claim.status is not Status.NOT_NEEDED]
    return not claims if transcript.dropped else refuse and bool(claims) and claims == transcript.refuted


def _with(answer: CitedAnswer, **changes: Any) -> CitedAnswer:
    return answer.model_copy(update=changes)

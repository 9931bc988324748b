"""Gets the verdicts on an attempt's sentences, in order and a batch at a time.

In a stream, a batch runs in the background while more sentences are added. Only one runs at a time.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from threading import Event

from fullcite.drivers import Next, Open, Run, Steps
from fullcite.parsing.parser import Draft
from fullcite.pipeline.ledger import Ledger
from fullcite.types.answer import Claim, Status
from fullcite.types.errors import ModelError
from fullcite.types.model import ChatModel, Request
from fullcite.types.verifier import Check, Verdict, Verifier
from fullcite.verification.checker import Checker
from fullcite.verification.guards import guarded
from fullcite.verification.judge import JudgeCall, judge_calls

_BURST = 0.02
"""Seconds that an idle judge waits, so that text which arrives all at once costs one call and not two."""


class Checks:
    def __init__(self, checker: Checker, ledger: Ledger) -> None:
        self._checker = checker
        self._ledger = ledger
        self.waiting: deque[Draft] = deque()
        self.complete = Event()
        """Set once no more sentences will be added."""

    def batch(self) -> Steps[list[Claim]]:
        """The next claims, at least one."""
        raise NotImplementedError

    def _take(self, most: int | None = None) -> list[Draft]:
        return [self.waiting.popleft() for _ in range(most or len(self.waiting))]

    def _failed(self, error: Exception) -> None:
        self._ledger.warn("Claims are unverified: the verifier", error)


class VerifierChecks(Checks):
    def __init__(self, checker: Checker, ledger: Ledger, verifier: Verifier, *, singly: bool) -> None:
        """`singly`: a batch would be no quicker than its claims one by one, and would hold back the first."""
        super().__init__(checker, ledger)
        self._verifier = verifier
        self._most = 1 if singly else None

    def batch(self) -> Steps[list[Claim]]:
        claims: list[Claim] = yield Run(partial(self._checker.check, self._take(self._most), self._verify))
        return claims

    def _verify(self, checks: Sequence[Check]) -> Sequence[Verdict]:
        try:
            given = zip(self._verifier.verify(checks), checks, strict=True)
            verdicts = [replace(verdict, status=Status(verdict.status)) for verdict, _ in given]
        except ModelError:
            raise  # A model that cannot be loaded would fail every request, so say so at once.
        except Exception as error:
            self._failed(error)
            return [guarded(check, Verdict(Status.UNVERIFIED)) for check in checks]
        self._ledger.judged_by |= {verdict.by for verdict in verdicts if verdict.by}
        if failure := next((verdict.error for verdict in verdicts if verdict.error), None):
            self._failed(failure)
        return verdicts


class JudgeChecks(Checks):
    """A batch is one call to a language model."""

    def __init__(self, checker: Checker, ledger: Ledger, judge: ChatModel, *, stream: bool) -> None:
        """`stream`: ask for each reply in parts, since a blocking call can be hung up only between them."""
        super().__init__(checker, ledger)
        self._judge = judge
        self._stream = stream
        self._planned: deque[tuple[int, Callable[[Sequence[Verdict]], list[Claim]]]] = deque()
        """For each sentence: how many verdicts it needs, and what takes them."""
        self._unasked: deque[Check] = deque()
        self._verdicts: deque[Verdict] = deque()
        self._was_idle = True
        self._is_down = False

    def batch(self) -> Steps[list[Claim]]:
        if self._was_idle and not self.complete.is_set():
            yield Run(partial(self.complete.wait, _BURST))
        yield Run(self._plan)
        # What needs no verdict, such as code, does not wait for those after it.
        while len(self._verdicts) < self._planned[0][0]:
            call = yield Run(lambda: next(judge_calls(self._unasked, self._judge.info)))
            self._verdicts += yield from self._ask(call)
            for _ in call.checks:
                self._unasked.popleft()
        claims: list[Claim] = yield Run(self._settle)
        self._was_idle = not (self.waiting or self._planned)
        return claims

    def _plan(self) -> None:
        for draft in self._take():
            checks, settle = self._checker.plan([draft])
            self._planned.append((len(checks), settle))
            self._unasked += checks

    def _settle(self) -> list[Claim]:
        claims = []
        while self._planned and self._planned[0][0] <= len(self._verdicts):
            count, settle = self._planned.popleft()
            claims += settle([self._verdicts.popleft() for _ in range(count)])
        return claims

    def _ask(self, call: JudgeCall) -> Steps[list[Verdict]]:
        reply = None if self._is_down else (yield from self._reply(call.request))
        verdicts: list[Verdict] = yield Run(partial(call.read, reply or ""))
        if reply is not None and any(one.status is Status.UNVERIFIED and one.sure for one in verdicts):
            self._ledger.note(
                "Claims are unverified: the model gave no readable verdict on them. "
                'Use a stronger model, or verifier="nli".'
            )
        return verdicts

    def _reply(self, request: Request) -> Steps[str | None]:
        call = self._ledger.new_call()
        try:
            yield Open(self._judge, replace(request, stream=self._stream))
            while chunk := (yield Next()):
                call.add(chunk)
        except Exception as error:
            if self._stream and not call.chunks and _may_not_stream(error):
                self._stream = False
                return (yield from self._reply(request))
            self._is_down = True  # Each further call would wait as long.
            self._failed(error)
            return None
        return call.text


def _may_not_stream(error: Exception) -> bool:
    """Some classes cannot stream, and some servers will not under a schema."""
    return isinstance(error, NotImplementedError) or getattr(error, "status_code", None) == 400

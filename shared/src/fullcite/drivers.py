"""Runs the pipeline's steps, blocking or async. All of a request's I/O and threads are here."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import aclosing, closing
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, TypeVar

from fullcite.generation.servers.hangup import Connection
from fullcite.types.answer import CitedAnswer
from fullcite.types.events import DoneEvent, Event
from fullcite.types.model import ChatModel, Chunk, Request


@dataclass(frozen=True, slots=True)
class Run:
    """Do blocking work, and send back its result."""

    work: Callable[[], Any]


@dataclass(frozen=True, slots=True)
class Start:
    """Begin other steps in the background, one job at a time. They may call a model of their own."""

    job: Steps[Any]


@dataclass(frozen=True, slots=True)
class Open:
    """Call a model."""

    model: ChatModel
    request: Request


class Next:
    """Send back the job's result or the model's next `Chunk` (None at its end), whichever is first."""


class Join:
    """Send back the job's result."""


Step = Run | Start | Open | Next | Join
T = TypeVar("T")
Steps = Generator[Step | Event, Any, T]


def drive(steps: Steps[None], runner: _Blocking | None = None) -> Generator[Event]:
    with closing(steps), closing(runner or _Blocking()) as runner:
        step = next(steps, None)
        while step and not isinstance(step, DoneEvent):
            if isinstance(step, Step):
                try:
                    result = runner.do(step)
                except Exception as error:
                    step = _resume(steps.throw, error)
                else:
                    step = _resume(steps.send, result)
            else:
                yield step
                step = next(steps, None)
    if isinstance(step, DoneEvent):
        yield step


async def adrive(steps: Steps[None]) -> AsyncGenerator[Event]:
    with closing(steps):
        async with aclosing(_Async()) as runner:
            step = next(steps, None)
            while step and not isinstance(step, DoneEvent):
                if isinstance(step, Step):
                    try:
                        result = await runner.do(step)
                    except Exception as error:
                        step = _resume(steps.throw, error)
                    else:
                        step = _resume(steps.send, result)
                else:
                    yield step
                    step = next(steps, None)
    if isinstance(step, DoneEvent):
        yield step


def finish(steps: Steps[None]) -> CitedAnswer:
    *_, done = drive(steps)
    assert isinstance(done, DoneEvent)
    return done.answer


async def afinish(steps: Steps[None]) -> CitedAnswer:
    *_, done = [event async for event in adrive(steps)]
    assert isinstance(done, DoneEvent)
    return done.answer


def _resume(method: Callable[[Any], Step | Event], value: object) -> Step | Event | None:
    try:
        return method(value)
    except StopIteration:
        return None


class _Job:
    """Steps that show nothing, and give a result."""

    def __init__(self, steps: Steps[Any]) -> None:
        self._steps = steps
        self._result: Any = None

    def run(self, runner: _Blocking) -> Any:
        list(drive(self._keeping_result(), runner))
        return self._result

    async def arun(self) -> Any:
        await anext(adrive(self._keeping_result()), None)
        return self._result

    def _keeping_result(self) -> Steps[None]:
        self._result = yield from self._steps


class _Blocking:
    """Reads the model in the caller's thread, except while a job runs and either may finish first."""

    def __init__(self) -> None:
        self._chunks: Iterator[Chunk] = iter(())
        self._connection = Connection()
        self._context = self._connection.context
        self._threads = ThreadPoolExecutor(2, "fullcite")
        self._job: Future[Any] | None = None
        self._job_runner: _Blocking | None = None
        self._read: Future[Chunk | None] | None = None

    def do(self, step: Step) -> Any:
        if self._connection.is_cut:
            raise asyncio.CancelledError  # No `Exception`, so that the steps do not take it for a failure.
        if isinstance(step, Run):
            return step.work()
        if isinstance(step, Start):
            self._job_runner = _Blocking()
            self._job = self._threads.submit(copy_context().run, _Job(step.job).run, self._job_runner)
            return None
        if isinstance(step, Open):
            self._chunks = iter(self._context.run(step.model.generate, step.request))
            return None
        if self._job and isinstance(step, Next) and not self._job.done():
            self._read = self._read or self._threads.submit(self._next_chunk)
            wait([self._job, self._read], return_when=FIRST_COMPLETED)
        if self._job and (isinstance(step, Join) or self._job.done()):
            job, self._job = self._job, None
            return job.result()
        read, self._read = self._read, None
        return read.result() if read else self._next_chunk()

    def _next_chunk(self) -> Chunk | None:
        try:
            return self._context.run(lambda: next(self._chunks, None))
        except Exception:
            if self._connection.is_cut:
                raise asyncio.CancelledError from None
            raise

    def close(self) -> None:
        def hang_up(_: object = None) -> None:
            if close := getattr(self._chunks, "close", None):
                self._context.run(close)

        if self._job_runner:
            self._job_runner._connection.cut()  # Its own thread closes it, at its next step.
        if self._read:
            self._connection.cut()
            # A generator cannot be closed while another thread is in it.
            self._read.add_done_callback(hang_up)
        else:
            hang_up()
        self._threads.shutdown(wait=False)


class _Async:
    def __init__(self) -> None:
        self._chunks: AsyncIterator[Chunk] | None = None
        self._job: asyncio.Task[Any] | None = None
        self._read: asyncio.Task[Chunk | None] | None = None

    async def do(self, step: Step) -> Any:
        if isinstance(step, Run):
            return await asyncio.to_thread(step.work)
        if isinstance(step, Start):
            self._job = asyncio.create_task(_Job(step.job).arun())
            return None
        if isinstance(step, Open):
            self._chunks = aiter(step.model.agenerate(step.request))
            return None
        if self._job and isinstance(step, Next) and not self._job.done():
            self._read = self._read or asyncio.create_task(self._next_chunk())
            await asyncio.wait([self._job, self._read], return_when=asyncio.FIRST_COMPLETED)
        if self._job and (isinstance(step, Join) or self._job.done()):
            job, self._job = self._job, None
            return await job
        read, self._read = self._read, None
        return await (read or self._next_chunk())

    async def _next_chunk(self) -> Chunk | None:
        assert self._chunks is not None
        return await anext(self._chunks, None)

    async def aclose(self) -> None:
        tasks = [task for task in (self._job, self._read) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if aclose := getattr(self._chunks, "aclose", None):
            await aclose()

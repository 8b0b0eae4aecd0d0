"""The one thread that does a knowledge base's work. Writes that wait together commit together."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from contexts.engine import Engine
from contexts.errors import KoiniiError
from koinii.server.limits import Limits
from koinii.server.shared_commits import SharedCommits, lost
from koinii.server.watchdog import Overdue, Watchdog

_Result = TypeVar("_Result")
_MOST_SHARING = 64
_SHARING_SECONDS = 0.02
"""No more writes join a commit after this long, so that the first is not kept waiting."""
# PostgreSQL reports a failed statement at a later one, which may be another write's.
_OF_UNKNOWN_ORIGIN = ("storage", "transaction-lost")


class _Job:
    __slots__ = ("error", "future", "result", "work")

    def __init__(self, work: Callable[[], Any]) -> None:
        self.work = work
        self.future: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self.result: Any = None
        self.error: Exception | None = None


class _Spoiled(Exception):
    """The latest write has left the shared transaction unfit to commit."""


class Worker:
    def __init__(self, engine: Engine, limits: Limits) -> None:
        self._journal, self._limits = engine.journal, limits
        self._store = SharedCommits.of(engine.journal)
        self._watchdog = Watchdog(engine.store, limits.query_seconds)
        self._reads: deque[_Job] = deque()
        self._writes: deque[_Job] = deque()
        self._wake = threading.Event()
        self._closed = False
        self._alone = 0
        """How many of the next writes get a commit each."""
        self.writes = self.flushes = 0
        self._thread = threading.Thread(target=self._work, name="koinii-worker", daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> int:
        return len(self._reads) + len(self._writes)

    def submit(self, work: Callable[[], _Result], *, writes: bool) -> "asyncio.Future[_Result]":
        """A write's result comes once it is durable. Its `work` may be undone and run again."""
        if self._closed:
            raise KoiniiError("unavailable", "The server is stopping; try again.")
        if self.waiting >= self._limits.waiting:
            raise KoiniiError("busy", "Too many requests are waiting; try again shortly.")
        job = _Job(work)
        (self._writes if writes else self._reads).append(job)
        if not self._wake.is_set():
            self._wake.set()
        return job.future

    def close(self) -> None:
        self._closed = True
        self._wake.set()
        self._thread.join()
        self._watchdog.close()

    def _work(self) -> None:
        while self.waiting or not self._closed:
            if not self.waiting:
                self._wake.wait()
            self._wake.clear()
            if self._writes:
                self._write()
            # Reads take turns with writes, so that neither starves the other.
            until = time.monotonic() + _SHARING_SECONDS
            while self._reads and time.monotonic() < until:
                job = self._reads.popleft()
                with self._store.lock:
                    self._attempt(job)
                _answer([job])

    def _attempt(self, job: _Job) -> bool:
        """Run a job, and say whether it ended in good order: with a result or a refusal."""
        job.error = None
        try:
            job.result = self._watchdog.run(job.work)
        except KoiniiError as error:
            job.error = error
        except Overdue:
            self._tidy_up()
            job.error = overdue(self._limits)
            return False
        except Exception as error:
            job.error = error
            return False
        return True

    def _tidy_up(self) -> None:
        """Work that was stopped may have left a cache half filled, or a block unclosed."""
        self._watchdog.stand_down()
        journal = self._journal
        with suppress(KoiniiError):
            while journal.reading.depth:
                journal.reading.__exit__()
            while journal.depth:
                journal.__exit__(Overdue, None, None)
        journal.cache.clear()

    def _write(self) -> None:
        jobs = [self._writes.popleft()]
        try:
            with self._store.together():
                self._run_waiting_writes(jobs)
            self.writes, self.flushes = self.writes + len(jobs), self.flushes + 1
            if self._store.scrub_due:
                self._scrub(jobs[-1])
        except _Spoiled:
            if self._try_each_alone(jobs, jobs[-1].error):
                return
            # The others were undone through no fault of theirs, and go again.
            self._writes.extendleft(reversed(jobs[:-1]))
            jobs = jobs[-1:]
        except Exception as error:
            if self._try_each_alone(jobs, error):
                return
            for job in jobs:
                job.error = error
        self._alone = max(0, self._alone - 1)
        _answer(jobs)

    def _try_each_alone(self, jobs: list[_Job], error: Exception | None) -> bool:
        """Queue undone writes again, if that is the way to find which one is at fault."""
        unknown = isinstance(error, KoiniiError) and error.code in _OF_UNKNOWN_ORIGIN
        if unknown and len(jobs) > 1 and self._store.reports_late:
            self._writes.extendleft(reversed(jobs))
            self._alone = len(jobs)
            return True
        return False

    def _run_waiting_writes(self, jobs: list[_Job]) -> None:
        until = time.monotonic() + _SHARING_SECONDS
        while True:
            job = jobs[-1]
            if not self._attempt(job) or self._store.lost:
                job.error = job.error or lost()
                raise _Spoiled
            full = len(jobs) == _MOST_SHARING or time.monotonic() > until
            if full or self._alone or self._store.scrub_due or not self._writes:
                return
            jobs.append(self._writes.popleft())

    def _scrub(self, purge: _Job) -> None:
        try:
            with self._store.lock:
                self._store.scrub()
        except KoiniiError as error:
            purge.error = error


def overdue(limits: Limits) -> KoiniiError:
    return KoiniiError(
        "timeout",
        f"This took over {limits.query_seconds:g} s and was stopped, changing nothing; ask for "
        "less, or serve with a higher --query-seconds.",
    )


def _answer(jobs: list[_Job]) -> None:
    for loop in {job.future.get_loop() for job in jobs}:
        # A loop that has closed has no one left to answer.
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(_settle, [j for j in jobs if j.future.get_loop() is loop])


def _settle(jobs: list[_Job]) -> None:
    for job in jobs:
        if job.future.cancelled():
            continue
        if job.error is None:
            job.future.set_result(job.result)
        else:
            job.future.set_exception(job.error)

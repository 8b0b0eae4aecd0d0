"""Waking the streams that wait for a commit, with one look at the store for all of them."""

import asyncio
from contextlib import suppress

from contexts.errors import KoiniiError
from koinii.knowledge_base import KnowledgeBase
from koinii.server.worker import Worker

_PAUSE = 0.005
"""Between wakings, so that many streams on a busy store read it in pages."""


class News:
    def __init__(self, kb: KnowledgeBase, worker: Worker) -> None:
        self._kb, self._worker = kb, worker
        self._waiting: dict[asyncio.Future[None], int] = {}
        self._watcher: asyncio.Task[None] | None = None
        self._nudge = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._patience = 0.0
        self.closed = False

    async def after(self, commit: int, seconds: float) -> None:
        """Wait for a commit later than this one, by any process, for at most so long."""
        if self.closed:
            return
        if self._loop is None:
            self._loop = asyncio.get_running_loop()
            self._kb.engine.journal.after_commit.append(self._committed)
            self._patience = self._kb.engine.store.watch(self._committed)
        waiter = self._loop.create_future()
        self._waiting[waiter] = commit
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        self._nudge.set()
        try:
            await asyncio.wait([waiter], timeout=seconds)
        finally:
            del self._waiting[waiter]

    def _committed(self) -> None:
        if self._loop is not None and self._watcher is not None and not self._nudge.is_set():
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._nudge.set)

    async def _watch(self) -> None:
        while self._waiting and not self.closed:
            self._nudge.clear()
            # While the database is away, there is no news.
            with suppress(KoiniiError):
                head = await self._worker.submit(lambda: self._kb.head, writes=False)
                for waiter, seen in self._waiting.items():
                    if seen < head and not waiter.done():
                        waiter.set_result(None)
            await asyncio.sleep(_PAUSE)
            with suppress(TimeoutError):
                async with asyncio.timeout(self._patience):
                    await self._nudge.wait()

    def close(self) -> None:
        """End every wait, now and from now on."""
        if self.closed:
            return
        self.closed = True
        for waiter in self._waiting:
            if not waiter.done():
                waiter.set_result(None)
        if self._loop is not None:
            self._kb.engine.store.unwatch(self._committed)
            self._kb.engine.journal.after_commit.remove(self._committed)

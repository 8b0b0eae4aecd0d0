"""Reading the change feed, and waiting on it."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Self

from contexts.engine import Engine
from contexts.errors import KoiniiError
from contexts.feed import Change, Cursor, changes_after, cursor_from, place_of
from contexts.instants import When
from contexts.names import RECORDS_PREFIX
from koinii.conversation.pages import Page, check_limit

_BATCH = 1000
_log = logging.getLogger("koinii")


def read_changes(
    engine: Engine, since: Cursor | When, context: str | None, limit: int | None
) -> Page[Change]:
    check_limit(limit)
    page: Page[Change] = Page()
    size = _BATCH if limit is None else min(_BATCH, max(limit + 1, 64))
    with engine.reading:
        since = cursor_from(engine.journal, since)
        page.cursor = head = engine.journal.head
        seen = None if context is None else engine.present.theory.lattice.seen_by(context)
        while batch := changes_after(engine.journal, since, size, head):
            permitted = {s.handle for s in engine.rows.permitted([c.sentex for c in batch])}
            for change in batch:
                where = change.sentex.context
                in_sight = (seen is None or where in seen) and not where.startswith(RECORDS_PREFIX)
                if in_sight and change.sentex.handle in permitted:
                    if len(page) == limit:
                        page.cursor, page.truncated = page[-1].cursor, True
                        return page
                    page.append(change)
            since = batch[-1].cursor
    return page


class Subscription:
    """Changes as they are committed, by any process. Iterate over it, or call `poll`.

    It reads the feed at its own pace, so a slow subscriber misses nothing and holds up no one.
    """

    def __init__(
        self,
        engine: Engine,
        since: Cursor | None,
        context: str | None,
        callback: Callable[[Change], object] | None,
    ) -> None:
        self._engine = engine
        self._context = context
        self._closed = False
        self._unread: list[Change] = []
        self._news = threading.Event()
        with engine.reading:
            self.cursor: Cursor = engine.journal.head if since is None else since
            """Just past the last change delivered. A later subscription can resume from it."""
            place_of(self.cursor, engine.journal.head)
            engine.journal.after_commit.append(self._news.set)
        self._patience = engine.store.watch(self._news.set)
        self._thread = None
        if callback is not None:
            self._thread = threading.Thread(target=self._deliver, args=(callback,), daemon=True)
            self._thread.start()

    def poll(self, timeout: float | None = 0, limit: int = _BATCH) -> list[Change]:
        """The next changes, waiting up to `timeout` seconds for the first; None waits on."""
        if self._unread:
            changes, self._unread = self._unread[::-1][:limit], self._unread[:-limit]
            self.cursor = changes[-1].cursor
            return changes
        deadline = None if timeout is None else time.monotonic() + timeout
        while not self._closed:
            self._news.clear()
            try:
                page = read_changes(self._engine, self.cursor, self._context, limit)
            except KoiniiError as error:
                if error.code != "closed":
                    raise
                self._closed = True
                break
            self.cursor = page.cursor
            left = self._patience if deadline is None else deadline - time.monotonic()
            if page or left <= 0:
                return list(page)
            self._news.wait(min(left, self._patience))
        return []

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Change:
        if not self._unread:
            before = self.cursor
            self._unread = self.poll(None)[::-1]
            self.cursor = before
        if self._closed or not self._unread:
            raise StopIteration
        change = self._unread.pop()
        self.cursor = change.cursor
        return change

    def _deliver(self, callback: Callable[[Change], object]) -> None:
        for change in self:
            try:
                callback(change)
            except Exception:
                _log.exception("A subscriber failed on change %s.", change.cursor)

    def close(self) -> None:
        self._closed = True
        self._news.set()
        self._engine.store.unwatch(self._news.set)
        with self._engine.store.lock:
            hooks = self._engine.journal.after_commit
            hooks[:] = [hook for hook in hooks if hook != self._news.set]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

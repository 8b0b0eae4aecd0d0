"""The change feed of a server. It resumes from its cursor, so a restart there loses nothing."""

import asyncio
import inspect
import json
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Self

from contexts.errors import KoiniiError
from contexts.feed import Change, Cursor
from koinii.operations.fields import commit_or_time
from koinii.operations.results.result import Json
from koinii.operations.results.sentexes import read_change
from koinii.remote.calls import refuse_in_transaction
from koinii.remote.link import Link
from koinii.remote.plans import Mode, Plan, Remote, planned

_LONGEST_WAIT = 1.0
"""For one request, and so for `close` to end a wait."""
_PASSING = ("busy", "unavailable", "rate-limited")
_log = logging.getLogger("koinii")


class RemoteSubscription(Remote[Mode]):
    """As `Subscription`: iterate over it, with `for` or `async for`, or call `poll`."""

    def __init__(self, link: Link, context: Any, decode: Callable[[Json], Any]) -> None:
        self._link, self._context, self._decode = link, context, decode
        self._unread: deque[Json] = deque()
        self._read_to: str | None = None
        self._closed = False
        self.cursor: Cursor = 0
        """Just past the last change delivered. A later subscription can resume from it."""

    def _fetch(self, wait: float) -> Plan[None]:
        asked = {"since": self._read_to, "context": self._context, "wait": f"{wait:.3f}"}
        query = {name: str(value) for name, value in asked.items() if value is not None}
        response = yield from self._link.request("/events", query=query)
        for event in response.content.decode().split("\n\n")[:-1]:
            lines = dict(line.split(": ", 1) for line in event.split("\n"))
            data = json.loads(lines["data"])
            if lines["event"] == "change":
                self._unread.append(data)
            elif lines["event"] == "error" and data["error"]["code"] not in _PASSING:
                raise KoiniiError(**data["error"])
            self._read_to = lines.get("id", self._read_to)

    def _take(self, timeout: float | None, limit: int) -> Plan[list[Any]]:
        refuse_in_transaction(self._link, "a subscription")
        deadline = None if timeout is None else time.monotonic() + timeout
        while not (self._unread or self._ended):
            left = _LONGEST_WAIT if deadline is None else deadline - time.monotonic()
            try:
                yield from self._fetch(max(0, min(left, _LONGEST_WAIT)))
            except KoiniiError:
                if not self._ended:
                    raise
            if deadline is not None and time.monotonic() >= deadline:
                break
        if self._ended:
            return []
        items = [self._unread.popleft() for _ in range(min(limit, len(self._unread)))]
        self.cursor = items[-1]["cursor"] if self._unread and items else self._position
        return list(map(self._decode, items))

    @property
    def _position(self) -> Cursor:
        return commit_or_time(self._read_to) or 0

    @property
    def _ended(self) -> bool:
        return self._closed or self._link.closed

    @planned
    def poll(self, timeout: float | None = 0, limit: int = 1000) -> Plan[list[Change]]:
        """The next changes, waiting up to `timeout` seconds for the first; None waits on."""
        return self._take(timeout, limit)

    def __iter__(self) -> Self:
        if self._link.asynchronous:
            raise KoiniiError("bad-input", "This knowledge base needs `async for` here.")
        return self

    def __next__(self) -> Change:
        changes: list[Change] = self._link.carry_out(self._take(None, 1))
        return next(iter(changes))

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Change:
        changes: list[Change] = await self._link.carry_out(self._take(None, 1))
        if not changes:
            raise StopAsyncIteration
        return changes[0]

    def _next_for_callback(self) -> Plan[list[Any]]:
        """No one is there to catch a failure, so it waits for a server that is away."""
        try:
            return (yield from self._take(None, 1))
        except KoiniiError as error:
            _log.warning("A subscription to %s failed: %s", self._link.url, error)
            if error.code not in _PASSING:
                self.close()
            yield _LONGEST_WAIT
            return []

    def _deliver(self, callback: Callable[[Change], object]) -> None:
        while not self._ended:
            for change in self._link.carry_out(self._next_for_callback()):
                try:
                    callback(change)
                except Exception:
                    _log.exception("A subscriber failed on change %s.", change.cursor)

    async def _deliver_awaiting(self, callback: Callable[[Change], object]) -> None:
        while not self._ended:
            for change in await self._link.carry_out(self._next_for_callback()):
                try:
                    if inspect.isawaitable(outcome := callback(change)):
                        await outcome
                except Exception:
                    _log.exception("A subscriber failed on change %s.", change.cursor)

    def start(
        self, since: Cursor | None, callback: Callable[[Change], object] | None
    ) -> Plan[Self]:
        refuse_in_transaction(self._link, "a subscription")
        self._read_to = None if since is None else str(since)
        yield from self._fetch(0)
        self.cursor = self._position if since is None else since
        if since is None and self._unread:
            # Committed in the instant between fixing the start and the first read.
            self.cursor = self._unread[0]["commit"] - 1
        if callback is not None and self._link.asynchronous:
            self._task = asyncio.create_task(self._deliver_awaiting(callback))
        elif callback is not None:
            threading.Thread(target=self._deliver, args=(callback,), daemon=True).start()
        return self

    def close(self) -> None:
        self._closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def subscribe(
    link: Link,
    callback: Callable[[Change], object] | None,
    since: Cursor | None,
    context: Any,
    decode: Callable[[Json], Any] = read_change,
) -> Plan[Any]:
    return RemoteSubscription[Any](link, context, decode).start(since, callback)

"""A served knowledge base, and one token's use of it."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from datetime import UTC, datetime
from typing import Any, TypeVar

from koinii import tokens
from koinii.knowledge_base import KnowledgeBase
from koinii.operations import Caller
from koinii.server.limits import Limits
from koinii.server.news import News
from koinii.server.replies import Replies
from koinii.server.worker import Worker

_Result = TypeVar("_Result")
SESSION = "koinii.session"
"""The key under which the gate puts a request's Session in its ASGI scope."""


class Space:
    def __init__(self, name: str, kb: KnowledgeBase, limits: Limits, guest: str | None) -> None:
        self.name, self.kb, self.limits = name, kb, limits
        self._guest = guest and tokens.digest(guest)
        self.worker = Worker(kb.engine, limits)
        self.replies = Replies(kb.engine.journal)
        self.news = News(kb, self.worker)

    def find(self, secret: str) -> tokens.Token:
        if tokens.digest(secret) == self._guest:
            return tokens.Token("guest", None, None, None, True, datetime.now(UTC), None, None)
        return tokens.find(self.kb, secret)

    def close(self) -> None:
        """The knowledge base stays open."""
        self.news.close()
        self.worker.close()


class Allowance:
    """So many a second, of which one second's worth may come at once."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._left = self._most = max(rate, 1)
        self._then = time.monotonic()

    def available(self) -> bool:
        now = time.monotonic()
        self._left = min(self._most, self._left + (now - self._then) * self._rate)
        self._then = now
        return self._left >= 1

    def spend(self) -> None:
        self._left -= 1


class Session:
    """Its token is checked again under the store's lock before each piece of work."""

    token: tokens.Token
    caller: Caller

    def __init__(self, space: Space, secret: str) -> None:
        self.space = space
        self.secret = secret
        self.allowance = Allowance(space.limits.rate)
        self.streams = 0
        self._checked_at: object = None

    def read(
        self, work: Callable[[Caller], _Result], *, in_snapshot: bool = False
    ) -> "asyncio.Future[_Result]":
        """Run `work` on the worker's thread, within the time limit."""

        def checked_work() -> _Result:
            with self.space.kb.engine.reading if in_snapshot else nullcontext():
                return work(self._current())

        return self.space.worker.submit(checked_work, writes=False)

    def write(self, work: Callable[[Caller], _Result]) -> "asyncio.Future[_Result]":
        """As `read`, sharing a flush. `work` may be undone and run again."""
        return self.space.worker.submit(lambda: work(self._current()), writes=True)

    async def check(self) -> None:
        """Refuse a token that has been revoked or has expired."""
        await self.read(lambda _: None)

    def _current(self) -> Caller:
        kb = self.space.kb
        with kb.engine.reading:
            # Any change to tokens or grants, by any process, changes this. So does a rollback
            # that drops the cache, whose marker is then new.
            journal = kb.engine.journal
            state = (journal.cache_state, journal.cache.setdefault(Session, object()))
            if state != self._checked_at:
                self.token = self.space.find(self.secret)
                self.caller = tokens.caller_for(kb, self.token)
                self.caller.space = self.space.name
                self._checked_at = state
            elif self.token.expires_at is not None:
                tokens.check(kb, self.token)
        return self.caller


def session_of(scope: Mapping[str, Any]) -> Session:
    """The session of a request that has passed the gate. A Starlette Request will do."""
    session: Session = scope[SESSION]
    return session

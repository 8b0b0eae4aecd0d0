"""The change feed as server-sent events. Each stream reads the store at its own pace."""

import re
from collections.abc import AsyncGenerator
from datetime import UTC, datetime
from functools import partial
from time import monotonic

from starlette.requests import Request
from starlette.responses import Response

from contexts.errors import KoiniiError
from contexts.feed import place_of
from koinii.operations import OPERATIONS, Caller
from koinii.operations.results.result import Json
from koinii.server.answers import described, to_json
from koinii.server.bodies import parameters_of
from koinii.server.sessions import Session, session_of
from koinii.server.streams import Stream

_PAGE = 200
HEARTBEAT_SECONDS = 15.0
LONGEST_WAIT = 300
_SECONDS = re.compile(r"[0-9]+(\.[0-9]+)?")


async def stream(request: Request) -> Response:
    given = parameters_of(request, ("since", "context", "wait"))
    since = request.headers.get("last-event-id") or given.get("since")
    wait = given.get("wait")
    if wait is not None and not (_SECONDS.fullmatch(wait) and float(wait) <= LONGEST_WAIT):
        raise KoiniiError("bad-input", f"wait is from 0 to {LONGEST_WAIT} seconds.")
    parts = _counted(request, since, given.get("context"), None if wait is None else float(wait))
    return Stream(parts, {"Content-Type": "text/event-stream; charset=utf-8"})


async def _counted(
    request: Request, since: str | None, context: str | None, wait: float | None
) -> AsyncGenerator[bytes, None]:
    session, metrics = session_of(request), request.app.state.metrics
    most = session.space.limits.streams
    if session.streams >= most:
        raise KoiniiError("rate-limited", f"A token may have {most} streams open; close one.")
    session.streams, metrics.streams = session.streams + 1, metrics.streams + 1
    try:
        cursor = await session.read(partial(_start, since, context))
        yield _event("position", cursor, {"cursor": cursor})
        try:
            async for part in _changes(session, cursor, context, wait):
                yield part
        except KoiniiError as error:
            yield b"event: error\ndata: %b\n\n" % to_json(described(error))
    finally:
        session.streams, metrics.streams = session.streams - 1, metrics.streams - 1


def _start(since: str | None, context: str | None, caller: Caller) -> str:
    head = caller.kb.head
    _page(str(head), context, caller)
    place_of(head if since is None else since, head)
    return str(head) if since is None else since


def _page(cursor: str, context: str | None, caller: Caller) -> Json:
    fields = {"cursor": cursor, "context": context, "limit": _PAGE}
    return OPERATIONS["changes"].run(caller, fields)


async def _changes(
    session: Session, cursor: str, context: str | None, wait: float | None
) -> AsyncGenerator[bytes, None]:
    """With `wait`, it ends after its first changes, or after so long without any."""
    news, quiet = session.space.news, HEARTBEAT_SECONDS if wait is None else wait
    due = monotonic() + quiet
    while not news.closed:
        # This checks the token too, and a revocation is a commit, so it ends the stream at once.
        page = await session.read(partial(_page, cursor, context))
        cursor = page["cursor"]
        if page["items"] or monotonic() >= due:
            events = [_event("change", item["cursor"], item) for item in page["items"]]
            if wait is not None or not events:
                events.append(_event("position", cursor, {"cursor": cursor}))
            yield b"".join(events)
            if wait is not None:
                return
            due = monotonic() + quiet
        if not page["truncated"]:
            left = due - monotonic()
            if expiry := session.token.expires_at:
                left = min(left, max(0.05, (expiry - datetime.now(UTC)).total_seconds()))
            await news.after(int(cursor), left)


def _event(kind: str, cursor: str, data: Json) -> bytes:
    return b"id: %b\nevent: %b\ndata: %b\n\n" % (cursor.encode(), kind.encode(), to_json(data))

"""Sending an answer in parts."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from contexts.errors import KoiniiError

_PATIENCE = 120.0
"""Seconds after which a reader who takes nothing is dropped."""


class Stream(Response):
    """It starts with its first part, so a refusal before that still gets its status. After it,
    a failure breaks the connection, so that a part is never taken for the whole."""

    def __init__(self, parts: AsyncGenerator[bytes, None], headers: dict[str, str]) -> None:
        self._parts = parts
        self.init_headers({"Cache-Control": "no-store", "X-Accel-Buffering": "no", **headers})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        sending = asyncio.create_task(self._send(send, whole=scope["method"] != "HEAD"))
        leaving = asyncio.create_task(_departure(receive))
        try:
            await asyncio.wait([sending, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            sending.cancel()
        with suppress(asyncio.CancelledError):
            await sending

    async def _send(self, send: Send, *, whole: bool) -> None:
        async with aclosing(self._parts) as parts:
            part: bytes | None = await anext(parts, b"")
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            with suppress(KoiniiError, TimeoutError):
                while whole and part is not None:
                    async with asyncio.timeout(_PATIENCE):
                        await send({"type": "http.response.body", "body": part, "more_body": True})
                    part = await anext(parts, None)
                await send({"type": "http.response.body", "body": b""})


async def _departure(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


@asynccontextmanager
async def long_job(request: Request) -> AsyncIterator[None]:
    """One of the few places for exports and SPARQL queries."""
    places: asyncio.Semaphore = request.app.state.long_jobs
    if places.locked():
        raise KoiniiError("busy", "Too many exports and SPARQL queries are running; try again.")
    async with places:
        yield

"""RDF and CSV, written a page at a time as the reader takes them."""

import asyncio
import io
import threading
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from typing import Any, BinaryIO

from starlette.requests import Request
from starlette.responses import Response

from contexts.access.permissions import EVERYWHERE
from contexts.errors import KoiniiError
from koinii.formats.exporting import export
from koinii.operations.fields import commit_or_time
from koinii.server.bodies import parameters_of
from koinii.server.sessions import Session, session_of
from koinii.server.streams import Stream, long_job

MEDIA_TYPES = {
    "nquads": "application/n-quads",
    "trig": "application/trig",
    "jsonld": "application/ld+json",
    "turtle": "text/turtle; charset=utf-8",
    "csv": "text/csv; charset=utf-8",
}
_PART_BYTES = 2**17


async def stream(request: Request) -> Response:
    given = parameters_of(request, ("format", "context", "as_of"))
    if given.get("format") not in MEDIA_TYPES:
        raise KoiniiError("bad-format", f"Give format: one of {', '.join(MEDIA_TYPES)}.")
    return Stream(_parts(request, given), {"Content-Type": MEDIA_TYPES[given["format"]]})


async def scope_of(session: Session, context: str | None) -> str | None:
    """The context to read from: by default the token's channel."""
    if context is None and session.token.channel != EVERYWHERE:
        context = session.token.channel
    return await session.read(lambda caller: caller.scope(context))


async def _parts(request: Request, given: dict[str, str]) -> AsyncGenerator[bytes, None]:
    session, as_of = session_of(request), commit_or_time(given.get("as_of"))
    context = await scope_of(session, given.get("context"))
    kb, pipe = session.caller.kb, _Pipe()

    def write(output: BinaryIO) -> None:
        export(kb, output, given["format"], context=context, as_of=as_of)

    async with long_job(request):
        threading.Thread(target=pipe.fill, args=(write,), daemon=True).start()
        try:
            while (part := await pipe.take()) is not None:
                await session.check()
                yield part
        finally:
            pipe.abandon()


class _Pipe(io.RawIOBase):
    """From a thread that writes, to the event loop. The writer waits while two parts are unread."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._parts: asyncio.Queue[bytes | Exception | None] = asyncio.Queue()
        self._room = threading.Semaphore(2)
        self._abandoned = False

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if self._abandoned or (self._room.acquire() and self._abandoned):
            raise BrokenPipeError
        self._put(bytes(data))
        return len(data)

    def fill(self, write: Callable[[BinaryIO], None]) -> None:
        output = io.BufferedWriter(self, _PART_BYTES)
        try:
            write(output)
            output.flush()
            self._put(None)
        except Exception as error:
            self._put(error)
        finally:
            # Closed from below, so that the buffer is not flushed again after a failure.
            self.close()

    def _put(self, part: bytes | Exception | None) -> None:
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._parts.put_nowait, part)

    async def take(self) -> bytes | None:
        part = await self._parts.get()
        if isinstance(part, Exception):
            raise part
        self._room.release()
        return part

    def abandon(self) -> None:
        self._abandoned = True
        self._room.release()

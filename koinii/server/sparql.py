"""SPARQL, each query in a process of its own, since nothing else can stop pyoxigraph."""

import asyncio
import json
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Iterator
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import Response

from contexts.errors import KoiniiError
from koinii.operations.fields import commit_or_time
from koinii.server.bodies import fields_in, parameters_of
from koinii.server.exports import scope_of
from koinii.server.limits import Limits
from koinii.server.sessions import session_of
from koinii.server.streams import long_job
from koinii.server.worker import overdue

_FIELDS = {"query": (str,), "context": (str, type(None)), "as_of": (str, int, type(None))}


async def query(request: Request) -> Response:
    from koinii.formats.rdf.mapping import Quads
    from koinii.formats.selection import Selection

    session = session_of(request)
    text, context, as_of = await _asked(request)
    context, limits = await scope_of(session, context), session.space.limits
    pages = await session.read(
        lambda caller: iter(Quads(Selection(caller.kb.engine, context, as_of)))
    )
    accepted = request.headers.get("accept", "")
    wish = {
        "query": text,
        "triples": "n-triples" in accepted or "turtle" in accepted,
        "seconds": limits.query_seconds,
    }
    async with long_job(request):
        media_type, body = await _in_a_process(json.dumps(wish).encode(), pages, limits)
    await session.check()
    if media_type == "error":
        raise KoiniiError(*json.loads(body))
    return Response(body, media_type=media_type)


async def _asked(request: Request) -> tuple[str, str | None, int | str | None]:
    """As the SPARQL protocol sends it, or as JSON."""
    from urllib.parse import parse_qsl

    fields: dict[str, object] = dict(parameters_of(request, _FIELDS))
    body, sent_as = await request.body(), request.headers.get("content-type", "")
    try:
        if sent_as.startswith("application/sparql-query"):
            fields["query"] = body.decode()
        elif sent_as.startswith("application/x-www-form-urlencoded") and body[:1] != b"{":
            fields.update(parse_qsl(body.decode(), errors="strict"))
        else:
            fields |= fields_in(body, session_of(request).space.limits.depth)
    except UnicodeDecodeError:
        raise KoiniiError("bad-text", "The body is not UTF-8.") from None
    if fields.keys() - _FIELDS or any(type(fields.get(n)) not in k for n, k in _FIELDS.items()):
        raise KoiniiError("bad-input", "Give query as text, and perhaps context and as_of.")
    return fields["query"], fields.get("context"), commit_or_time(fields.get("as_of"))  # type: ignore[arg-type,return-value]


async def _in_a_process(wish: bytes, pages: Iterator[bytes], limits: Limits) -> tuple[str, bytes]:
    command = (sys.executable, "-P", "-m", "koinii.server.sparql_process")
    process = await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    )
    feeding = asyncio.create_task(_feed(process, wish, pages))
    try:
        async with asyncio.timeout(limits.query_seconds):
            output = await _output_of(process, limits.body_bytes)
            if feeding.done():
                feeding.result()
            if await process.wait():
                raise KoiniiError("too-large", "The query ran out of memory; narrow it.")
    except TimeoutError:
        raise overdue(limits) from None
    finally:
        feeding.cancel()
        with suppress(ProcessLookupError):
            process.kill()
    media_type, _, body = output.partition(b"\n")
    return media_type.decode(), body


async def _feed(process: Process, wish: bytes, pages: Iterator[bytes]) -> None:
    assert process.stdin is not None
    page: bytes | None = wish + b"\n"
    try:
        # A process that refuses the query reads no further.
        while page is not None and not process.stdin.is_closing():
            process.stdin.write(page)
            await process.stdin.drain()
            page = await asyncio.to_thread(next, pages, None)
    except ConnectionError:
        pass
    finally:
        process.stdin.close()


async def _output_of(process: Process, most: int) -> bytes:
    assert process.stdout is not None
    try:
        await process.stdout.readexactly(most + 1)
    except asyncio.IncompleteReadError as whole:
        return whole.partial
    raise KoiniiError("too-large", f"The answer is over {most:,} bytes; add a LIMIT.")

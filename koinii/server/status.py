"""What a server says of itself and of a token."""

import asyncio
from functools import partial

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

from contexts.errors import KoiniiError
from contexts.instants import to_iso
from koinii.server.answers import answer
from koinii.server.sessions import session_of


async def home(_: Request) -> Response:
    return RedirectResponse("docs")


async def health(request: Request) -> Response:
    """It needs no token, so it says only whether every store answers."""
    state = request.app.state
    # All who ask at once share one look, so that they cannot fill the queue.
    if getattr(state, "probe", None) is None or state.probe.done():
        state.probe = asyncio.create_task(_stores_answer(request))
    healthy = await asyncio.shield(state.probe)
    return answer({"status": "ok" if healthy else "unavailable"}, 200 if healthy else 503)


async def _stores_answer(request: Request) -> bool:
    try:
        for space in request.app.state.spaces:
            await space.worker.submit(partial(getattr, space.kb, "head"), writes=False)
    except KoiniiError:
        return False
    return True


async def whoami(request: Request) -> Response:
    session = session_of(request)
    token = session.token
    return answer(
        {
            "id": token.id,
            "space": session.space.name,
            "principal": token.principal,
            "agent": token.agent,
            "channel": token.channel,
            "read_only": token.read_only,
            "expires_at": token.expires_at and to_iso(token.expires_at),
        }
    )


async def metrics(request: Request) -> Response:
    return PlainTextResponse(
        request.app.state.metrics.text(), media_type="text/plain; version=0.0.4"
    )

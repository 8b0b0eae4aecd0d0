"""The inspector's routes: static files that anyone may fetch, and reads that need a token."""

import inspect
from collections.abc import Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import Receive, Scope, Send

from contexts.errors import KoiniiError
from koinii.inspector.assets import assets
from koinii.inspector.kip_console import run_kip
from koinii.inspector.reads import agents, disputes, lattice, provenance, searching, threads
from koinii.inspector.reads.lens import Json, Lens
from koinii.inspector.reads.outline import outline
from koinii.operations.caller import READ, Caller
from koinii.operations.fields import commit_or_time
from koinii.server.answers import answer
from koinii.server.bodies import fields_in, parameters_of
from koinii.server.mounts import Mount
from koinii.server.sessions import session_of

PATH = "/inspect"
READS: dict[str, Callable[..., Json]] = {
    "outline": outline,
    "threads": threads.threads,
    "latest": threads.latest,
    "disputes": disputes.disputes,
    "sentex": provenance.sentex,
    "replies": provenance.replies,
    "agents": agents.agents,
    "positions": agents.positions,
    "agent-moves": agents.agent_moves,
    "lattice": lattice.lattice,
    "contents": lattice.contents,
    "search": searching.search,
}
"""Each is at /inspect/api/NAME, and takes `context`, `as_of` and its function's parameters."""

_NUMBERS = {"handle", "before", "after", "whole"}
_LONGEST_WAIT = 25.0
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Referrer-Policy": "no-referrer",
}


def mount() -> Mount:
    return Mount(PATH, _application, public=(PATH, f"{PATH}/", f"{PATH}/static/*"))


async def _application(scope: Scope, receive: Receive, send: Send) -> None:
    response = await _respond(Request(scope, receive))
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    await response(scope, receive, send)


async def _respond(request: Request) -> Response:
    path = request.scope["path"].removeprefix(PATH)
    name = path.removeprefix("/api/")
    if request.method not in (("POST",) if name == "kip" else ("GET", "HEAD")):
        raise KoiniiError("bad-method", "The inspector only reads; use GET, or POST for KIP.")
    if not path:
        # Relative, since the page's own links are, and a Space's prefix has been taken off.
        return RedirectResponse(f"{PATH[1:]}/")
    if asset := assets().get(path):
        kept = None if path == "/" else {"Cache-Control": "max-age=31536000, immutable"}
        return Response(asset.content, headers=kept, media_type=asset.media_type)
    if name in READS:
        return answer(await _read(request, READS[name]))
    if name == "news":
        return answer(await _news(request))
    if name == "kip":
        session = session_of(request)
        fields = fields_in(await request.body(), session.space.limits.depth)
        return answer(await session.read(lambda caller: run_kip(caller, fields)))
    raise KoiniiError("not-found", f"The inspector has no such path; open {PATH}/.")


async def _read(request: Request, read: Callable[..., Json]) -> Json:
    taken = list(inspect.signature(read).parameters.values())[1:]
    given = _parameters(request, "context", "as_of", *(parameter.name for parameter in taken))
    for parameter in taken:
        if parameter.default is parameter.empty and parameter.name not in given:
            raise KoiniiError("bad-input", f"Give {parameter.name}.")
    context, as_of = given.pop("context", None), commit_or_time(given.pop("as_of", None))

    def work(caller: Caller) -> Json:
        caller.permit(READ, "The inspector")
        with caller.kb.engine.reading:
            return read(Lens.of(caller, context, as_of), **given)

    return await session_of(request).read(work)


async def _news(request: Request) -> Json:
    """The latest commit, as soon as it is later than `after`, or else in a while."""
    session = session_of(request)
    await session.space.news.after(_parameters(request, "after").get("after", 0), _LONGEST_WAIT)
    return {"head": await session.read(lambda caller: caller.kb.head)}


def _parameters(request: Request, *known: str) -> dict[str, Any]:
    given: dict[str, Any] = parameters_of(request, known)
    for name in _NUMBERS & given.keys():
        if not (given[name].isascii() and given[name].isdigit() and len(given[name]) < 19):
            raise KoiniiError("bad-input", f"{name} is a whole number, such as 42.")
        given[name] = int(given[name])
    return given

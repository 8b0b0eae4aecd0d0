"""Putting the server together."""

import asyncio
import re
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from contexts.errors import KoiniiError, excerpt
from koinii import operations
from koinii.knowledge_base import KnowledgeBase
from koinii.server import calls, events, exports, openapi, sparql, status
from koinii.server.answers import FAILURE, refusal
from koinii.server.gate import OPERATIONS, Gate
from koinii.server.limits import Limits
from koinii.server.metrics import Metrics
from koinii.server.mounts import MOUNTS, Mount
from koinii.server.sessions import Space

ROUTES = {
    "/kip": (calls.kip, ["POST"]),
    "/kip/readonly": (calls.kip_readonly, ["POST"]),
    "/temporal": (calls.temporal, ["POST"]),
    "/events": (events.stream, ["GET"]),
    "/export": (exports.stream, ["GET"]),
    "/sparql": (sparql.query, ["GET", "POST"]),
    "/whoami": (status.whoami, ["GET"]),
    "/metrics": (status.metrics, ["GET"]),
    "/healthz": (status.health, ["GET"]),
    "/": (status.home, ["GET"]),
}
"""Beside these, each operation of the table is at /ops/NAME."""
_PUBLIC = ("/", "/healthz", "/openapi.json", "/docs", "/docs/static/*")
DEFAULT_SPACE = "default"
_SPACE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


class Application:
    """An ASGI application. Its knowledge bases stay their opener's to close."""

    def __init__(
        self,
        spaces: KnowledgeBase | Mapping[str, KnowledgeBase],
        *,
        limits: Limits | None = None,
        hosts: Collection[str] = (),
        mounts: Sequence[Mount] | None = None,
        guest: str | None = None,
    ) -> None:
        """`hosts` are the names that it answers to, beside those of loopback. `guest` is a
        token, stored nowhere, that reads everything and writes nothing."""
        named = {DEFAULT_SPACE: spaces} if isinstance(spaces, KnowledgeBase) else spaces
        for name in named:
            check_space_name(name)
        if mounts is None:
            mounts = [import_module(module).mount() for module in MOUNTS]
        self._mounts = mounts
        self.limits = limits or Limits()
        self.spaces = [Space(name, kb, self.limits, guest) for name, kb in named.items()]
        self.metrics = Metrics(self.spaces)
        self._api = api = FastAPIOffline(
            title="Koinii",
            redoc_url=None,
            static_url="/docs/static",
            lifespan=self._lifespan,
            redirect_slashes=False,
        )
        api.openapi = openapi.document  # type: ignore[method-assign]
        api.state.metrics, api.state.spaces = self.metrics, self.spaces
        api.state.long_jobs = asyncio.Semaphore(self.limits.long_jobs)
        api.add_exception_handler(KoiniiError, _refused)
        api.add_exception_handler(Exception, _failed)
        api.add_exception_handler(HTTPException, _misrouted)
        for path, (endpoint, methods) in ROUTES.items():
            api.add_route(path, endpoint, methods)
        self.metrics.routes = {
            *ROUTES,
            *(f"{OPERATIONS}{name}" for name in operations.OPERATIONS),
            *(mount.path for mount in mounts),
        }
        public = [*_PUBLIC, *(path for mount in mounts for path in mount.public)]
        self._gate = Gate(self._route, self.spaces, self.limits, self.metrics, hosts, public)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._gate(scope, receive, send)

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if path.startswith(OPERATIONS):
            # Straight there: the framework's routing would cost as much as a move.
            response = await calls.operation(Request(scope, receive))
            await response(scope, receive, send)
            return
        for mount in self._mounts:
            if path == mount.path or path.startswith(f"{mount.path}/"):
                await mount.app(scope, receive, send)
                return
        await self._api(scope, receive, send)

    def end_streams(self) -> None:
        """A server cannot stop while they are open."""
        for space in self.spaces:
            space.news.close()

    @asynccontextmanager
    async def _lifespan(self, _: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for space in self.spaces:
                stack.callback(space.close)
            for mount in self._mounts:
                if mount.lifespan is not None:
                    await stack.enter_async_context(mount.lifespan())
            yield


def check_space_name(name: str) -> None:
    if not _SPACE_NAME.fullmatch(name):
        raise KoiniiError(
            "bad-input",
            f"{excerpt(repr(name))} cannot name a Space; use up to 64 letters, digits and . _ -",
        )


async def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, KoiniiError)
    return refusal(error, request.scope["path"])


async def _failed(request: Request, _: Exception) -> Response:
    return refusal(FAILURE, request.scope["path"])


async def _misrouted(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if error.status_code != 405:
        return refusal(KoiniiError("not-found", "There is no such path; /docs lists them."))
    response = refusal(KoiniiError("bad-method", "This path takes another method; see /docs."))
    response.headers.update(error.headers or {})
    return response

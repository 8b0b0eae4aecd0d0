"""What every request passes first: the checks on Host, Origin, token, rate and size."""

import asyncio
import logging
import time
from collections.abc import Collection, Sequence
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from contexts.errors import KoiniiError
from koinii import tokens
from koinii.server.answers import FAILURE, refusal
from koinii.server.limits import Limits
from koinii.server.metrics import Metrics
from koinii.server.sessions import SESSION, Allowance, Session, Space

LOOPBACK = ("localhost", "127.0.0.1", "::1")
SPACES = "/spaces/"
OPERATIONS = "/ops/"
_MOST_REMEMBERED = 10_000
_SAFE_HEADERS = [(b"x-content-type-options", b"nosniff")]
_log = logging.getLogger("koinii.server")


class Gate:
    def __init__(
        self,
        app: ASGIApp,
        spaces: Sequence[Space],
        limits: Limits,
        metrics: Metrics,
        hosts: Collection[str],
        public: Collection[str],
    ) -> None:
        """A path in `public` needs no token; one that ends in * stands for all that it begins."""
        self._app, self._spaces, self._limits, self._metrics = app, spaces, limits, metrics
        self._hosts = {*LOOPBACK, *(host.lower().strip("[]") for host in hosts)}
        self._public = frozenset(public)
        self._public_starts = tuple(path[:-1] for path in public if path.endswith("*"))
        self._sessions: dict[str, list[Session]] = {}
        self._failures = lru_cache(_MOST_REMEMBERED)(lambda _: Allowance(limits.failures))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        if scope["type"] != "http":
            return
        began, status = time.perf_counter(), 0
        space = _take_space(scope)
        path = scope["path"]

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), *_SAFE_HEADERS]
                self._metrics.count(path, status, time.perf_counter() - began)
            await send(message)

        try:
            headers = dict(scope["headers"])
            self._check_host(headers)
            is_public = path in self._public or path.startswith(self._public_starts)
            if not is_public or scope["method"] not in ("GET", "HEAD"):
                scope[SESSION] = await self._admit(scope, headers, space)
                if b"content-length" in headers or b"transfer-encoding" in headers:
                    receive = await self._buffered(headers, receive)
            await self._app(scope, receive, sending)
        except ClientDisconnect:
            pass
        except Exception as error:
            if status:
                raise
            await refusal(self._explained(error, scope), path)(scope, receive, sending)

    def _explained(self, error: Exception, scope: Scope) -> KoiniiError:
        if not isinstance(error, KoiniiError):
            _log.error("A request failed.", exc_info=error)
            return FAILURE
        if error.code == "unauthorized" and SESSION in scope:
            self._sessions.pop(tokens.digest(scope[SESSION].secret), None)
        return error

    def _check_host(self, headers: dict[bytes, bytes]) -> None:
        """A web page must not reach a server on loopback, even by pointing its own name there."""
        host = headers.get(b"host", b"")
        if _host_name(host) not in self._hosts:
            raise KoiniiError(
                "bad-host", "This server does not go by that name; serve with --allow-host NAME."
            )
        origin = headers.get(b"origin")
        if origin is not None and origin not in (b"http://" + host, b"https://" + host):
            raise KoiniiError("bad-origin", "Only this server's own pages may call it.")

    async def _admit(self, scope: Scope, headers: dict[bytes, bytes], space: str | None) -> Session:
        scheme, _, secret = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
        if scheme.lower() != "bearer" or not (secret := secret.strip()):
            raise tokens.unauthorized("Send a token, as Authorization: Bearer TOKEN")
        digest = tokens.digest(secret)
        for session in self._sessions.get(digest, ()):
            if space in (None, session.space.name):
                break
        else:
            session = await self._open_session(scope, secret, space)
        if not session.allowance.available():
            raise _too_fast(f"A token may make {self._limits.rate:g} requests a second")
        session.allowance.spend()
        # An operation checks its token as it runs, which saves a turn at the store.
        if not scope["path"].startswith(OPERATIONS):
            scope[SESSION] = session
            await session.check()
        return session

    async def _open_session(self, scope: Scope, secret: str, name: str | None) -> Session:
        """A token is looked for in every Space, since a copy of a store may know it too."""
        failures = self._failures((scope.get("client") or ("",))[0])
        if not failures.available():
            raise _too_fast("Too many bad tokens have come from this address")
        found, refusals = [], []
        for space in self._spaces:
            session = Session(space, secret)
            try:
                await session.check()
                found.append(session)
            except KoiniiError as error:
                if name in (None, space.name):
                    refusals.append(error)
        unknown = tokens.unauthorized("This token is not known here")
        refusals = [error for error in refusals if error.message != unknown.message]
        if found and not refusals:
            if len(self._sessions) >= _MOST_REMEMBERED:
                self._sessions.clear()
            found = self._sessions.setdefault(tokens.digest(secret), found)
        for session in found:
            if name in (None, session.space.name):
                return session
        cause = refusals[0] if refusals else unknown
        if cause.code == "unauthorized":
            failures.spend()
        elif cause.code != "forbidden":
            # The cause would tell a stranger where the store is.
            _log.warning("%s", cause)
            cause = KoiniiError("unavailable", "The server cannot check tokens now; try again.")
        raise cause

    async def _buffered(self, headers: dict[bytes, bytes], receive: Receive) -> Receive:
        """Read the body, within its limits, and return a way to receive it again."""
        most, parts, size = self._limits.body_bytes, [], 0
        declared, more = int(headers.get(b"content-length", 0)), True
        try:
            async with asyncio.timeout(self._limits.body_seconds):
                while more and max(size, declared) <= most:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        raise ClientDisconnect
                    parts.append(message.get("body", b""))
                    size, more = size + len(parts[-1]), message.get("more_body", False)
        except TimeoutError:
            seconds = self._limits.body_seconds
            raise KoiniiError("slow-body", f"A body must arrive within {seconds:g} s.") from None
        if max(size, declared) > most:
            raise KoiniiError("too-large", f"A body may have at most {most:,} bytes; split it.")
        unread = [{"type": "http.request", "body": b"".join(parts)}]

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        return again


def _take_space(scope: Scope) -> str | None:
    """Remove a leading /spaces/NAME from the path, and return the name."""
    if not scope["path"].startswith(SPACES):
        return None
    name, _, rest = scope["path"].removeprefix(SPACES).partition("/")
    scope["path"] = f"/{rest}"
    return str(name)


@lru_cache(maxsize=64)
def _host_name(header: bytes) -> str | None:
    try:
        return None if b"@" in header else urlsplit(f"//{header.decode()}").hostname
    except ValueError:
        return None


def _too_fast(cause: str) -> KoiniiError:
    return KoiniiError("rate-limited", f"{cause}; wait a second and try again.")

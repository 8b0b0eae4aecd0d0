"""Running an Application on uvicorn."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn

from contexts.errors import KoiniiError
from koinii.server.app import Application


class _Server(uvicorn.Server):
    def __init__(self, app: Application, ready: Callable[[], object], **tls: str | None) -> None:
        # No access log, since a URL may hold what a user asked.
        config = uvicorn.Config(
            app,
            access_log=False,
            log_level="warning",
            lifespan="on",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
            ssl_certfile=tls.get("certificate"),
            ssl_keyfile=tls.get("key"),
        )
        try:
            config.load()
        except OSError as error:
            raise KoiniiError(
                "cannot-read",
                f"Cannot use the TLS certificate: {error.strerror}. Give a PEM file and its key.",
            ) from None
        super().__init__(config)
        self._app, self._ready = app, ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._app.end_streams()
        await super().shutdown(sockets)


def listen(host: str = "127.0.0.1", port: int = 0) -> socket.socket:
    """Port 0 takes any free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, UnicodeError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise KoiniiError(
            "cannot-listen", f"Cannot listen on {host}, port {port}: {cause}; choose another."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket, scheme: str = "http") -> str:
    host, port = listener.getsockname()[:2]
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


def run(
    app: Application,
    listener: socket.socket,
    ready: Callable[[], object] = lambda: None,
    *,
    certificate: str | None = None,
    key: str | None = None,
) -> None:
    """Serve until a signal says to stop."""
    _Server(app, ready, certificate=certificate, key=key).run([listener])


@contextmanager
def serving(app: Application, port: int = 0) -> Iterator[str]:
    """Serve on loopback from a thread of this process, and give the URL."""
    ready = threading.Event()
    with listen(port=port) as listener:
        server, url = _Server(app, ready.set), url_of(listener)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while not ready.wait(0.05):
            if not thread.is_alive():
                raise KoiniiError("cannot-listen", "The server did not start; its log says why.")
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()

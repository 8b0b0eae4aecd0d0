"""`koinii serve`."""

import gc
import re
import signal
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

import koinii
from koinii.cli.errors import usage_error
from koinii.cli.output import say, tell
from koinii.opening import is_server
from koinii.server.limits import Limits

_NAMED = re.compile(r"([\w.-]+)=(.+)", re.DOTALL)
_DEFAULTS = Limits()


def command(
    kb: Annotated[
        list[str] | None,
        typer.Option(
            "--kb",
            metavar="[NAME=]PATH",
            help="The knowledge base; by default KOINII_KB. Repeat it to serve several Spaces.",
        ),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8470,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Another name that clients use for this server."),
    ] = None,
    tls_cert: Annotated[
        str | None, typer.Option(metavar="FILE", help="A PEM certificate, to serve HTTPS.")
    ] = None,
    tls_key: Annotated[str | None, typer.Option(metavar="FILE", help="Its private key.")] = None,
    query_seconds: Annotated[
        float, typer.Option(min=0.01, max=86_400, help="The longest that one request may run.")
    ] = _DEFAULTS.query_seconds,
    rate: Annotated[
        float, typer.Option(min=0.01, help="The most requests a second for each token.")
    ] = _DEFAULTS.rate,
    body_bytes: Annotated[
        int, typer.Option(min=1, help="The largest request body.")
    ] = _DEFAULTS.body_bytes,
) -> None:
    """Serve it over HTTP, to callers who have a token.

    It prints its URL once it is listening. `koinii token create` makes a token.
    """
    from koinii import tokens
    from koinii.server.app import Application
    from koinii.server.gate import LOOPBACK
    from koinii.server.running import listen, run, url_of

    if tls_key and not tls_cert:
        raise usage_error("--tls-key needs --tls-cert.")
    limits = Limits(body_bytes=body_bytes, query_seconds=query_seconds, rate=rate)
    locations = _spaces(kb)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        spaces = {name: stack.enter_context(koinii.open(at)) for name, at in locations.items()}
        url = url_of(listener, "https" if tls_cert else "http")

        def ready() -> None:
            # The first write would otherwise load KIP's mirror while the others wait for it.
            for served in spaces.values():
                with served.engine.reading:
                    served.engine.find_mirror()
            # Each full collection would search all that has been loaded, and stall every request.
            gc.freeze()
            say(url)
            tell(f"Serving {', '.join(k.engine.store.location for k in spaces.values())}.")
            tell(f"The API is described at {url}/docs. Ctrl-C stops.")
            for name, served in spaces.items():
                if not tokens.listed(served):
                    tell(f"{name} has no token yet; make one with `koinii token create`.")
            if host not in LOOPBACK and not tls_cert:
                tell("Tokens will cross the network in the clear; add --tls-cert or a TLS proxy.")

        app = Application(spaces, limits=limits, hosts=[host, *(allow_host or ())])
        # uvicorn raises the signal again once it has stopped, and the stores are still to close.
        for stop in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, stop, signal.signal(stop, lambda *_: None))
        run(app, listener, ready, certificate=tls_cert, key=tls_key)


def _spaces(given: list[str] | None) -> dict[str, str]:
    from os import environ

    from koinii.server.app import DEFAULT_SPACE, check_space_name

    given = given or [environ.get("KOINII_KB", "")]
    spaces: dict[str, str] = {}
    for text in given:
        if named := _NAMED.fullmatch(text):
            name, location = named.groups()
        else:
            name = DEFAULT_SPACE if len(given) == 1 or "://" in text else Path(text).stem
            location = text
        if not location:
            raise usage_error("Say which knowledge base to serve: add --kb PATH, or set KOINII_KB.")
        if is_server(location):
            raise usage_error("A server serves a file or a postgresql:// URL, not another server.")
        if name in spaces:
            raise usage_error(f"Two Spaces are called {name}; name each, as in --kb team=team.db.")
        check_space_name(name)
        spaces[name] = location
    return spaces

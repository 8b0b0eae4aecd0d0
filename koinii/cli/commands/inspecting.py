"""`koinii inspect`."""

import signal
from contextlib import ExitStack
from typing import Annotated

import typer

from koinii.cli.errors import usage_error
from koinii.cli.options import KbOption
from koinii.cli.output import say, tell
from koinii.cli.storage import open_existing
from koinii.opening import is_server


def command(
    kb: KbOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, any free one.")] = 0,
) -> None:
    """See in a browser why the team believes something.

    It prints a loopback URL with a fresh token, and never writes to the knowledge base.
    """
    import secrets

    from contexts.store.sqlite import SqliteStore
    from koinii.inspector.web import PATH, mount
    from koinii.server.app import Application
    from koinii.server.running import listen, run, url_of

    if is_server(kb):
        raise usage_error(f"A server has its own inspector: open {PATH}/ there, with your token.")
    with ExitStack() as stack:
        base = stack.enter_context(open_existing(kb))
        store = base.engine.store
        # The pages only read, and with this the database would refuse anything else.
        is_file = isinstance(store, SqliteStore)
        store.rows(
            "PRAGMA query_only = ON" if is_file else "SET default_transaction_read_only = on"
        )
        listener, secret = stack.enter_context(listen(port=port)), secrets.token_urlsafe(24)

        def ready() -> None:
            say(f"{url_of(listener)}{PATH}/#token={secret}")
            tell(f"Inspecting {store.location}. Open that link in a browser; Ctrl-C stops.")

        # uvicorn raises the signal again once it has stopped, and the store is still to close.
        for stop in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, stop, signal.signal(stop, lambda *_: None))
        run(Application(base, mounts=[mount()], guest=secret), listener, ready)

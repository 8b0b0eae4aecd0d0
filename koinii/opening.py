"""Opening a knowledge base, wherever it lives."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from contexts.engine import Engine, Mirror
from contexts.errors import KoiniiError
from contexts.instants import Clock
from contexts.limits import LOCK_TIMEOUT, MAX_FIRINGS
from contexts.store import Store
from contexts.store.sqlite import SqliteStore
from contexts.store.sqlite_read_only import ReadOnlySqliteStore, is_read_only
from koinii.knowledge_base import KnowledgeBase
from koinii.shortlists.upkeep import keep_up
from koinii.vocabulary import load_vocabulary

if TYPE_CHECKING:
    from koinii.remote.knowledge_base import RemoteKnowledgeBase
    from koinii.remote.plans import Awaited, Blocking


@overload
def open(
    location: str | os.PathLike[str] | None = None,
    *,
    create: bool = True,
    durability: str = "full",
    clock: Clock | None = None,
    timeout: float = LOCK_TIMEOUT,
    max_firings: int = MAX_FIRINGS,
) -> KnowledgeBase: ...


@overload
def open(
    location: str, *, token: str | None, timeout: float = LOCK_TIMEOUT
) -> "RemoteKnowledgeBase[Blocking]": ...


@overload
def open(
    location: str,
    *,
    asynchronous: Literal[True],
    token: str | None = None,
    timeout: float = LOCK_TIMEOUT,
) -> "RemoteKnowledgeBase[Awaited]": ...


def open(
    location: str | os.PathLike[str] | None = None,
    *,
    create: bool = True,
    durability: str = "full",
    clock: Clock | None = None,
    timeout: float = LOCK_TIMEOUT,
    max_firings: int = MAX_FIRINGS,
    token: str | None = None,
    asynchronous: bool = False,
) -> Any:
    """Open the knowledge base in a file or at a postgresql:// URL, or a new one in memory.

    A move that has returned survives a power cut; with `durability="process"`, only a crash of
    the program. `timeout` is how many seconds a writer waits for its turn. `max_firings` bounds
    what the rules may derive from one write.

    An http(s):// URL opens a server, with `token` or else KOINII_TOKEN; `timeout` is then how long
    a request is retried. With `asynchronous`, each call that asks the server is awaited.
    """
    if is_server(location):
        if clock is not None or max_firings != MAX_FIRINGS:
            raise KoiniiError("bad-input", "A server keeps its own clock and max_firings.")
        return _open_remote(str(location), token, timeout, asynchronous)
    if token is not None or asynchronous:
        raise KoiniiError("bad-input", "token and asynchronous are for an http(s):// URL.")
    store = open_store(location, create=create, durability=durability, timeout=timeout)
    try:
        engine = Engine(store, clock, max_firings)
        engine.find_mirror = partial(_kip_bridge, engine)
        keep_up(engine)
        if not engine.journal.head:
            load_vocabulary(engine)
        return KnowledgeBase(engine)
    except BaseException:
        store.close()
        raise


def is_server(location: object) -> bool:
    return isinstance(location, str) and location.lower().startswith(("http://", "https://"))


def _open_remote(url: str, token: str | None, timeout: float, asynchronous: bool) -> Any:
    from koinii.remote.knowledge_base import RemoteKnowledgeBase
    from koinii.remote.link import Link

    secret = os.environ.get("KOINII_TOKEN") if token is None else token
    kb: Any = RemoteKnowledgeBase(Link(url, secret, timeout, asynchronous=asynchronous))
    if not asynchronous:
        try:
            kb.whoami()
        except BaseException:
            kb.close()
            raise
    return kb


def _kip_bridge(engine: Engine) -> Mirror | None:
    """Once any process has attached KIP, this one mirrors its moves. Until then it loads none."""
    if not engine.extension_version("kip"):
        return None
    from kip_bridge.opening import bridge_of

    return bridge_of(engine)


def open_store(
    location: str | os.PathLike[str] | None, *, create: bool, durability: str, timeout: float
) -> Store:
    if durability not in ("full", "process"):
        raise KoiniiError("bad-input", f'durability is "full" or "process", not {durability!r}.')
    durable = durability == "full"
    if isinstance(location, str) and location.startswith(("postgresql://", "postgres://")):
        try:
            from contexts.store.postgres import PostgresStore
        except ImportError as error:
            raise KoiniiError(
                "missing-extra", 'PostgreSQL needs the extra "postgres": pip install ".[postgres]".'
            ) from error
        return PostgresStore(location, create=create, durable=durable, timeout=timeout)
    path = _path_of(location)
    if path is not None and is_read_only(path):
        return ReadOnlySqliteStore(path, timeout=timeout)
    return SqliteStore(path, create=create, durable=durable, timeout=timeout)


def _path_of(location: str | os.PathLike[str] | None) -> Path | None:
    if location is None or location == ":memory:":
        return None
    text = os.fspath(location) if isinstance(location, str | os.PathLike) else ""
    if not text or "\0" in text:
        raise KoiniiError("bad-input", f"{location!r} is not a path; give a file such as team.db.")
    if "://" in text:
        raise KoiniiError(
            "bad-input",
            f"Cannot open {text.split('://')[0]}:// URLs; give a path or a postgresql:// URL.",
        )
    return Path(text).expanduser()

"""The applications that a server carries beside its own routes, behind the same gate."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple

from starlette.types import ASGIApp

MOUNTS: tuple[str, ...] = ("koinii.mcp.http", "koinii.inspector.web")
"""Modules, each with a function `mount()` that returns a new Mount."""


class Mount(NamedTuple):
    path: str
    """Such as "/mcp". The application gets that path and all below it, unshortened."""
    app: ASGIApp
    public: tuple[str, ...] = ()
    """Whole paths that GET needs no token for. One that ends in * stands for all it begins."""
    lifespan: Callable[[], AbstractAsyncContextManager[object]] | None = None

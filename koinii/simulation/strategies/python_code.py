"""Strategies named as `python:file.py:name` or `python:package.module:name`."""

import runpy
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from contexts.errors import KoiniiError


def load(reference: str, folder: Path) -> Callable[..., Any]:
    source, _, name = reference.rpartition(":")
    if not source or not name:
        raise KoiniiError(
            "bad-scenario", 'Write a strategy as "python:file.py:name" or "python:module:name".'
        )
    try:
        if source.endswith(".py"):
            names = runpy.run_path(str(folder / source))
        else:
            names = vars(import_module(source))
    except Exception as error:
        raise KoiniiError(
            "bad-scenario", f"Cannot load {source}: {type(error).__name__}: {error}"
        ) from error
    found: Callable[..., Any] | None = names.get(name)
    if not callable(found):
        raise KoiniiError("bad-scenario", f"{source} has no function or class named {name}.")
    return found

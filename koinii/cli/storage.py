"""Opening the knowledge base that `--kb` names."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import koinii
from koinii.cli.errors import usage_error

_Result = TypeVar("_Result")


def open_existing(location: str | None, token: str | None = None) -> koinii.KnowledgeBase:
    """For reads, which never create a file. Use it in a `with`."""
    if token is not None:
        return cast(koinii.KnowledgeBase, koinii.open(_given(location), token=token))
    return koinii.open(_given(location), create=False)


def write_to(location: str | None, work: Callable[[koinii.KnowledgeBase], _Result]) -> _Result:
    """Do `work`, creating the knowledge base if need be. If it fails, no new file is left.

    A new file is built aside and then linked into place, since one that is already in place may
    hold another process's moves. If another process gets there first, `work` is done again there.
    """
    location = _given(location)
    path = Path(location).expanduser()
    if _is_new_file(location, path):
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(dir=path.parent, prefix=".koinii-") as folder:
            draft = Path(folder, path.name)
            with koinii.open(draft) as kb:
                result = work(kb)
            if _publish(draft, path):
                return result
    with koinii.open(location) as kb:
        return work(kb)


def _given(location: str | None) -> str:
    if not location:
        raise usage_error("Say which knowledge base to use: add --kb PATH, or set KOINII_KB.")
    return location


def _is_new_file(location: str, path: Path) -> bool:
    if "://" in location or location == ":memory:" or not os.access(path.parent, os.W_OK):
        return False
    # SQLite must be the one to discard a log that a deleted file left behind.
    return not os.path.lexists(path) and not os.path.lexists(f"{path}-wal")


def _publish(draft: Path, path: Path) -> bool:
    try:
        os.link(draft, path)
    except FileExistsError:
        return False
    except OSError:
        # The file system has no hard links.
        if path.exists():
            return False
        draft.rename(path)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    return True

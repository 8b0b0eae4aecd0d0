"""A SQLite file that this user cannot write, or that lies in such a folder.

SQLite would make a log beside it just to read: impossible in that folder, and in another the log
would stay, owned by the reader, and lock out the file's owner. So while there is no log, the file
is read as it lies, without locks, and each statement checks that it has not changed meanwhile.
"""

import os
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from contexts.errors import KoiniiError
from contexts.store.base import Row
from contexts.store.sqlite import SqliteStore


def is_read_only(path: Path) -> bool:
    if not os.path.isfile(path):
        return False
    return not (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK))


class ReadOnlySqliteStore(SqliteStore):
    def __init__(self, path: Path, *, timeout: float) -> None:
        self._file = path.resolve()
        self._unlocked: tuple[int, ...] | None = None
        """How the file was when it was opened without locks."""
        super().__init__(path, create=False, durable=True, timeout=timeout)

    def _has_log(self) -> bool:
        return os.path.exists(f"{self._file}-wal")

    def _state(self) -> tuple[int, ...]:
        try:
            status = self._file.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _address(self) -> str:
        self._unlocked = None if self._has_log() else self._state()
        return f"{self._file.as_uri()}?mode=ro&immutable={self._unlocked is not None:d}"

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        if self._unlocked is not None and (self._has_log() or self._state() != self._unlocked):
            self.release()
        try:
            return super().rows(sql, parameters)
        finally:
            if sql != "ROLLBACK" and self._unlocked not in (None, self._state()):
                raise KoiniiError(
                    "busy", f"{self.location} changed while it was being read; try again."
                )

    def _find_header(self, connection: sqlite3.Connection) -> None:
        """A reader that cannot write the log's index may keep a copy of its own instead."""

    def begin_write(self) -> None:
        raise self.read_only()

    def _use_wal(self, connection: sqlite3.Connection) -> None:
        raise self.read_only()

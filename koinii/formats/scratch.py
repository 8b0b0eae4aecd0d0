"""What an import must remember of each line, in bounded memory."""

import sqlite3
from collections.abc import Iterator, MutableMapping
from hashlib import blake2b
from typing import Any, TypeVar

from contexts.errors import KoiniiError

_Key = TypeVar("_Key", int, str, bytes)
MOST_IN_MEMORY = 50_000


def fingerprint(*parts: object) -> bytes:
    """A short key for these values, which also keeps their text out of the temporary file."""
    return blake2b(ascii(parts).encode(), digest_size=16).digest()


class Scratch(MutableMapping[_Key, int]):
    """A dict of numbers that moves to a nameless temporary file whenever it has grown large."""

    def __init__(self) -> None:
        self._recent: dict[_Key, int] = {}
        self._file: sqlite3.Connection | None = None

    def _run(self, sql: str, *arguments: Any, many: bool = False) -> sqlite3.Cursor:
        try:
            if self._file is None:
                self._file = sqlite3.connect("", check_same_thread=False)
                self._file.execute("PRAGMA journal_mode = OFF")
                self._file.execute("CREATE TABLE kept(key PRIMARY KEY, value) WITHOUT ROWID")
            return (self._file.executemany if many else self._file.execute)(sql, *arguments)
        except sqlite3.OperationalError as error:
            raise KoiniiError(
                "disk-full",
                f"A large import needs a temporary file ({error}); free space, or set TMPDIR.",
            ) from error

    def _spill(self) -> None:
        self._run("REPLACE INTO kept VALUES (?, ?)", sorted(self._recent.items()), many=True)
        self._recent.clear()

    def get(self, key: _Key, default: Any = None) -> Any:
        found = self._recent.get(key)
        if found is None and self._file is not None:
            row = self._run("SELECT value FROM kept WHERE key = ?", (key,)).fetchone()
            found = row and row[0]
        return default if found is None else found

    def __contains__(self, key: Any) -> bool:
        return self.get(key) is not None

    def __getitem__(self, key: _Key) -> int:
        found: int | None = self.get(key)
        if found is None:
            raise KeyError(key)
        return found

    def __setitem__(self, key: _Key, value: int) -> None:
        self._recent[key] = value
        if len(self._recent) >= MOST_IN_MEMORY:
            self._spill()

    def __delitem__(self, key: _Key) -> None:
        raise TypeError("An import forgets nothing.")

    def __iter__(self) -> Iterator[_Key]:
        if self._file is None:
            return iter(self._recent)
        self._spill()
        return (row[0] for row in self._run("SELECT key FROM kept"))

    def __len__(self) -> int:
        return sum(1 for _ in self)

"""The SQLite store: a WAL file, or memory."""

import sqlite3
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from contexts.errors import KoiniiError
from contexts.store import forks
from contexts.store.base import Row, Store
from contexts.store.sqlite_format import check_format, upgrade

_CACHE_KIB = 64_000


class SqliteStore(Store):
    def __init__(self, path: Path | None, *, create: bool, durable: bool, timeout: float) -> None:
        super().__init__(timeout)
        self.location = "the in-memory store" if path is None else str(path)
        self.shared = path is not None
        self._path = path and path.absolute()
        self._synchronous = "FULL" if durable else "NORMAL"
        self._closed = False
        self._connection: sqlite3.Connection | None = None
        if path is not None and not create and not path.exists():
            raise KoiniiError("not-found", f"There is no knowledge base at {path}; check the path.")
        try:
            connection = self._connect()
            if not check_format(connection, self.location, create=create):
                self._use_wal(connection)
                upgrade(connection, self)
        except BaseException as error:
            self.close()
            if isinstance(error, sqlite3.Error):
                raise self._refusal(error) from error
            raise
        if self.shared:
            forks.guard(self)

    def _connect(self) -> sqlite3.Connection:
        connection = self._connection = sqlite3.connect(
            self._path or ":memory:",
            timeout=self.timeout,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=512,
        )
        self._execute = connection.cursor().execute
        connection.execute(f"PRAGMA synchronous = {self._synchronous}")
        # Without this, macOS reports success while the bytes are still in the drive's cache.
        connection.execute("PRAGMA fullfsync = ON")
        connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        connection.execute("PRAGMA temp_store = MEMORY")
        connection.execute("PRAGMA trusted_schema = OFF")
        # `scrub` does this job, and only when something is purged.
        connection.execute("PRAGMA secure_delete = OFF")
        return connection

    def _use_wal(self, connection: sqlite3.Connection) -> None:
        # A move dirties a few bytes in each of several pages, and the log holds whole pages.
        connection.execute("PRAGMA page_size = 2048")
        # Changing the journal mode does not wait for other processes, as other statements do.
        deadline = time.monotonic() + self.timeout
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if self._refusal(error).code != "busy" or time.monotonic() > deadline:
                    raise
                time.sleep(0.005)

    def release(self) -> None:
        if self._connection is not None and not self._connection.in_transaction:
            self._disconnect()

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        self._execute = self._execute_after_reconnecting
        if connection is not None:
            connection.close()

    def _execute_after_reconnecting(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        if self._closed:
            raise KoiniiError("closed", f"{self.location} is closed; open it again.")
        return self._connect().execute(sql, parameters)

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        try:
            return self._execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._refusal(error) from error

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        assert self._connection is not None, "only called inside a transaction"
        try:
            self._connection.executemany(sql, rows)
        except sqlite3.Error as error:
            raise self._refusal(error) from error

    def begin_write(self) -> None:
        self.rows("BEGIN IMMEDIATE")

    def begin_read(self) -> None:
        self.rows("BEGIN")

    def commit(self) -> None:
        self.rows("COMMIT")

    def rollback(self) -> None:
        if self._connection is not None and self._connection.in_transaction:
            self.rows("ROLLBACK")

    def create_word_index(self, name: str) -> None:
        # Words arrive already split and folded, and the text itself is kept elsewhere.
        self.rows(
            f"CREATE VIRTUAL TABLE IF NOT EXISTS {name} USING fts5"
            "(words, content='', columnsize=0, detail=none, tokenize=ascii)"
        )

    def index_words(self, name: str, entries: Iterable[tuple[int, str]]) -> None:
        self.run_many(f"INSERT INTO {name} (rowid, words) VALUES (?, ?)", entries)

    def forget_words(self, name: str, entries: Iterable[tuple[int, str]]) -> None:
        self.run_many(f"INSERT INTO {name} ({name}, rowid, words) VALUES ('delete', ?, ?)", entries)
        # A deletion is only a mark until the segments are merged.
        self.rows(f"INSERT INTO {name} ({name}) VALUES ('optimize')")

    def find_words(self, name: str, words: Sequence[str], before: int, limit: int) -> list[int]:
        query = " ".join('"' + word.replace('"', '""') + '"' for word in words)
        found = self.rows(
            f"SELECT rowid FROM {name} WHERE {name} MATCH ? AND rowid < ? "
            "ORDER BY rowid DESC LIMIT ?",
            (query, before, limit),
        )
        return [row[0] for row in found]

    def scrub(self) -> None:
        # secure_delete misses the copies that page splits leave behind, so the file is rebuilt.
        self.rows("PRAGMA temp_store = FILE" if self.shared else "PRAGMA temp_store = MEMORY")
        self.rows("VACUUM")
        self.rows("PRAGMA temp_store = MEMORY")
        if self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise KoiniiError(
                "purge-unfinished",
                f"The purge is committed, but a reader of {self.location} keeps the erased bytes "
                "in its log. They go when every connection has closed.",
            )

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self._disconnect()

    def _refusal(self, error: sqlite3.Error) -> KoiniiError:
        where = self.location
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                return self.busy()
            case sqlite3.SQLITE_FULL:
                return KoiniiError("disk-full", f"The disk that holds {where} is full; free space.")
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
                return KoiniiError("read-only", f"{where} or its folder is not writable.")
            case sqlite3.SQLITE_CANTOPEN:
                return KoiniiError(
                    "cannot-open",
                    f"Cannot open {where}; it must be a file in an existing, writable folder.",
                )
            case sqlite3.SQLITE_NOTADB:
                return KoiniiError("foreign-file", f"{where} is not a Koinii knowledge base.")
            case sqlite3.SQLITE_CORRUPT:
                return KoiniiError("damaged", f"{where} is damaged; restore it from a backup.")
        return KoiniiError("storage", f"SQLite failed on {where}: {error}.")

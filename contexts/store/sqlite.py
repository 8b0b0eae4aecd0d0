"""The SQLite store: a WAL file, or memory."""

import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from contexts.errors import KoiniiError, damaged
from contexts.store import forks, sqlite_checks, sqlite_log, sqlite_stamp
from contexts.store.base import ROWS_STREAMED, Row, Store
from contexts.store.sqlite_format import check_format, upgrade

_CACHE_KIB = 4_000
"""Small, since SQLite walks its whole cache after each commit that has reordered pages. A miss
only costs a copy from the system's own cache."""
_PAGE_BYTES_IN_MEMORY = 4096
"""There every page is in the cache, so it pays to have fewer."""
# The last comes when SQLite's own message quotes bytes from a damaged file.
_ERRORS = (sqlite3.Error, UnicodeDecodeError)
_SIGNS_OF_DAMAGE = ("no such table", "no such column", "unsupported file format", "vtable constr")
_ROOM_TO_OPEN = 2**15
_in_parents_use: set[str] = set()
"""Files on which this process wrongly believes that it has its parent's locks."""
_escaped_text = partial(str, encoding="utf-8", errors="surrogateescape")


class SqliteStore(Store):
    def __init__(self, path: Path | None, *, create: bool, durable: bool, timeout: float) -> None:
        super().__init__(timeout)
        self.location = "the in-memory store" if path is None else str(path)
        self.shared = path is not None
        self._path = path and path.absolute()
        self._synchronous = "FULL" if durable else "NORMAL"
        self._flushes_log = durable and self.shared
        self._closed = False
        self._connection: sqlite3.Connection | None = None
        self._read_header: sqlite_stamp.Reader | None = None
        self._guard: sqlite3.Connection | None = None
        """Holds the write lock during a checkpoint."""
        if path is not None and not create and _is_missing(path):
            raise KoiniiError("not-found", f"There is no knowledge base at {path}; check the path.")
        try:
            connection = self._connect()
            if not check_format(connection, self.location, create=create):
                self._use_wal(connection)
                upgrade(connection, self)
            self._find_header(connection)
        except BaseException as error:
            self.close()
            if isinstance(error, _ERRORS):
                raise self._refusal(error) from error
            raise
        if self.shared:
            forks.guard(self)

    def _address(self) -> str:
        return self._path.as_uri() if self._path else ":memory:"

    def _connect(self) -> sqlite3.Connection:
        if self._path and _in_parents_use and os.path.realpath(self._path) in _in_parents_use:
            raise forks.refusal(self)
        connection = self._connection = sqlite3.connect(
            self._address(),
            uri=True,
            timeout=self.timeout,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=512,
        )
        self._forget_log()
        connection.execute(f"PRAGMA synchronous = {self._synchronous}")
        # Without this, macOS reports success while the bytes are still in the drive's cache.
        connection.execute("PRAGMA fullfsync = ON")
        connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        connection.execute(f"PRAGMA wal_autocheckpoint = {sqlite_log.CHECKPOINT_PAGES}")
        connection.execute("PRAGMA temp_store = MEMORY")
        connection.execute("PRAGMA trusted_schema = OFF")
        # `scrub` does this job, and only when something is purged.
        connection.execute("PRAGMA secure_delete = OFF")
        self._execute: Callable[..., sqlite3.Cursor] = connection.cursor().execute
        return connection

    def _forget_log(self) -> None:
        self._logged = 0
        """The pages in the log at this connection's last commit."""
        self._room = sqlite_log.FEWEST_WORTH_LENGTHENING

    def _use_wal(self, connection: sqlite3.Connection) -> None:
        page_bytes = sqlite_log.PAGE_BYTES if self.shared else _PAGE_BYTES_IN_MEMORY
        connection.execute(f"PRAGMA page_size = {page_bytes}")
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

    def _find_header(self, connection: sqlite3.Connection) -> None:
        if self._path and connection.execute("PRAGMA journal_mode").fetchall() == [("wal",)]:
            self._read_header = sqlite_stamp.header_reader(os.path.realpath(self._path))
        if self._read_header is not None:
            connection.execute("PRAGMA wal_autocheckpoint = 0")  # `commit` sees to it.

    def stamp(self) -> object:
        connection = self._connection
        if connection is None or connection.in_transaction:
            return None
        if self._read_header is not None:
            return self._read_header()
        return None if self.shared else connection.total_changes

    def interrupt(self) -> None:
        if (connection := self._connection) is not None:
            with suppress(sqlite3.ProgrammingError):
                connection.interrupt()

    def release(self) -> None:
        if self._connection is not None and not self._connection.in_transaction:
            self._disconnect()

    def abandon(self) -> None:
        if self._connection is not None:
            forks.keep_for_ever((self._connection, self._guard))
            self._connection = self._guard = None
            self._execute = self._execute_after_reconnecting
            _in_parents_use.add(os.path.realpath(self._path or ""))

    def _disconnect(self) -> None:
        if self._guard is not None:
            guard, self._guard = self._guard, None
            guard.close()
        connection, self._connection = self._connection, None
        self._execute, self._read_header = self._execute_after_reconnecting, None
        if connection is not None:
            connection.close()
            sqlite_stamp.close_unused()

    def _execute_after_reconnecting(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        if self._closed:
            raise KoiniiError("closed", f"{self.location} is closed; open it again.")
        return self._reconnect().execute(sql, parameters)

    def _reconnect(self) -> sqlite3.Connection:
        connection = self._connect()
        self._find_header(connection)
        return connection

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        try:
            return self._execute(sql, parameters).fetchall()
        except _ERRORS as error:
            raise self._refusal(error) from error

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        try:
            if type(rows) is list and len(rows) == 1:
                self._execute(sql, rows[0])  # This spares making a cursor.
            else:
                (self._connection or self._reconnect()).executemany(sql, rows)
        except _ERRORS as error:
            raise self._refusal(error) from error

    def begin_write(self) -> None:
        self.rows("BEGIN IMMEDIATE")
        if self._flushes_log and self._room <= self._logged < sqlite_log.CHECKPOINT_PAGES:
            self._room = sqlite_log.lengthen(os.path.realpath(self._path or ""), self._logged)

    def begin_read(self) -> None:
        self.rows("BEGIN")

    def commit(self) -> None:
        self.rows("COMMIT")
        if self._read_header is not None:
            self._logged = sqlite_log.pages_in(self._read_header())
            if self._logged >= sqlite_log.CHECKPOINT_PAGES:
                self._checkpoint()

    def _checkpoint(self) -> None:
        """Copy the log into the file while no other connection can commit.

        SQLite's own checkpoints let others write, and before 3.51.3 that can lose a commit
        (https://sqlite.org/wal.html#the_wal_reset_bug).
        """
        # If it is busy or fails, the commit stands in the log, and the next one tries again.
        with suppress(sqlite3.Error, KoiniiError):
            if self._guard is None:
                address = f"{self._address()}?mode=rw"
                self._guard = sqlite3.connect(address, timeout=0, uri=True, check_same_thread=False)
            try:
                self._guard.execute("BEGIN IMMEDIATE")
                self.rows("PRAGMA wal_checkpoint(PASSIVE)")
            finally:
                self._guard.rollback()

    def rollback(self) -> None:
        if self._guard is not None:
            self._guard.rollback()  # An interrupt may have cut a checkpoint short.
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

    def empty_word_index(self, name: str) -> None:
        self.rows(f"INSERT INTO {name} ({name}) VALUES ('delete-all')")

    def word_index_holds(self, name: str, entries: Iterable[tuple[int, str]]) -> bool:
        return sqlite_checks.word_index_holds(self, name, entries)

    def stream(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Row]:
        connection = self._connection
        assert connection is not None, "only called inside a transaction"
        try:
            cursor = connection.execute(sql, parameters)
            while True:
                try:
                    connection.text_factory = _escaped_text
                    rows = cursor.fetchmany(ROWS_STREAMED)
                finally:
                    connection.text_factory = str
                if not rows:
                    return
                yield from rows
        except _ERRORS as error:
            raise self._refusal(error) from error

    def names(self) -> set[str]:
        return {name for (name,) in self.rows("SELECT name FROM sqlite_master")}

    def own_faults(self) -> list[str]:
        return sqlite_checks.own_faults(self)

    def bad_values(self, table: str) -> Iterable[str]:
        return sqlite_checks.bad_values(self, table)

    def discard(self, names: Collection[str], word_indexes: Collection[str]) -> None:
        sqlite_checks.discard(self, names, word_indexes)

    def scrub(self) -> None:
        # secure_delete misses the copies that page splits leave behind, so the file is rebuilt.
        self.rows("PRAGMA temp_store = FILE" if self.shared else "PRAGMA temp_store = MEMORY")
        self.rows("VACUUM")
        self.rows("PRAGMA temp_store = MEMORY")
        self._forget_log()
        if self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise KoiniiError("busy", f"A reader of {self.location} keeps them in its log.")

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self._disconnect()

    def read_only(self) -> KoiniiError:
        return KoiniiError(
            "read-only",
            f"{self.location} or its folder is not writable; get the permission, or use a copy.",
        )

    def _refusal(self, error: Exception) -> KoiniiError:
        where, said = self.location, str(error)
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if isinstance(error, UnicodeDecodeError) or said.startswith("Could not decode to UTF-8"):
            return damaged(where, "it holds text that is not UTF-8")
        if code == sqlite3.SQLITE_CORRUPT or said.startswith(_SIGNS_OF_DAMAGE):
            return damaged(where, said)
        if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN) and self._has_no_room():
            code = sqlite3.SQLITE_FULL
        match code:
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                return self.busy()
            case sqlite3.SQLITE_FULL:
                return KoiniiError("disk-full", f"The disk that holds {where} is full; free space.")
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
                return self.read_only()
            case sqlite3.SQLITE_CANTOPEN:
                return KoiniiError(
                    "cannot-open",
                    f"Cannot open {where}; it must be a readable file in an existing, writable "
                    "folder.",
                )
            case sqlite3.SQLITE_NOTADB:
                return KoiniiError(
                    "foreign-file",
                    f"{where} is not a Koinii knowledge base, or its first bytes are damaged.",
                )
            case sqlite3.SQLITE_IOERR:
                return KoiniiError(
                    "storage",
                    f"The system failed a read or write of {where}; check the disk, and any quota "
                    "or limit on the size of files.",
                )
        return KoiniiError("storage", f"SQLite failed on {where}: {error}.")

    def _has_no_room(self) -> bool:
        """SQLite reports a full disk as another failure when it cannot make its log's index."""
        import shutil

        if self._path is None or not os.path.isdir(self._path.parent):
            return False
        writable = os.access(self._path.parent, os.W_OK)
        return writable and shutil.disk_usage(self._path.parent).free < _ROOM_TO_OPEN


def _is_missing(path: Path) -> bool:
    try:
        return not path.exists()
    except OSError:
        # It may be there, in a folder that this user cannot enter.
        return False

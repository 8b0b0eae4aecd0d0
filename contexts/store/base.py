"""What the engine asks of a database."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from contexts.errors import KoiniiError

Row: TypeAlias = tuple[Any, ...]

# Lists are padded to these lengths, so that a few prepared statements serve them all.
_LIST_SIZES = (1, 4, 16, 64, 256)
ROWS_STREAMED = 256


class Store(ABC):
    """One connection. Its user holds `lock`. SQL takes `?` and must run on every backend."""

    location: str
    shared: bool
    """Whether another connection can change it."""
    reports_late = False
    """Whether a write's error may be raised by a later statement."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.lock = threading.RLock()

    def watch(self, wake: Callable[[], None]) -> float:
        """Have `wake` called when another connection commits, if the database can say so.

        Returns how many seconds to wait for that before looking anyway.
        """
        return 0.02

    def unwatch(self, wake: Callable[[], None]) -> None:  # noqa: B027
        """Undo `watch`."""

    def stamp(self) -> object:
        """A value that every commit changes. None in a transaction, or if there is no cheap one."""
        return None

    def wait_for_lock(self) -> None:
        if not self.lock.acquire(timeout=self.timeout):
            raise self.busy()

    def busy(self) -> KoiniiError:
        return KoiniiError(
            "busy",
            f"Another writer has held {self.location} for over {self.timeout:g} s; "
            "try again, or open it with a longer timeout.",
        )

    @abstractmethod
    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        """Run one statement and return its rows, if any."""

    @abstractmethod
    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    def rows_in(self, sql: str, values: Iterable[Any], *before: Any) -> list[Row]:
        """Run `sql` over any number of `values`, which fill each `IN ({})` in it.

        `before` fills the marks ahead of the first list. Long lists are run in parts.
        """
        values = list(values)
        if len(values) == 1:
            statement, _, lists = _with_lists(sql, 1)
            return self.rows(statement, [*before, *values * lists])
        found: list[Row] = []
        for start in range(0, len(values), _LIST_SIZES[-1]):
            part = values[start : start + _LIST_SIZES[-1]]
            statement, padding, lists = _with_lists(sql, len(part))
            found += self.rows(statement, [*before, *(part + part[-1:] * padding) * lists])
        return found

    @abstractmethod
    def begin_write(self) -> None:
        """Start a transaction as the one writer, waiting for the others."""

    @abstractmethod
    def begin_read(self) -> None:
        """Start a transaction that sees one snapshot."""

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def rollback(self) -> None:
        """End the transaction, if the database has not already done so."""

    @abstractmethod
    def create_word_index(self, name: str) -> None:
        """Make an index from words to ids, unless it exists."""

    @abstractmethod
    def index_words(self, name: str, entries: Iterable[tuple[int, str]]) -> None:
        """Add each id with its words, which are separated by spaces."""

    @abstractmethod
    def forget_words(self, name: str, entries: Iterable[tuple[int, str]]) -> None:
        """Erase entries, given as they were added."""

    @abstractmethod
    def find_words(self, name: str, words: Sequence[str], before: int, limit: int) -> list[int]:
        """The highest ids below `before` that have every word, highest first."""

    @abstractmethod
    def empty_word_index(self, name: str) -> None: ...

    @abstractmethod
    def word_index_holds(self, name: str, entries: Iterable[tuple[int, str]]) -> bool:
        """Whether it has these entries and no others."""

    @abstractmethod
    def stream(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Row]:
        """The rows of a query in constant memory, inside a transaction.

        It is for checks, so text that is not UTF-8 comes with its bytes escaped.
        """

    @abstractmethod
    def names(self) -> set[str]:
        """Of every table and index."""

    @abstractmethod
    def own_faults(self) -> list[str]:
        """What the database finds wrong with its own structure."""

    def bad_values(self, table: str) -> Iterable[str]:
        """A message for each value that its column's type does not allow."""
        return ()

    @abstractmethod
    def discard(self, names: Collection[str], word_indexes: Collection[str]) -> None:
        """Drop tables and indexes, however damaged. Refused if damage is left elsewhere."""

    @abstractmethod
    def scrub(self) -> None:
        """Leave no copy of erased bytes on disk. Called outside any transaction."""

    @abstractmethod
    def interrupt(self) -> None:
        """Stop the statement under way, if any. Called from another thread, without the lock."""

    @abstractmethod
    def release(self) -> None:
        """Drop the connection, unless it is in a transaction. The next statement reopens it."""

    @abstractmethod
    def abandon(self) -> None:
        """In a forked child: leave to the parent a connection that `release` could not drop."""

    @abstractmethod
    def close(self) -> None: ...


@dataclass
class Checksum:
    """Equal for the same rows in any order, within one process."""

    rows: int = 0
    total: int = 0

    def add(self, row: Row) -> None:
        self.rows += 1
        # Tuples of small numbers hash too evenly: swapping members would keep the sum.
        self.total += hash(repr(row))


def checksum(rows: Iterable[Row]) -> Checksum:
    found = Checksum()
    for row in rows:
        found.add(row)
    return found


@lru_cache(maxsize=4096)
def _with_lists(sql: str, length: int) -> tuple[str, int, int]:
    """The statement for a list of this length, how much to pad it, and how often it stands."""
    size = next(size for size in _LIST_SIZES if size >= length)
    return sql.replace("{}", ",".join("?" * size)), size - length, sql.count("{}")

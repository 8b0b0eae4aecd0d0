"""What the engine asks of a database."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from contexts.errors import KoiniiError

Row: TypeAlias = tuple[Any, ...]

# Lists are padded to these lengths, so that a few prepared statements serve them all.
_LIST_SIZES = (1, 4, 16, 64, 256)
_MARKS = {size: ",".join("?" * size) for size in _LIST_SIZES}


class Store(ABC):
    """One connection. Its user holds `lock`. SQL takes `?` and must run on every backend."""

    location: str
    shared: bool
    """Whether another connection can change it."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.lock = threading.RLock()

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
        found: list[Row] = []
        lists = sql.count("{}")
        for part in _padded_parts(list(values)):
            statement = sql.replace("{}", _MARKS[len(part)])
            found += self.rows(statement, [*before, *part * lists])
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
    def scrub(self) -> None:
        """Leave no copy of erased bytes on disk. Called outside any transaction."""

    @abstractmethod
    def close(self) -> None: ...


def _padded_parts(values: list[Any]) -> Iterator[list[Any]]:
    largest = _LIST_SIZES[-1]
    for start in range(0, len(values), largest):
        part = values[start : start + largest]
        for size in _LIST_SIZES:
            if size >= len(part):
                yield part + part[-1:] * (size - len(part))
                break

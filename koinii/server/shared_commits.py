"""Several of the journal's commits in one of the database's, so that they share one flush.

Each keeps its own number and time, so `as_of`, the feed and KIP's `space_seq` read as if each
had been made alone.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

from contexts.errors import KoiniiError
from contexts.journal import Journal
from contexts.store import Store


class SharedCommits:
    """Stands in for the journal's store. Inside `together`, a transaction is a savepoint."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._store = store = journal.store
        self.lock, self.rows, self.shared = store.lock, store.rows, store.shared
        self.lost = False
        """Whether the database has dropped the transaction, as it may when a statement fails."""
        self.known: dict[str, Any] = {}
        """What has been read ahead in the shared transaction. It goes when that ends."""
        self.scrub_due = False
        self._sharing = self._forgetting = False

    @classmethod
    def of(cls, journal: Journal) -> "SharedCommits":
        with journal.store.lock:
            if not isinstance(journal.store, cls):
                journal.store = cast(Store, cls(journal))
            return cast(SharedCommits, journal.store)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    @contextmanager
    def together(self) -> Iterator[None]:
        """Nothing is durable until the block has ended, and no other thread sees it till then."""
        store = self._store
        with self.lock:
            try:
                store.begin_write()
                self._journal.catch_up()
                self.rows("SAVEPOINT shared")
                # With the write lock held, no other connection can change anything.
                self._sharing, self.shared, self.lost = True, False, False
                yield
                self.begin_write()
                store.commit()
            except BaseException:
                self.scrub_due = False
                store.rollback()
                self._forget()
                raise
            finally:
                self.known.clear()
                self._sharing, self.shared, self._forgetting = False, store.shared, False

    def _forget(self) -> None:
        """Take the journal back to the last commit that the database kept."""
        self._sharing, self.shared, self.lost, self._forgetting = True, False, True, True
        self._journal.cache.clear()
        # A rollback of its own rereads the head, and tells each layer to drop what it remembers.
        with suppress(KoiniiError), self._journal:
            raise lost()

    def begin_write(self) -> None:
        if not self._sharing:
            self._store.begin_write()
            return
        if self._forgetting:
            return
        if self.lost:
            raise lost()
        # This fails if the transaction has gone, so nothing is ever written outside it.
        self.lost = True
        self.rows("RELEASE shared")
        self.rows("SAVEPOINT shared")
        self.lost = False

    def commit(self) -> None:
        if not self._sharing:
            self._store.commit()

    def rollback(self) -> None:
        if not self._sharing:
            self._store.rollback()
        elif not self.lost:
            try:
                self.rows("ROLLBACK TO shared")
            except KoiniiError:
                self.lost = True

    def scrub(self) -> None:
        self.scrub_due = self._sharing
        if not self._sharing:
            self._store.scrub()


def lost() -> KoiniiError:
    return KoiniiError("transaction-lost", "A storage error undid this write; send it again.")

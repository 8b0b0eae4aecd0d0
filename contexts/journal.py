"""Transactions and snapshots: the order of commits, and when cached things go stale."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from contexts.blocks import SureExit
from contexts.errors import KoiniiError
from contexts.store import Store

_HEAD = "SELECT number, at, last_handle, cache_version FROM commits ORDER BY number DESC LIMIT 1"
_NUMBERS = "numbers taken"
BLOCK = 128
"""A power of two. Indexes that cost too much for every commit are kept so many at a time."""
# A row says, until it is done, that the file has yet to be rebuilt after a purge.
SCRUB_DUE = "retry_keys WHERE scope = 'scrub'"


class Journal:
    """`with journal:` is a transaction. Inside another it is a savepoint, undone alone."""

    def __init__(self, store: Store, clock: Callable[[], int]) -> None:
        self.store = store
        self.lock = store.lock
        self.clock = clock
        self.reading = Snapshot(self)
        self.head = 0
        """The last commit, as of this transaction or snapshot."""
        self.head_time = 0
        self.head_handle = 0
        self.now = 0
        """The time of the commit under way."""
        self.last_handle = 0
        self.changed = False
        """Whether the transaction has something to record as a commit."""
        self.depth = 0
        self.cache: dict[Any, Any] = {}
        """Emptied when a change to what it holds is rolled back or made by another process."""
        self.before_commit: list[Callable[[], None]] = []
        """Run inside a transaction that has changed something; they may write."""
        self.each_block: list[Callable[[], None]] = []
        """Run next, if the commit fills a block of handles or of commits, or purges."""
        self.after_commit: list[Callable[[], None]] = []
        self.scrub_after_commit = False
        self._cache_version = 0
        self._cache_changes = 0
        self._savepoints: list[tuple[int, bool, int]] = []
        self._open = False
        self._lost = False
        self._adopted = False
        self._rewinds: list[Callable[[], object]] = []
        with store.lock:
            self.catch_up()

    @property
    def commit(self) -> int:
        """The number that the commit under way will have."""
        return self.head + 1

    def catch_up(self) -> None:
        for row in self.store.rows(_HEAD):
            if row[0] != self.head:
                self.cache.pop(_NUMBERS, None)
            self.head, self.head_time, self.head_handle, version = row
            if version != self._cache_version:
                self.cache.clear()
                self._cache_version = version
        self.last_handle = self.head_handle

    def cache_changed(self) -> None:
        """Say that this transaction changes something that a process may have cached."""
        self._cache_changes += 1
        self.changed = True

    def adopt_commits(self) -> None:
        """Say that this transaction's only change so far was to replace the table of commits.

        That is not itself a commit. A restore does it, to a store that has only its first.
        """
        # Other connections drop their caches on seeing a version that they cannot have met.
        self.store.rows(
            "UPDATE commits SET cache_version = ? WHERE number = (SELECT max(number) FROM commits)",
            (-1 - abs(self._cache_version),),
        )
        self._adopted, self.changed, self._cache_changes = True, False, 0
        self.catch_up()
        self.now = max(self.now, self.head_time)

    @property
    def cache_state(self) -> tuple[int, int]:
        """Differs after any `cache_changed`, in this process too."""
        return self._cache_version, self._cache_changes

    def take_numbers(self, table: str, column: str, count: int = 1) -> int:
        """The first of `count` unused values for a column that counts rows. Insert them all."""
        taken: dict[str, int] = self.cache.setdefault(_NUMBERS, {})
        last = taken.get(table)
        if last is None:
            ((last,),) = self.store.rows(f"SELECT coalesce(max({column}), 0) FROM {table}")
        taken[table] = last + count
        return last + 1

    def on_rollback(self, rewind: Callable[[], object]) -> None:
        """Have `rewind` called after every rollback, whole or to a savepoint."""
        self._rewinds.append(rewind)

    # KeyboardInterrupt can follow any call, so each change of state has a `try` that mends it.

    def __enter__(self) -> None:
        store = self.store
        try:
            if not self.lock.acquire(False):
                store.wait_for_lock()
            if not self.depth:
                self._begin()
            elif self._lost:
                raise _transaction_lost()
            else:
                self._lost = True
                store.rows("SAVEPOINT move")
                self._savepoints.append((self.last_handle, self.changed, self._cache_changes))
                self._lost = False
        except BaseException:
            with suppress(RuntimeError):  # The lock was never taken.
                self.lock.release()
            raise
        self.depth += 1

    def _begin(self) -> None:
        if self.reading.depth:
            raise KoiniiError("read-only", "Cannot write inside a snapshot; leave it first.")
        store = self.store
        try:
            store.begin_write()
            if store.shared:
                self.catch_up()
            now = self.clock()
        except BaseException:
            store.rollback()
            raise
        self.now = now if now > self.head_time or not self.head else self.head_time
        self._open = True

    def _leave(
        self, watch: list[object], kind: type[BaseException] | None, _: Any = None, __: Any = None
    ) -> None:
        try:
            del watch[:]
            if kind is not None and not issubclass(kind, Exception):
                # It may have come between a change to something cached and the note of that.
                self._cache_changes += 1
            if self.depth > 1:
                self._leave_savepoint(keep=kind is None)
            elif kind is None:
                self._commit()
            else:
                self._rollback()
        except BaseException as error:
            self._cache_changes += self._open and not isinstance(error, Exception)
            if self.depth > 1:
                self._lost = True
            elif self._open:
                self._rollback()
            raise
        finally:
            self.depth -= 1
            self.lock.release()

    __exit__ = SureExit(_leave)

    def _commit(self) -> None:
        store = self.store
        if self._lost:
            raise _transaction_lost()
        if self.changed:
            for hook in self.before_commit:
                hook()
            fills = self.last_handle ^ self.head_handle >= BLOCK or not self.head % BLOCK
            if fills or self.scrub_after_commit:
                for hook in self.each_block:
                    hook()
            number = self.head + 1
            version = number if self._cache_changes else self._cache_version
            store.rows(
                "INSERT INTO commits VALUES (?, ?, ?, ?)",
                (number, self.now, self.last_handle, version),
            )
            if self.scrub_after_commit:
                store.rows(
                    "INSERT INTO retry_keys VALUES ('scrub', ?, '', '', ?)", (str(number), number)
                )
        store.commit()
        self._open = False
        if self.changed:
            self.head, self.head_time, self.head_handle = number, self.now, self.last_handle
            self._cache_version = version
            self._cache_changes = 0
        if self.changed or self._adopted:
            self.changed = self._adopted = False
            for hook in self.after_commit:
                hook()
        if self.scrub_after_commit:
            self.scrub_after_commit = False
            self._scrub()

    def _scrub(self) -> None:
        try:
            self.store.scrub()
            self.store.rows(f"DELETE FROM {SCRUB_DUE} AND added <= ?", (self.head,))
        except KoiniiError as error:
            raise KoiniiError(
                "purge-unfinished",
                "The change is committed, but erased bytes stay on the disk until `koinii check "
                f"--repair` rebuilds the file. {error.message}",
            ) from error

    def _rollback(self) -> None:
        self._rewind(self.head_handle, False, 0)
        self._lost = self.scrub_after_commit = False
        self._savepoints.clear()
        self.store.rollback()
        if not self.store.shared or self._adopted:
            # An interrupt may have come just after the commit went through.
            self.catch_up()
        self._open = self._adopted = False

    def _leave_savepoint(self, *, keep: bool) -> None:
        state = self._savepoints.pop()
        if keep:
            self.store.rows("RELEASE move")
            return
        self._rewind(*state)
        try:
            self.store.rows("ROLLBACK TO move")
            self.store.rows("RELEASE move")
            if self._adopted:
                self.catch_up()
                self.last_handle = state[0]
        except KoiniiError:
            # A full disk can end the whole transaction. What follows must not commit alone.
            self._lost = True

    def _rewind(self, last_handle: int, changed: bool, cache_changes: int) -> None:
        if self._cache_changes != cache_changes:
            self.cache.clear()
        self.cache.pop(_NUMBERS, None)
        self.last_handle, self.changed, self._cache_changes = last_handle, changed, cache_changes
        for rewind in self._rewinds:
            rewind()


class Snapshot:
    """`with journal.reading:` sees one state. Inside a transaction, that is its own."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.lock = journal.store.lock
        self.depth = 0

    def __enter__(self) -> None:
        journal = self._journal
        store, begun = journal.store, False
        try:
            if not self.lock.acquire(False):
                store.wait_for_lock()
            if store.shared and not self.depth and not journal.depth:
                begun = True
                store.begin_read()
                journal.catch_up()
        except BaseException:
            if begun:
                store.rollback()
            with suppress(RuntimeError):  # The lock was never taken.
                self.lock.release()
            raise
        self.depth += 1

    def _leave(self, watch: list[object], *_: object) -> None:
        del watch[:]
        store = self._journal.store
        self.depth -= 1
        try:
            if store.shared and not self.depth and not self._journal.depth:
                store.rollback()
        except KeyboardInterrupt:
            store.rollback()
            raise
        finally:
            self.lock.release()

    __exit__ = SureExit(_leave)


def _transaction_lost() -> KoiniiError:
    return KoiniiError(
        "transaction-lost",
        "An earlier storage error or interrupt ended this transaction; start again.",
    )

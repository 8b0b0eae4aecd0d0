"""The one Space of a knowledge base: its sequence, its schema, its snapshots and transactions."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TypeAlias

import orjson

from contexts.engine import Engine
from kip_bridge.errors import KipError
from kip_bridge.schema import Environment, Package, base_environment
from kip_bridge.store import tables
from kip_bridge.store.changes import Change
from kip_bridge.store.elements import OWNER, timestamp
from kip_bridge.store.snapshot import Head, Principal, Snapshot
from kip_bridge.store.transaction import Transaction

if TYPE_CHECKING:
    from kip_bridge.capsules.signatures import SigningKey

Observer: TypeAlias = Callable[[Transaction, list[Change]], None]

EXTENSION = "kip"
THE_OWNER = Principal(OWNER)
_SCHEMA = "kip schema"
_HEAD = f"SELECT {', '.join(Head._fields)} FROM kip_transactions"


class Space:
    """Get one from `kip_bridge.opening.space_of`. Read it inside `engine.reading` or a write."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.store = engine.store
        self.journal = engine.journal
        self.observers: list[Observer] = []
        """Told of every change to an element, inside its transaction."""
        self.after_reading: list[Callable[[], None]] = []
        """Writes that a read has put off until its snapshot is closed."""
        self.signing_key: SigningKey | None = None
        """What signs the Capsules that the owner exports with a `proof_profile`."""
        self._head = Head()
        self._head_good_until = -1
        self._handed_on: Transaction | None = None
        self.journal.on_rollback(self._forget_head)

    def create_tables(self) -> bool:
        """Inside a write. Says whether they were there already."""
        return self.engine.extend(EXTENSION, [tables.VERSION_1])

    def finish_reading(self) -> None:
        while self.after_reading:
            with suppress(IndexError):  # Another thread took the last.
                self.after_reading.pop()()

    def _forget_head(self) -> None:
        self._head_good_until = -1

    def head(self, seq: int | None = None) -> Head:
        """The Space after its last transaction, or after the one numbered `seq`."""
        if self._head_good_until < self.journal.head:
            rows = self.store.rows(f"{_HEAD} ORDER BY seq DESC LIMIT 1")
            self._head = Head(*rows[0]) if rows else Head()
            self._head_good_until, self._handed_on = self.journal.head, None
        if seq is None or seq == self._head.seq:
            return self._head
        if seq > self._head.seq:
            message = f"The Space has reached sequence {self._head.seq}, not {seq}."
            raise KipError("HistoricalSnapshotUnavailable", message)
        return Head(*self.store.rows(f"{_HEAD} WHERE seq = ?", (seq,))[0]) if seq else Head()

    def advance(self, head: Head, tx: Transaction) -> None:
        self._head, self._head_good_until = head, self.journal.commit
        self._handed_on = tx if tx.hands_on and not tx.snapshot.restricted else None

    def snapshot_to_write(self, principal: Principal) -> Snapshot:
        """Writes tend to name the same few elements, so each starts with what the last one knew."""
        snapshot = self.snapshot(principal)
        last, self._handed_on = self._handed_on, None
        if last is not None and not snapshot.restricted:
            snapshot.take_over(last.snapshot, last.entries)
        return snapshot

    def seq_at(self, time: str) -> int:
        """The last sequence committed at or before a timestamp."""
        commits = range(1, self.head().seq + 1)
        return bisect_right(commits, time, key=lambda seq: self.head(seq).committed_at or "")

    def now(self) -> str:
        return timestamp(self.journal.now if self.journal.depth else self.engine.now())

    def schema(self) -> tuple[Environment, int]:
        """The Schema Environment and its version."""
        return self.engine.cached(_SCHEMA, self.schema_after)

    def schema_after(self, seq: int = tables.OPEN) -> tuple[Environment, int]:
        """What is installed before the first transaction makes up version 1."""
        environment, version = base_environment(), 1
        generic: list[str] | None = None
        sql = "SELECT after_seq, package, predicate FROM kip_schema WHERE after_seq < ?"
        for after_seq, package, predicate in self.store.rows(
            f"{sql} ORDER BY position", (seq or 1,)
        ):
            version += after_seq > 0
            if package is not None:
                environment = environment.with_package(Package(orjson.loads(package)))
            else:
                generic = [] if generic is None else generic
                generic += [predicate] if predicate else []
        return environment if generic is None else environment.with_generic(*generic), version

    def install(self, package: Package | None, predicates: Iterable[str] = ()) -> None:
        """Inside a write: activate a package or, given None, extend the generic package."""
        if package is not None:
            document = orjson.dumps(package.document).decode()
            self._extend(self.schema()[0].with_package(package), document, None)
            return
        for predicate in list(predicates) or [""]:
            extended = self.schema()[0].with_generic(*filter(None, [predicate]))
            self._extend(extended, None, predicate or None)

    def _extend(self, extended: Environment, document: str | None, predicate: str | None) -> None:
        environment, version = self.schema()
        if extended is not environment:
            seq = self.head().seq
            position = "(SELECT coalesce(max(position), 0) + 1 FROM kip_schema)"
            sql = f"INSERT INTO kip_schema VALUES ({position}, ?, ?, ?)"
            self.store.rows(sql, (seq, document, predicate))
            self.journal.cache_changed()
            self.journal.cache[_SCHEMA] = extended, version + (seq > 0)

    def snapshot(self, principal: Principal = THE_OWNER, seq: int | None = None) -> Snapshot:
        """Names resolve by today's schema at any sequence, since a lineage never changes."""
        head = self.head(seq)
        environment, version = self.schema()
        version = version if seq is None else head.schema_version
        if principal.gate:
            return principal.gate.snapshot(head, environment, version)
        return Snapshot(self.store, head, environment, version, principal)

    @contextmanager
    def write(
        self, principal: Principal = THE_OWNER, channel: str | None = None, *, join: bool = False
    ) -> Iterator[Transaction]:
        """One `space_seq`. With `join`, the one that the engine's open commit has, if any."""
        with self.journal:
            transaction = Transaction(self, principal, channel, join=join)
            yield transaction
            transaction.finish()

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """A write whose every effect is undone when it ends."""
        with suppress(_Undo), self.journal:
            yield
            raise _Undo


class _Undo(Exception):
    pass

"""What a check finds, and the ways of finding that the passes share."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, TypeAlias, TypeVar

from contexts.engine import Engine
from contexts.errors import excerpt
from contexts.store import Row, Store
from contexts.store.base import checksum

MOST_NAMED = 100
"""Faults of one code that a report spells out. It counts them all."""
_ROWS_AT_ONCE = 1000
_Item = TypeVar("_Item")


class Finding(NamedTuple):
    code: str
    message: str
    cure: Callable[[], object] | None = None


Pass: TypeAlias = Callable[[Engine], Iterable[Finding]]


class Layer(NamedTuple):
    """The tables of the engine, or of something above it, and how to check them."""

    statements: Sequence[str]
    passes: Sequence[Pass] = ()
    derived: Sequence[str] = ()
    """The tables that the passes can fill again from nothing."""
    word_indexes: Sequence[str] = ()


class Fault(NamedTuple):
    code: str
    message: str
    repairable: bool


@dataclass
class CheckReport:
    commits: int = 0
    handles: int = 0
    faults: list[Fault] = field(default_factory=list)
    """What is wrong now."""
    counts: Counter[str] = field(default_factory=Counter)
    """How many faults have each code, those that are not spelled out included."""
    repaired: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What is odd, though nothing is broken."""
    repairable: int = 0
    """How many of the faults a repair would try to mend."""

    @property
    def ok(self) -> bool:
        return not self.faults

    def add(self, finding: Finding) -> None:
        self.counts[finding.code] += 1
        self.repairable += finding.cure is not None
        if self.counts[finding.code] <= MOST_NAMED:
            # A damaged row's bytes may not be text.
            message = finding.message.encode(errors="backslashreplace").decode()
            self.faults.append(Fault(finding.code, message, finding.cure is not None))

    def compare_with(self, before_repair: "CheckReport") -> None:
        left = {fault[:2] for fault in self.faults}
        self.repaired = [f for f in before_repair.faults if f.repairable and f[:2] not in left]
        self._nothing_more_to_try()

    def give_up(self, why: str) -> None:
        self.add(Finding("unrepaired", why))
        self._nothing_more_to_try()

    def _nothing_more_to_try(self) -> None:
        self.faults = [fault._replace(repairable=False) for fault in self.faults]
        self.repairable = 0


def offenders(store: Store, code: str, rules: dict[str, str]) -> Iterator[Finding]:
    """`rules` has each message, and a query whose rows fill its blanks."""
    for message, sql in rules.items():
        for row in store.stream(sql):
            yield Finding(code, message.format(*map(excerpt, row)))


def derived_table(
    store: Store, table: str, source: str, wanted: Callable[[], Iterable[Row]], sum_: Any = None
) -> Iterator[Finding]:
    """Compare a table with the rows that it should have, or with their checksum if known."""
    should, has = sum_ or checksum(wanted()), checksum(store.stream(f"SELECT * FROM {table}"))

    def refill() -> None:
        store.rows(f"DELETE FROM {table}")
        for rows in batches(wanted()):
            store.run_many(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    if should != has:
        sizes = f"it has {has.rows:,} rows, and they give {should.rows:,}"
        yield Finding("index", f"The table {table} differs from {source}: {sizes}.", refill)


def word_index(
    store: Store, name: str, wanted: Callable[[], Iterable[list[tuple[int, str]]]]
) -> Iterator[Finding]:
    def refill() -> None:
        store.empty_word_index(name)
        for entries in wanted():
            store.index_words(name, entries)

    if not store.word_index_holds(name, (entry for entries in wanted() for entry in entries)):
        yield Finding("index", f"The word index {name} differs from the texts.", refill)


def batches(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    rest = iter(items)
    while batch := list(islice(rest, _ROWS_AT_ONCE)):
        yield batch

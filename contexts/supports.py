"""Supports: the stored reasons why a sentex is held without, or besides, being asserted."""

import json
from collections.abc import Collection, Iterable
from typing import NamedTuple

from contexts.journal import Journal
from contexts.spans import ALWAYS, Spans
from contexts.store import Row, Store

DIRECT = 2**40
"""A direct support's id is this plus the handle of its record. Firings count up from 1."""
_COLUMNS = "id, conclusion, rule, facts, edges, during"
_DIRECT_COLUMNS = f"{DIRECT} + record, conclusion, NULL, CAST(record AS TEXT), '', during"
ALL_SUPPORTS = (
    f"(SELECT {_COLUMNS}, added, removed FROM supports UNION ALL "
    f"SELECT {_DIRECT_COLUMNS}, added, nullif(removed, 0) FROM direct_supports) AS p"
)
"""Both kinds, as if they were one table like `supports`."""

_SELECT = f"SELECT {_COLUMNS} FROM supports "
_SELECT_DIRECT = f"SELECT {_DIRECT_COLUMNS} FROM direct_supports "
_OF = (
    _SELECT + "WHERE conclusion IN ({}) AND removed IS NULL UNION ALL "
    + _SELECT_DIRECT + "WHERE conclusion IN ({}) AND removed = 0"
)  # fmt: skip
_THEN = "WHERE added <= ? AND (removed > ? OR coalesce(removed, 0) = 0) AND conclusion IN ({})"
_RESTING = _SELECT + "JOIN premises ON support = id WHERE premise IN ({})"
_TOUCHING = f"{_OF} UNION ALL {_RESTING}"
_INSERT = "INSERT INTO supports VALUES (?, ?, ?, ?, ?, nullif(?, ''), ?, NULL)"
_INSERT_DIRECT = "INSERT INTO direct_supports VALUES (?, 0, ?, nullif(?, ''), ?)"
_CLOSE_DIRECT = (
    "UPDATE direct_supports SET removed = ? WHERE conclusion = ? AND removed = 0 AND record = ?"
)
_LOOSE = (
    "SELECT stated, belief, predicate, creator FROM sentexes s WHERE handle = ? "
    "AND removed IS NULL "
    "AND NOT EXISTS (SELECT 1 FROM supports WHERE conclusion = s.handle AND removed IS NULL) "
    "AND NOT EXISTS (SELECT 1 FROM direct_supports WHERE conclusion = s.handle AND removed = 0) "
    "AND NOT EXISTS (SELECT 1 FROM premises WHERE premise = s.handle) "
    "AND NOT EXISTS (SELECT 1 FROM sentexes WHERE target = s.handle AND removed IS NULL) "
    "AND NOT EXISTS (SELECT 1 FROM mentions WHERE key = ?)"
)
_NAMED = (
    "SELECT 1 FROM sentexes WHERE target = ? AND removed IS NULL "
    "UNION ALL SELECT 1 FROM mentions WHERE key = ? LIMIT 1"
)
_MOST_WAITING = 2000


class Support(NamedTuple):
    """A firing of `rule`; or, with no rule, a reason that a layer above gave directly.

    The one fact of a direct support is a record. The layer must end it before the record goes.
    """

    id: int
    conclusion: int
    rule: int | None
    facts: tuple[int, ...]
    edges: tuple[int, ...]
    during: Spans

    @property
    def premises(self) -> set[int]:
        return {*self.facts, *self.edges} | (set() if self.rule is None else {self.rule})


def _joined(handles: Iterable[int]) -> str:
    return " ".join(map(str, handles))


def _encoded(during: Spans) -> str:
    return "" if during == ALWAYS else json.dumps(during)


def read_during(during: str | None) -> Spans:
    return ALWAYS if during is None else tuple(json.loads(during))


def _decode(rows: list[Row]) -> list[Support]:
    if not rows:
        return []
    return [
        Support(
            number,
            conclusion,
            rule,
            tuple(map(int, facts.split())),
            tuple(map(int, edges.split())),
            read_during(during),
        )
        for number, conclusion, rule, facts, edges, during in sorted(set(rows))
    ]


def has_supports(store: Store) -> bool:
    """Whether any has ever been stored."""
    return bool(store.rows(f"SELECT 1 FROM {ALL_SUPPORTS} LIMIT 1"))


def supports_of(store: Store, handles: Collection[int], as_of: int | None = None) -> list[Support]:
    if as_of is None:
        return _decode(store.rows_in(_OF, handles))
    firings = store.rows_in(_SELECT + _THEN, handles, as_of, as_of)
    return _decode(firings + store.rows_in(_SELECT_DIRECT + _THEN, handles, as_of, as_of))


class SupportTable:
    """New firings wait in memory until the next read or `flush`, and are written together."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._store = journal.store
        self._waiting: list[tuple[int, int, tuple[int, ...], tuple[int, ...], Spans]] = []
        journal.on_rollback(self._waiting.clear)

    def loose(self, handle: int) -> Row | None:
        """A live sentex's `stated`, `belief`, predicate and creator, if it is tied to nothing.

        That is, if nothing supports it, rests on it or names it.
        """
        if self._waiting:
            self.flush()
        found = self._store.rows(_LOOSE, (handle, f"(sentexHandle {handle})"))
        return found[0] if found else None

    def is_named(self, handle: int) -> bool:
        """Whether a sentex may name this one."""
        return bool(self._store.rows(_NAMED, (handle, f"(sentexHandle {handle})")))

    def _select(self, sql: str, handles: Collection[int]) -> list[Support]:
        self.flush()
        return _decode(self._store.rows_in(sql, handles))

    def of(self, handles: Collection[int]) -> list[Support]:
        return self._select(_OF, handles)

    def some_firings_for(self, handle: int, most: int) -> list[Support]:
        self.flush()
        sql = _SELECT + "WHERE conclusion = ? AND removed IS NULL LIMIT ?"
        return _decode(self._store.rows(sql, (handle, most)))

    def resting_on(self, handles: Collection[int]) -> list[Support]:
        """The firings that have any of these as a premise."""
        return self._select(_RESTING, handles)

    def touching(self, handles: Collection[int]) -> list[Support]:
        """The supports of these sentexes, and the firings that rest on them."""
        return self._select(_TOUCHING, handles)

    def firings(self, rule: int, facts: Iterable[int]) -> list[Support]:
        self.flush()
        sql = _SELECT + "WHERE rule = ? AND facts = ? AND removed IS NULL"
        return _decode(self._store.rows(sql, (rule, _joined(facts))))

    def add(
        self,
        conclusion: int,
        rule: int,
        facts: tuple[int, ...],
        edges: tuple[int, ...],
        during: Spans,
    ) -> None:
        """Note a firing. `Settlement.run` ends with the flush that this needs."""
        self._journal.changed = True
        self._waiting.append((conclusion, rule, facts, edges, during))
        if len(self._waiting) >= _MOST_WAITING:
            self.flush()

    def add_direct(self, conclusion: int, record: int, during: Spans) -> None:
        journal = self._journal
        journal.changed = True
        self._store.rows(_INSERT_DIRECT, (conclusion, record, _encoded(during), journal.head + 1))

    def close_direct(self, conclusion: int, record: int) -> None:
        journal = self._journal
        journal.changed = True
        self._store.rows(_CLOSE_DIRECT, (journal.head + 1, conclusion, record))

    def flush(self) -> None:
        if not self._waiting:
            return
        commit = self._journal.commit
        number = self._journal.take_numbers("supports", "id", len(self._waiting)) - 1
        rows, premises = [], []
        for conclusion, rule, facts, edges, during in self._waiting:
            number += 1
            spans = _encoded(during)
            rows.append((number, conclusion, rule, _joined(facts), _joined(edges), spans, commit))
            premises += [(premise, number) for premise in {rule, *facts, *edges}]
        self._waiting.clear()
        self._store.run_many(_INSERT, rows)
        self._store.run_many("INSERT INTO premises VALUES (?, ?)", premises)

    def close(self, supports: Collection[Support]) -> None:
        firings = []
        for support in supports:
            if support.rule is None:
                self.close_direct(support.conclusion, support.facts[0])
            else:
                firings.append(support)
        if not firings:
            return
        self._journal.changed = True
        self._store.rows_in(
            "UPDATE supports SET removed = ? WHERE id IN ({})",
            [support.id for support in firings],
            self._journal.commit,
        )
        self._store.run_many(
            "DELETE FROM premises WHERE premise = ? AND support = ?",
            [(premise, support.id) for support in firings for premise in support.premises],
        )

"""Supports: the stored reasons why a sentex is held without, or besides, being asserted."""

import json
from collections.abc import Collection, Iterable
from typing import NamedTuple

from contexts.journal import Journal
from contexts.spans import ALWAYS, Spans
from contexts.store import Row, Store

_SELECT = "SELECT id, conclusion, rule, facts, edges, during FROM supports "
_OF = _SELECT + "WHERE conclusion IN ({}) AND removed IS NULL"
_RESTING = _SELECT + "JOIN premises ON support = id WHERE premise IN ({})"
_TOUCHING = f"{_OF} UNION ALL {_RESTING}"


class Support(NamedTuple):
    """A firing of `rule`; or, with no rule, a reason that a layer above gave directly."""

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
            ALWAYS if during is None else tuple(json.loads(during)),
        )
        for number, conclusion, rule, facts, edges, during in sorted(set(rows))
    ]


def supports_of(store: Store, handles: Collection[int], as_of: int | None = None) -> list[Support]:
    if as_of is None:
        return _decode(store.rows_in(_OF, handles))
    then = _SELECT + "WHERE added <= ? AND coalesce(removed, ?) > ? AND conclusion IN ({})"
    return _decode(store.rows_in(then, handles, as_of, as_of + 1, as_of))


class SupportTable:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._store = journal.store

    def of(self, handles: Collection[int]) -> list[Support]:
        return supports_of(self._store, handles)

    def resting_on(self, handles: Collection[int]) -> list[Support]:
        return _decode(self._store.rows_in(_RESTING, handles))

    def touching(self, handles: Collection[int]) -> list[Support]:
        """The supports of these sentexes, and those that rest on them."""
        return _decode(self._store.rows_in(_TOUCHING, handles))

    def firings(self, rule: int, facts: Iterable[int]) -> list[Support]:
        sql = _SELECT + "WHERE rule = ? AND facts = ? AND removed IS NULL"
        return _decode(self._store.rows(sql, (rule, _joined(facts))))

    def add(
        self,
        conclusion: int,
        rule: int | None,
        facts: tuple[int, ...],
        edges: tuple[int, ...],
        during: Spans,
    ) -> None:
        self._journal.changed = True
        spans = None if during == ALWAYS else json.dumps(during)
        ((last,),) = self._store.rows("SELECT coalesce(max(id), 0) FROM supports")
        support = Support(last + 1, conclusion, rule, facts, edges, during)
        self._store.rows(
            "INSERT INTO supports VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
            (*support[:3], _joined(facts), _joined(edges), spans, self._journal.commit),
        )
        self._store.run_many(
            "INSERT INTO premises VALUES (?, ?)", [(p, support.id) for p in support.premises]
        )

    def close(self, supports: Collection[Support]) -> None:
        if not supports:
            return
        self._journal.changed = True
        self._store.rows_in(
            "UPDATE supports SET removed = ? WHERE id IN ({})",
            [support.id for support in supports],
            self._journal.commit,
        )
        self._store.run_many(
            "DELETE FROM premises WHERE premise = ? AND support = ?",
            [(premise, support.id) for support in supports for premise in support.premises],
        )

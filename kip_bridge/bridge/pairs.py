"""Which Assertion goes with which sentex, and on which side the pair began."""

from collections.abc import Iterable
from typing import NamedTuple

from contexts.journal import Journal
from contexts.spans import ALWAYS, DAWN, DOOM, Spans
from contexts.store import Row
from contexts.supports import read_during
from kip_bridge.store.elements import Element

KIP, MOVE, ENDORSEMENT = "kip", "move", "endorsement"
SOURCE = "sentex"
"""The key in `_system`, never shown, of the sentex that a mirrored element was made from."""

_SELECT = "SELECT assertion, sentex, proposition, origin FROM kip_pairs WHERE "
_CLAIM = (
    f"SELECT handle, sentence, context, creator, coalesce(valid_from, {DAWN}), "
    f"coalesce(valid_until, {DOOM}) FROM kip_pairs JOIN sentexes ON handle = sentex "
    "WHERE assertion = ? AND removed IS NULL"
)
_BACKED = (
    "SELECT sentex, during FROM kip_pairs JOIN direct_supports ON conclusion = sentex "
    "WHERE assertion = ? AND removed = 0 AND record = ?"
)


class Pair(NamedTuple):
    assertion: str
    sentex: int
    proposition: str
    origin: str


class Claim(NamedTuple):
    """As much of a live sentex as a correction needs to know."""

    handle: int
    text: str
    context: str
    creator: str | None
    period: Spans


def number_of(element_id: str) -> int:
    return int(element_id[2:])


def source_of(element: Element) -> int | None:
    """The sentex that a mirror was made from. None for what began as KIP."""
    source: int | None = element["_system"].get(SOURCE)
    return source


def _decoded(rows: list[Row]) -> list[Pair]:
    return [Pair(f"A-{row[0]}", row[1], f"P-{row[2]}", row[3]) for row in sorted(rows)]


class Pairs:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._store = journal.store
        self._highest_paired = 0

    def add(self, assertion: Element, sentex: int, origin: str) -> None:
        if sentex > self._highest_paired:
            self._highest_paired = sentex
        row = number_of(assertion["id"]), sentex, number_of(assertion["proposition"]["id"]), origin
        self._store.rows("INSERT INTO kip_pairs VALUES (?, ?, ?, ?)", row)

    def of_sentex(self, handle: int) -> list[Pair]:
        if handle > max(self._journal.head_handle, self._highest_paired):
            return []  # It is this transaction's own, so no one else has paired it.
        return _decoded(self._store.rows(_SELECT + "sentex = ?", (handle,)))

    def of_assertion(self, assertion_id: str) -> Pair | None:
        rows = self._store.rows(_SELECT + "assertion = ?", (number_of(assertion_id),))
        return _decoded(rows)[0] if rows else None

    def claim_of(self, assertion_id: str) -> Claim | None:
        """None if it has none, or that has gone."""
        for handle, text, context, creator, start, end in self._store.rows(
            _CLAIM, (number_of(assertion_id),)
        ):
            period = ALWAYS if (start, end) == ALWAYS else (start, end)
            return Claim(handle, text, context, creator, period)
        return None

    def backed_by(self, assertion_id: str, record: int) -> tuple[int, Spans] | None:
        """The sentex that this version of an Assertion supports, if any, and when it counts."""
        for claim, during in self._store.rows(_BACKED, (number_of(assertion_id), record)):
            return claim, read_during(during)
        return None

    def of_propositions(self, ids: Iterable[str]) -> list[Pair]:
        asserting = "assertion IN (SELECT number FROM kip_assertions WHERE proposition IN ({}))"
        return _decoded(self._store.rows_in(_SELECT + asserting, ids))

    def proposition_for(self, key: str) -> str | None:
        """The Proposition of a live sentex with this sentence or its negation."""
        rows = self._store.rows(
            "SELECT proposition FROM sentexes JOIN kip_pairs ON sentex = handle "
            f"WHERE lookup = ? AND removed IS NULL AND origin <> '{ENDORSEMENT}' LIMIT 1",
            (key,),
        )
        return f"P-{rows[0][0]}" if rows else None

    def proposition_behind(self, handle: int) -> str | None:
        """The Proposition of a sentex, or of the one that it rebuts."""
        quoted = "SELECT source FROM quotations q JOIN sentexes s ON s.handle = source WHERE "
        quoted += "q.handle = ? AND s.lookup = (SELECT lookup FROM sentexes WHERE handle = ?)"
        handles = [handle, *(row[0] for row in self._store.rows(quoted, (handle, handle)))]
        pairs = (pair for each in handles for pair in self.of_sentex(each))
        return next((pair.proposition for pair in pairs if pair.origin != ENDORSEMENT), None)

    def forget(self, assertion_ids: Iterable[str]) -> None:
        """A support is found through its pair, so the caller must see to ending those."""
        sql = "DELETE FROM kip_pairs WHERE assertion IN ({})"
        self._store.rows_in(sql, map(number_of, assertion_ids))

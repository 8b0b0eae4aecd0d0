"""What `Visibility` has said of many elements, kept from commit to commit.

A broad read would otherwise decode and judge every candidate again after each write. The census
decides nothing itself. It has one byte for each element, which SQL can test, and it asks again
about whatever a commit may have changed.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson

from contexts.access.sight import Sight
from kip_bridge.bridge.pairs import number_of
from kip_bridge.governance.visibility import WHOLE, Seen, Visibility, visibility_for
from kip_bridge.schema import Environment
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import KINDS, LETTERS, Element, is_id
from kip_bridge.store.snapshot import Bound
from kip_bridge.store.tables import COLUMNS, TABLES, column_values

if TYPE_CHECKING:
    from kip_bridge.bridge.bridge import Bridge

_UNKNOWN, _WHOLE, _BARE, _HIDDEN = range(4)
_PAGE = 2_000
_FEW_UNKNOWN = 64
"""So few are quicker to judge than to look for among a query's candidates."""
_MOST_FOLLOWED = 5_000
"""Transactions. Left behind by more, it starts again and judges only what it is asked about."""


class Candidates(NamedTuple):
    """The versions of one kind that hold at a sequence, and whose index columns match."""

    kind: str
    seq: int
    equal: Mapping[str, Any]
    bounds: Sequence[Bound]


def indexed_values(element: Element, schema: Environment) -> Json:
    """What the index would hold for an element as it is shown."""
    values = dict(zip(COLUMNS[element["kind"]], column_values(element, schema), strict=True))
    values["state"] = element["_system"]["state"]
    return values


def census_for(bridge: Bridge, sight: Sight) -> Census | None:
    """None in the middle of a write, which may yet be undone."""
    if bridge.space.journal.changed:
        return None
    # It is put back only when it is up to date, so an interrupt leaves none half so.
    census: Census = sight.views.pop(Census, None) or Census(bridge, sight)
    census.catch_up()
    sight.views[Census] = census
    return census


class Census:
    """One for each Sight, and so dropped at any change of grants, levels or bindings."""

    def __init__(self, bridge: Bridge, sight: Sight) -> None:
        self._bridge, self._sight = bridge, sight
        self._space, self._store = bridge.space, bridge.space.store
        self._start_again()

    def _start_again(self) -> None:
        self._commit, self._seq = self._space.journal.head, self._space.head().seq
        self._marks = {letter: bytearray() for letter in KINDS}
        self._bare: dict[str, dict[str, tuple[Seen, Json]]] = {letter: {} for letter in KINDS}
        """Each with the index columns of what is shown."""
        self._fleeting: set[str] = set()
        self._make_room()

    def _make_room(self) -> None:
        head = self._space.head()
        sizes = head.concepts, head.propositions, head.assertions, head.evidence, head.activities
        for letter, size in zip("CPAEX", sizes, strict=True):
            self._marks[letter] += bytes(size - len(self._marks[letter]))

    # Asking it

    def of(self, element_id: str) -> Seen | None:
        """The verdict on an element that has been judged."""
        mark = self._mark(element_id)
        if mark == _BARE:
            return self._bare[element_id[0]][element_id][0]
        return WHOLE if mark == _WHOLE else None

    def judge(self, ids: Iterable[str], newest: Mapping[str, Element] | None = None) -> None:
        """Get a verdict on those that have none. `newest` saves reading some of them again."""
        unknown = [each for each in ids if self._mark(each) == _UNKNOWN]
        for start in range(0, len(unknown), _PAGE):
            page, watched = unknown[start : start + _PAGE], _Watched(self._bridge, self._sight)
            if newest:
                for element_id in page:
                    watched.newest.remember(newest[element_id])
            watched.prepare(page)
            for element_id in page:
                watched.of(element_id)
            # Those on their parts too, so that a change to one of these is noticed.
            for element_id, verdict in watched.verdicts():
                if self._mark(element_id) == _UNKNOWN:
                    self._note(element_id, verdict, fleeting=element_id in watched.fleeting)

    def hides_any(self, kind: str) -> bool:
        return _HIDDEN in self._marks[LETTERS[kind]]

    def not_hidden(self, candidates: Candidates, limit: int | None) -> list[int]:
        """The numbers of the candidates, less those known to be hidden."""
        order = "" if limit is None else f" ORDER BY number LIMIT {limit:d}"
        return self._select("number", candidates, "<>", _HIDDEN, order)

    def count(self, candidates: Candidates, loosely: Mapping[str, Any]) -> int:
        """How many are shown with these columns. What is shown bare is stored with `loosely`."""
        letter = LETTERS[candidates.kind]
        marks = self._marks[letter]
        if marks.count(_UNKNOWN) <= _FEW_UNKNOWN:
            unknown = list(_places(marks, _UNKNOWN))
        else:
            unknown = self._select("number", candidates._replace(equal=loosely), "=", _UNKNOWN)
        self.judge(f"{letter}-{number}" for number in unknown)
        wanted = candidates.equal.items()
        bare = sum(
            wanted <= columns.items() and columns["since"] <= candidates.seq
            for _, columns in self._bare[letter].values()
        )
        return self._select("count(*)", candidates, "=", _WHOLE)[0] + bare

    def _select(
        self, what: str, candidates: Candidates, comparison: str, mark: int, rest: str = ""
    ) -> list[int]:
        kind, seq, equal, bounds = candidates
        tests = [("since", "<=", seq), ("until", ">", seq), *bounds]
        tests += [(column, "=", value) for column, value in equal.items()]
        where = " AND ".join(f"{column} {test} ?" for column, test, _ in tests)
        where += f" AND substr(?, CAST(number AS INTEGER), 1) {comparison} ?"
        values = [*(test[2] for test in tests), bytes(self._marks[LETTERS[kind]]), bytes([mark])]
        rows = self._store.rows(f"SELECT {what} FROM {TABLES[kind]} WHERE {where}{rest}", values)
        return [row[0] for row in rows]

    def _mark(self, element_id: str) -> int:
        return self._marks[element_id[0]][int(element_id[2:]) - 1]

    def _note(self, element_id: str, verdict: Seen | None, *, fleeting: bool) -> None:
        if fleeting:
            self._fleeting.add(element_id)
            if verdict and verdict.bare:
                # Where a reply leads back to the element, its first witness depends on who asks.
                verdict = visibility_for(self._bridge, self._sight).of(element_id)
        mark = _HIDDEN if verdict is None else _WHOLE
        if verdict and verdict.bare:
            columns = indexed_values(verdict.bare, self._space.schema()[0])
            columns["since"] = verdict.bare["_system"]["space_seq"]
            mark, self._bare[element_id[0]][element_id] = _BARE, (verdict, columns)
        self._marks[element_id[0]][number_of(element_id) - 1] = mark

    def _forget(self, element_id: str) -> None:
        self._marks[element_id[0]][number_of(element_id) - 1] = _UNKNOWN
        self._bare[element_id[0]].pop(element_id, None)

    # Following the commits

    def catch_up(self) -> None:
        commit, seq = self._space.journal.head, self._space.head().seq
        if commit == self._commit:
            return
        for element_id in self._fleeting:
            self._forget(element_id)
        self._fleeting = set()
        self._make_room()
        if seq - self._seq > _MOST_FOLLOWED or not self._follow(self._seq):
            self._start_again()
        self._commit, self._seq = commit, seq

    def _follow(self, after: int) -> bool:
        """False if a verdict has changed that others may rest on."""
        rows = self._store.rows("SELECT changes FROM kip_transactions WHERE seq > ?", (after,))
        entries = [entry for (encoded,) in rows for entry in orjson.loads(encoded)]
        by_level = self._sight.by_level
        # A correction is as secret as all that it corrects, however far back.
        if by_level and any("fields.supersedes" in each.get("touched", ()) for each in entries):
            return False
        changed = {entry["id"] for entry in entries}
        # A new Assertion can show the words that it uses, and make its Proposition secret.
        for element_id in self._used_by([each for each in changed if each[0] == "A"]):
            if self._mark(element_id) != _WHOLE or (by_level and element_id[0] == "P"):
                changed.add(element_id)
        seen = {each: verdict for each in changed if (verdict := self.of(each))}
        for element_id in changed:
            self._forget(element_id)
        self.judge(seen)
        return self._fleeting.isdisjoint(seen) and all(self.of(e) == seen[e] for e in seen)

    def _used_by(self, assertions: Collection[str]) -> set[str]:
        sql = "SELECT proposition, asserted_by FROM kip_assertions WHERE number IN ({})"
        used = {
            each for row in self._store.rows_in(sql, map(number_of, assertions)) for each in row
        }
        propositions = [number_of(each) for each in used if each and each[0] == "P"]
        sql = "SELECT subject, object FROM kip_propositions WHERE number IN ({})"
        used.update(end for row in self._store.rows_in(sql, propositions) for end in row)
        return {each for each in used if each and is_id(each)}


def _places(marks: bytearray, mark: int) -> Iterator[int]:
    """Counted from 1, as elements are."""
    place = 0
    while place := marks.find(mark, place) + 1:
        yield place


class _Watched(Visibility):
    """Notes the verdicts that a commit could change without touching the element or its uses.

    Those are the ones that rest on a sentex whose supports come and go, or on a hidden part.
    """

    def __init__(self, bridge: Bridge, sight: Sight) -> None:
        super().__init__(bridge, sight)
        self.fleeting: set[str] = set()
        self._doubts = 0

    def verdicts(self) -> Iterable[tuple[str, Seen | None]]:
        return self._verdicts.items()

    def of(self, element_id: str) -> Seen | None:
        before = self._doubts + self._witnesses.unsettled
        verdict = super().of(element_id)
        if self._doubts + self._witnesses.unsettled != before:
            self.fleeting.add(element_id)
        # For the element that this one is a part of.
        self._doubts += verdict is None or element_id in self.fleeting
        return verdict

    def _can_read_move(self, handle: int) -> bool:
        readable = super()._can_read_move(handle)
        self._doubts += not self._sight.is_settled(handle)
        return readable

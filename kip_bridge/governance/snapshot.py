"""A principal's reads: what it may not see is absent from all of them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from contexts.access.grants import last_change
from contexts.access.sight import Sight
from contexts.store import Row
from kip_bridge.governance.census import Candidates, Census, census_for, indexed_values
from kip_bridge.governance.redaction import redacted
from kip_bridge.governance.visibility import Seen, Visibility, parts_of, visibility_for
from kip_bridge.schema import SYMBOL_TYPE, Environment
from kip_bridge.schema.generic import Names
from kip_bridge.schema.refs import GENERIC_ID
from kip_bridge.schema.values import Json
from kip_bridge.store import changes
from kip_bridge.store.elements import Element
from kip_bridge.store.records import read_record
from kip_bridge.store.snapshot import Bound, Head, Principal, Snapshot
from kip_bridge.store.tables import BROAD_COLUMNS

if TYPE_CHECKING:
    from kip_bridge.bridge.bridge import Bridge

_SCANNED = frozenset((*BROAD_COLUMNS, "state", "stance", "mode", "status"))
_COUNTED = _SCANNED | {"subject", "object"}
_MANY = 32
"""Elements read at once. Fewer are judged afresh, so that a lookup never waits for the census."""


class RestrictedSnapshot(Snapshot):
    restricted = True

    def __init__(
        self,
        bridge: Bridge,
        sight: Sight,
        head: Head,
        schema: Environment,
        version: int,
        principal: Principal,
    ) -> None:
        self._bridge, self._sight = bridge, sight
        super().__init__(bridge.space.store, head, self.narrowed(schema), version, principal)
        self._stored: dict[str, Element] = {}
        self._bare: set[str] = set()

    @property
    def visibility(self) -> Visibility:
        return visibility_for(self._bridge, self._sight)

    def narrowed(self, schema: Environment) -> Environment:
        return schema.with_generic_names(lambda names: _UsedNames(names, self))

    def admit(self, rows: list[Row]) -> list[Element]:
        rows.sort()
        stored = [read_record(row[-1]) for row in rows]
        verdict_on, admitted = self._judge(stored), []
        for element in stored:
            seen, element_id = verdict_on(element["id"]), element["id"]
            if seen and seen.bare is None:
                shown = redacted(element, self._is_hidden)
                if shown is not element:
                    self._stored[element_id] = element
            elif seen and seen.bare and seen.bare["_system"]["space_seq"] <= self.seq:
                shown = seen.bare
                self._bare.add(element_id)
            else:
                continue
            self._known[element_id] = shown
            admitted.append(shown)
        return admitted

    def _judge(self, stored: list[Element]) -> Callable[[str], Seen | None]:
        space, by_id = self._bridge.space, {element["id"]: element for element in stored}
        are_newest = self.seq >= space.head().seq and not space.journal.depth
        if len(stored) >= _MANY and (census := census_for(self._bridge, self._sight)):
            census.judge(by_id, by_id if are_newest else None)
            return census.of
        visibility = self.visibility
        for element in stored if are_newest else ():
            visibility.newest.remember(element)
        visibility.prepare(by_id)
        return visibility.of

    def _is_hidden(self, element_id: str) -> bool:
        visibility = self.visibility
        return not visibility.of(element_id) and visibility.newest.get(element_id) is not None

    def remember(self, element: Element, record: int | None = None, text: str = "") -> None:
        self._stored[element["id"]] = element
        super().remember(redacted(element, self._is_hidden), record, text)

    def stored(self, element_id: str) -> Element:
        shown = self.need(element_id)
        return self._stored.get(element_id, shown)

    def is_bare(self, element_id: str) -> bool:
        return self.get(element_id) is not None and element_id in self._bare

    def select(
        self,
        kind: str,
        equal: Mapping[str, Any],
        column: str | None = None,
        among: Collection[Any] = (),
        bounds: Sequence[Bound] = (),
        limit: int | None = None,
    ) -> list[Element]:
        """The index holds what is stored, so each element is tested again as it is shown."""
        if kind == "concept" and bounds:
            equal = dict(equal)
            for name, comparison, value in bounds:
                if comparison == "=" and equal.setdefault(name, value) != value:
                    return []
            bounds = [bound for bound in bounds if bound[1] != "="]
        wanted = {name: {value} for name, value in equal.items()}
        if column and column != "number":
            wanted[column] = set(among)
        if kind == "concept" and self._may_be_bare(wanted):
            found = self._concepts(equal, column, among, bounds, limit, wanted)
        else:
            loosely = self._loosened(kind, equal)
            found = self._all(kind, loosely, column, among, bounds, limit, wanted)
        return found[:limit]

    def _loosened(self, kind: str, equal: Mapping[str, Any]) -> Mapping[str, Any]:
        """Less the columns in which a bare element may differ from what is stored."""
        if kind not in ("concept", "proposition"):
            return equal
        symbol = self.schema.lineage(SYMBOL_TYPE)
        return {
            name: value
            for name, value in equal.items()
            if name != "state" and (name, value) != ("type", symbol)
        }

    def _census(self, equal: Mapping[str, Any], broad: frozenset[str]) -> Census | None:
        return census_for(self._bridge, self._sight) if broad.issuperset(equal) else None

    def rows(
        self,
        kind: str,
        equal: Mapping[str, Any],
        column: str | None,
        among: Collection[Any],
        bounds: Sequence[Bound],
        limit: int | None,
    ) -> list[Row]:
        """A scan does not fetch what is already known to be hidden."""
        census = None if column else self._census(equal, _SCANNED)
        if census is None or not census.hides_any(kind):
            return super().rows(kind, equal, column, among, bounds, limit)
        numbers = census.not_hidden(Candidates(kind, self.seq, equal, bounds), limit)
        return super().rows(kind, {}, "number", numbers, (), None)

    def count(self, kind: str, equal: Mapping[str, Any], bounds: Sequence[Bound] = ()) -> int:
        census = None if kind == "concept" and bounds else self._census(equal, _COUNTED)
        if census is None:
            return len(self.select(kind, equal, bounds=bounds))
        return census.count(Candidates(kind, self.seq, equal, bounds), self._loosened(kind, equal))

    def _all(
        self,
        kind: str,
        equal: Mapping[str, Any],
        column: str | None,
        among: Collection[Any],
        bounds: Sequence[Bound],
        limit: int | None,
        wanted: dict[str, set[Any]],
    ) -> list[Element]:
        """Reads on past hidden elements until it has `limit`."""
        found: list[Element] = []
        after: list[Bound] = []
        # Of an element that is shown whole, redaction changes no column but this one.
        untested = {n: v for n, v in wanted.items() if n not in equal or n == "merged_into"}
        while True:
            rows = self.rows(kind, equal, column, among, [*bounds, *after], limit)
            found += [
                each
                for each in self.admit(rows)
                if self._fits(each, wanted if each["id"] in self._bare else untested)
            ]
            if limit is None or column or len(rows) < limit or len(found) >= limit:
                return found
            after = [("number", ">", rows[-1][0])]

    def _may_be_bare(self, wanted: dict[str, set[Any]]) -> bool:
        symbol = self.schema.lineage(SYMBOL_TYPE)
        only_shown = wanted.keys() <= {"type", "name", "key", "state"}
        return bool(wanted) and only_shown and symbol in wanted.get("type", {symbol})

    def _concepts(
        self,
        equal: Mapping[str, Any],
        column: str | None,
        among: Collection[Any],
        bounds: Sequence[Bound],
        limit: int | None,
        wanted: dict[str, set[Any]],
    ) -> list[Element]:
        """A Concept that is shown bare is a Symbol, and is found by the word that moves use."""
        words = wanted.get("name") or wanted.get("key")
        if not words or column == "number":
            by_number = column if column == "number" else None
            return self._all("concept", {}, by_number, among, bounds, limit, wanted)
        symbols, actors = self._bridge.symbols, self._bridge.actors
        named = {
            find(word) for word in words for find in (symbols.concept_named, actors.concept_of)
        }
        found = self._all("concept", equal, column, among, bounds, None, wanted)
        if numbers := [int(each[2:]) for each in named - {e["id"] for e in found} if each]:
            found += self._all("concept", {}, "number", numbers, bounds, None, wanted)
        return sorted(found, key=lambda each: int(each["id"][2:]))

    def _fits(self, element: Element, wanted: dict[str, set[Any]]) -> bool:
        if not wanted:
            return True
        if len(wanted) == 1 and "state" in wanted:
            return element["_system"]["state"] in wanted["state"]
        values = indexed_values(element, self.schema)
        values["number"] = int(element["id"][2:])
        return all(values[name] in among for name, among in wanted.items())

    def entries(self, seq: int, entries: list[Json]) -> list[Json]:
        """A bare element has one change: its creation, with the first move that shows it."""
        self.load([entry["id"] for entry in entries])
        shown: dict[str, Json] = {}
        for entry in entries:
            element = self.get(entry["id"])
            if element is None:
                continue
            for bare in self._bare_in(element):
                if bare["_system"]["space_seq"] == seq:
                    shown.setdefault(bare["id"], changes.entry("create", bare))
            if element["id"] not in self._bare:
                shown[element["id"]] = _redacted_entry(entry, self._is_hidden)
        return list(shown.values())

    def _bare_in(self, element: Element) -> list[Element]:
        near = self.get_many(parts_of(element))
        far = self.get_many([part for each in near for part in parts_of(each)])
        return [each for each in (*far, *near, element) if each["id"] in self._bare]

    def unchanged_access_since(self, seq: int) -> bool:
        return last_change(self.store) <= self._bridge.space.head(seq).commit_number


def _redacted_entry(entry: Json, is_hidden: Callable[[str], bool]) -> Json:
    target = entry.get("refs", {}).get("merged_into")
    if target and is_hidden(target):
        return {name: value for name, value in entry.items() if name != "refs"}
    return entry


class _UsedNames(Names):
    """The generic predicates that a readable Proposition has. Each is looked into when asked."""

    def __init__(self, names: Names, snapshot: RestrictedSnapshot) -> None:
        self._names, self._snapshot = names, snapshot

    def __contains__(self, name: str) -> bool:
        lineage = f"{GENERIC_ID}/{name}"
        return name in self._names and self._snapshot.visibility.uses_predicate(lineage)

    def __len__(self) -> int:
        return len(self.listed())

    def listed(self) -> list[str]:
        return [name for name in self._names.listed() if name in self]

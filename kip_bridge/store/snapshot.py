"""Reading the elements of a Space as they stood at one sequence."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from contexts.store.base import Row, Store
from kip_bridge.errors import KipError
from kip_bridge.schema import Environment
from kip_bridge.schema.values import brief
from kip_bridge.store.elements import KINDS, SPACE_ID, Element, id_order, is_id, links_of
from kip_bridge.store.records import read_record
from kip_bridge.store.tables import BROAD_COLUMNS, TABLES

if TYPE_CHECKING:
    from kip_bridge.governance.gate import Gate

Bound: TypeAlias = tuple[str, str, Any]
"""A column, a SQL comparison and a value."""

_NAMING = frozenset({"key", "name", "canonical_id", "client_key"})
_MOST_TAKEN_OVER = 2_000_000
"""Characters of records. Those that are decoded take about five times as many bytes."""


class Principal(NamedTuple):
    """The caller."""

    id: str
    gate: "Gate | None" = None
    """What it may do. The owner has none."""
    space_id: str = SPACE_ID
    """What it calls the Space."""
    read_only: bool = False
    """Whether it must leave the store as it is."""


class Head(NamedTuple):
    """A row of kip_transactions: the Space just after one commit."""

    seq: int = 0
    commit_number: int = 0
    committed_at: str | None = None
    schema_version: int = 1
    merges: int = 0
    concepts: int = 0
    propositions: int = 0
    assertions: int = 0
    evidence: int = 0
    activities: int = 0


def not_found(element_id: object, what: str = "element") -> KipError:
    return KipError("NotFoundOrNotVisible", f"There is no {what} {brief(element_id)} to be seen.")


class Snapshot:
    """Use it inside the engine's read or write transaction, and change nothing that it returns."""

    restricted = False
    """Whether anything may be hidden from it. See `kip_bridge.governance.snapshot`."""

    def __init__(
        self, store: Store, head: Head, schema: Environment, version: int, principal: Principal
    ) -> None:
        self.store = store
        self.seq = head.seq
        self.merges = head.merges
        self.has_activities = head.activities > 0
        self.schema = schema
        self.schema_version = version
        self.principal = principal
        self.propositions: dict[tuple[str, str, str], str] = {}
        """The Proposition that writes last found for each tuple. It may since have gone."""
        self._known: dict[str, Element | None] = {}
        self._records: dict[str, int] = {}
        self._written: dict[str, str] = {}
        """Their records, which unlike elements cost the garbage collector nothing."""
        self._characters = 0

    def take_over(self, earlier: "Snapshot", changed: Iterable[str]) -> None:
        """Start with what the last transaction's snapshot has read and written."""
        if earlier._characters <= _MOST_TAKEN_OVER:
            self._known, earlier._known = earlier._known, {}
            self._records, earlier._records = earlier._records, {}
            self._written, earlier._written = earlier._written, {}
            self.propositions, self._characters = earlier.propositions, earlier._characters
            for element_id in changed:
                self._known.pop(element_id, None)

    def admit(self, rows: list[Row]) -> list[Element]:
        """Every element that is read passes through here, so a principal's check goes here."""
        rows.sort()
        elements = []
        known, records, size = self._known, self._records, 0
        for _, record, sentence in rows:
            element = read_record(sentence)
            element_id = element["id"]
            known[element_id], records[element_id] = element, record
            elements.append(element)
            size += len(sentence)
        self._characters += size
        return elements

    def remember(self, element: Element, record: int | None = None, text: str = "") -> None:
        """Take in an element, such as the transaction that owns this snapshot has just written."""
        self._known[element["id"]] = element
        if record:
            self._records[element["id"]], self._written[element["id"]] = record, text
            self._characters += len(text)
        if element["kind"] == "activity":
            self.has_activities = True

    def note_absent(self, element_id: str) -> None:
        self._known[element_id] = None

    def get(self, element_id: str) -> Element | None:
        """The element in any state, or None if there is none that the principal may read."""
        known = self._known
        if element_id not in known:
            known[element_id] = None
            if element_id in self._written:
                known[element_id] = read_record(self._written[element_id])
            elif is_id(element_id):
                sql = _query(KINDS[element_id[0]], ("number",), (), None, False)
                self.admit(self.store.rows(sql, (self.seq, self.seq, int(element_id[2:]))))
        return known[element_id]

    def need(self, element_id: str) -> Element:
        element = self._known.get(element_id) or self.get(element_id)
        if element is None:
            raise not_found(element_id)
        return element

    def stored(self, element_id: str) -> Element:
        """The element to edit, which keeps even the references that the principal cannot see."""
        return self.need(element_id)

    def is_bare(self, element_id: str) -> bool:
        """Whether the principal sees only what moves say of the element."""
        return False

    def narrowed(self, schema: Environment) -> Environment:
        """The part of a Schema Environment that the principal may know of."""
        return schema

    def entries(self, seq: int, entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """The entries of a Change Envelope that the principal may see."""
        return entries

    def unchanged_access_since(self, seq: int) -> bool:
        """Whether the principal can still read all that it could at that sequence."""
        return True

    def load(self, ids: Iterable[str]) -> None:
        """Fetch many elements at once, so that `get` need not."""
        known = self._known
        numbers: dict[str, list[int]] = {}
        for element_id in ids:
            if element_id not in known:
                known[element_id] = None
                if is_id(element_id):
                    numbers.setdefault(element_id[0], []).append(int(element_id[2:]))
        for letter, wanted in numbers.items():
            self.select(KINDS[letter], {}, "number", wanted)

    def get_many(self, ids: Collection[str]) -> list[Element]:
        self.load(ids)
        return [element for element_id in ids if (element := self._known[element_id])]

    def select(
        self,
        kind: str,
        equal: Mapping[str, Any],
        column: str | None = None,
        among: Collection[Any] = (),
        bounds: Sequence[Bound] = (),
        limit: int | None = None,
    ) -> list[Element]:
        """Elements by their index columns, in id order. `column` holds a value of `among`.

        Pass users' text through `text_key`. Leave out `state` to get elements in every state.
        """
        return self.admit(self.rows(kind, equal, column, among, bounds, limit))

    def rows(
        self,
        kind: str,
        equal: Mapping[str, Any],
        column: str | None,
        among: Collection[Any],
        bounds: Sequence[Bound],
        limit: int | None,
    ) -> list[Row]:
        """What `select` gives to `admit`."""
        if column and len(among) == 1:
            equal, column = {**equal, column: next(iter(among))}, None
        values = [self.seq, self.seq, *equal.values()]
        tests: tuple[tuple[str, str], ...] = ()
        if bounds:
            tests = tuple(bound[:2] for bound in bounds)
            values += [bound[2] for bound in bounds]
        sql = _query(kind, tuple(equal), tests, column, False)
        if column:
            return self.store.rows_in(sql, among, *values)
        if limit is not None:
            sql, values = f"{sql} ORDER BY e.number LIMIT ?", [*values, limit]
        return self.store.rows(sql, values)

    def count(self, kind: str, equal: Mapping[str, Any], bounds: Sequence[Bound] = ()) -> int:
        if self.restricted:
            return len(self.select(kind, equal, bounds=bounds))
        sql = _query(kind, tuple(equal), tuple(bound[:2] for bound in bounds), None, True)
        values = [self.seq, self.seq, *equal.values(), *(bound[2] for bound in bounds)]
        total: int = self.store.rows(sql, values)[0][0]
        return total

    def record_of(self, element_id: str) -> int | None:
        """The handle of the sentex that records the element's version at this sequence."""
        if self.get(element_id) is None:
            return None
        if element_id in self._records:
            return self._records[element_id]
        table = TABLES[KINDS[element_id[0]]]
        sql = f"SELECT record FROM {table} WHERE number = ? AND since <= ? AND until > ?"
        handle: int = self.store.rows(sql, (int(element_id[2:]), self.seq, self.seq))[0][0]
        return handle

    def linking(self, field: str | None, targets: Collection[str] | None = None) -> list[Element]:
        """Elements with a structural reference by `field` (a Core name or lineage) to a target.

        None stands for any field, or for any target.
        """
        if targets is None:
            rows = self.store.rows("SELECT source FROM kip_links WHERE field = ?", (field,))
        else:
            sql = "SELECT source, field FROM kip_links WHERE target IN ({})"
            rows = [row for row in self.store.rows_in(sql, targets) if field in (None, row[1])]
        wanted, lineage = targets and set(targets), self.schema.lineage
        return [
            source
            for source in self.get_many(sorted({row[0] for row in rows}, key=id_order))
            if any(
                field in (None, lineage(name)) and (not wanted or target in wanted)
                for name, target in links_of(source)
            )
        ]

    def producers(self, element_id: str) -> list[Element]:
        """The Activities that have the element among their outputs."""
        return self.linking("outputs", [element_id]) if self.has_activities else []

    def canonical(self, element_id: str) -> str:
        """The Concept that `element_id` has been merged into, or else itself."""
        if self.merges and element_id[:1] == "C":
            while target := (self.get(element_id) or {}).get("merged_into"):
                element_id = target["id"]
        return element_id

    def merged_with(self, element_id: str) -> list[str]:
        """Every id that resolves to the same Concept, the canonical one first."""
        if not self.merges or element_id[:1] != "C":
            return [element_id]
        found = [self.canonical(element_id)]
        frontier = found[:]
        while frontier:
            frontier = [c["id"] for c in self.select("concept", {}, "merged_into", frontier)]
            found += frontier
        return found


@lru_cache(maxsize=1024)
def _query(
    kind: str,
    equal: tuple[str, ...],
    tests: tuple[tuple[str, str], ...],
    column: str | None,
    counting: bool,
) -> str:
    conditions = ["e.since <= ?", "e.until > ?"]
    # Without statistics a planner takes any equality for selective; `|| ''` keeps it off one.
    narrow = (column and column not in BROAD_COLUMNS) or not _NAMING.isdisjoint(equal)
    broad = (*BROAD_COLUMNS, "object") if column == "subject" else BROAD_COLUMNS
    for name in equal:
        conditions.append(f"e.{name} || '' = ?" if narrow and name in broad else f"e.{name} = ?")
    conditions += [f"e.{name} {comparison} ?" for name, comparison in tests]
    if column:
        unindexed = " || ''" if narrow and column in BROAD_COLUMNS else ""
        conditions.append(f"e.{column}{unindexed} IN ({{}})")
    where = " AND ".join(conditions)
    if counting:
        return f"SELECT count(*) FROM {TABLES[kind]} e WHERE {where}"
    record = "(SELECT sentence FROM sentexes WHERE handle = e.record)"
    return f"SELECT e.number, e.record, {record} FROM {TABLES[kind]} e WHERE {where}"

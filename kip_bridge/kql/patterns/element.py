"""`?x {…}`, and the ASSERTION, EVIDENCE and ACTIVITY patterns."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, TypeAlias

from kip_bridge.kql.bindings import MISSING, Ref, Solution, SymbolRef, as_binding, unify
from kip_bridge.kql.expressions import ORDERINGS
from kip_bridge.kql.patterns.step import BROAD, Step, binding_for, hash_join, is_known, keys_of
from kip_bridge.kql.query import Query
from kip_bridge.language import ast
from kip_bridge.language.walk import variables
from kip_bridge.operands import is_number
from kip_bridge.schema import same_value
from kip_bridge.store.elements import Element, id_order, is_id, state_of
from kip_bridge.store.snapshot import Bound
from kip_bridge.store.tables import COLUMNS, column_values, text_key

Path: TypeAlias = tuple[str, ...]
Leaf: TypeAlias = tuple[Path, ast.Value]

REFERENCE_FIELDS = ("proposition", "asserted_by", "merged_into", "generated_by")
STATE = ("_system", "state")
_COSTS = {
    "id": 1, "key": 2, "canonical_id": 2, "client_key": 2, "merged_into": 3, "proposition": 5,
    "name": 10, "asserted_by": 50, "type": BROAD, "evidence_class": BROAD, "activity_class": BROAD,
}  # fmt: skip


def leaves(fields: ast.Object, prefix: Path = ()) -> Iterator[Leaf]:
    for name, member in fields.members.items():
        path = (*prefix, name)
        nested = isinstance(member, ast.Object) and member.members
        if isinstance(member, ast.Object) and nested and path not in _REFERENCE_PATHS:
            yield from leaves(member, path)
        else:
            yield path, member


_REFERENCE_PATHS = [(name,) for name in REFERENCE_FIELDS]


class ElementStep(Step):
    def __init__(self, variable: str, kind: str, fields: ast.Object) -> None:
        self.variable, self.kind = variable, kind
        self.variables = frozenset({variable, *variables(fields)})
        self.constants: dict[str, ast.Value] = {}
        """Index columns that must hold a constant."""
        self.lookups: dict[str, ast.Value] = {}
        """Columns that can lead from a known value to elements, the most selective first."""
        self.checks: list[Leaf] = []
        self.hints: list[tuple[str, str, ast.Value]] = []
        """Comparisons that a FILTER makes later, and that the store can make first."""
        self.listed: tuple[str, ast.Value] | None = None
        """A column, and the array that a later FILTER requires its value to be in."""
        self.names_state = False
        for path, member in leaves(fields):
            self._add(self._full_path(path), member)
        self.lookups = dict(sorted(self.lookups.items(), key=lambda item: _COSTS[item[0]]))

    def _full_path(self, path: Path) -> Path:
        if path == ("status",) and self.kind != "activity":
            return ("lifecycle", "status")
        return STATE if path == ("state",) else path

    def _column(self, path: Path) -> str | None:
        if path in (STATE, ("id",)):
            return path[-1]
        if path == self._full_path(("status",)):
            path = ("status",)
        return path[0] if len(path) == 1 and path[0] in COLUMNS[self.kind] else None

    def _add(self, path: Path, member: ast.Value) -> None:
        column = self._column(path)
        self.names_state |= column == "state"
        looked_up = column in ("id", *REFERENCE_FIELDS)
        if isinstance(member, ast.Var):
            looked_up = column in _COSTS and column != "type"
        if column and looked_up:
            self.lookups[column] = member
        constant = isinstance(member, ast.Const | ast.Param) and not looked_up
        if column and constant and column != "confidence" and column not in self.constants:
            self.constants[column] = member
        else:
            self.checks.append((path, member))

    def take_hint(self, path: Path, comparison: str, operand: ast.Value) -> bool:
        column = self._column(path) if path == self._full_path(path) else None
        if column == "id" and comparison == "==":
            self.take_list(path, ast.Array((operand,)))
        if column in (None, "type", "state", "id", *REFERENCE_FIELDS):
            return False
        if comparison != "==" and not (column == "confidence" and comparison in ORDERINGS):
            return False
        self.hints.append((str(column), comparison.replace("==", "="), operand))
        return True

    def take_list(self, path: Path, array: ast.Value) -> None:
        column = self._column(path or ("id",))
        if column in ("id", "key", "name", "canonical_id", "client_key"):
            self.listed = str(column), array

    def cost(self, bound: Collection[str]) -> float:
        if self.variable in bound:
            return 0
        known = [column for column, term in self.lookups.items() if is_known(term, bound)]
        known += [*self.constants, *(column for column, _, _ in self.hints)]
        known += self.listed[:1] if self.listed else ()
        cost = min((_COSTS.get(column, 5 * BROAD) for column in known), default=10 * BROAD)
        # Tuples bind what a Concept was merged into, so a merged one must be bound before them.
        state = self.constants.get("state")
        may_be_merged = not isinstance(state, ast.Const) or state.value == "merged"
        return (
            min(cost, 2.5)
            if self.kind == "concept" and self.names_state and may_be_merged
            else cost
        )

    def _conditions(self, query: Query) -> dict[str, Any] | None:
        """The index columns that must match, or None if no element can."""
        equal: dict[str, Any] = {} if self.names_state else {"state": "active"}
        for column, term in self.constants.items():
            value = query.value(term)
            if column == "type":
                equal[column] = query.snapshot.schema.concept_type(value).lineage
            elif isinstance(value, str):
                equal[column] = text_key(value)
            else:
                return None
        return equal

    def _bounds(self, query: Query) -> list[Bound]:
        bounds = []
        for column, comparison, operand in self.hints:
            value = query.value(operand)
            if is_number(value) if column == "confidence" else isinstance(value, str):
                key = value if column == "confidence" else text_key(value)
                bounds.append((column, comparison, key))
        return bounds

    def count(self, query: Query) -> int | None:
        equal, bounds = self._conditions(query), self._bounds(query)
        if self.checks or equal is None or len(bounds) < len(self.hints):
            return None
        return query.snapshot.count(self.kind, equal, bounds)

    def join(self, solutions: list[Solution], query: Query) -> list[Solution]:
        equal = self._conditions(query)
        if equal is None:
            return []
        first = solutions[0]
        led = self.variable in first or any(is_known(t, first) for t in self.lookups.values())
        if not led and len(solutions) > 1:
            return hash_join(solutions, self.join([{}], query), query)
        candidates, checks = self._candidates(solutions, equal, query)
        variable, joined = self.variable, []
        for solution, elements in zip(solutions, candidates, strict=True):
            for element in elements:
                extended = {**solution, variable: Ref(element["id"])}
                if not checks or all(_passes(element, *leaf, extended, query) for leaf in checks):
                    joined.append(extended)
            if len(elements) > 8:
                query.check_size(len(joined))
        return joined

    def _candidates(
        self, solutions: list[Solution], equal: dict[str, Any], query: Query
    ) -> tuple[Sequence[Sequence[Element]], list[Leaf]]:
        """The elements that may match each solution, and the checks that they have yet to pass."""
        if self.variable in solutions[0]:
            values = [solution[self.variable] for solution in solutions]
            ids = [value.id if type(value) is Ref else None for value in values]
            return self._by_id(ids, equal, query), self.checks
        bounds = self._bounds(query) if self.hints else []
        for column, term in self.lookups.items():
            if not is_known(term, solutions[0]):
                continue
            checks = [leaf for leaf in self.checks if leaf[1] is not term]
            if column == "id":
                values = [_known(term, solution, query) for solution in solutions]
                ids = [_id_in(value) for value in values]
                return self._by_id(ids, equal, query), checks
            return self._by_column(column, term, solutions, equal, bounds, query), checks
        if self.listed is None:
            return [query.scan(self.kind, equal, bounds)], self.checks
        column, array = self.listed
        texts = {text for each in query.value(array) if (text := _id_in(each)) is not None}
        if column == "id":
            ids = [*sorted(filter(is_id, texts), key=id_order)]
            return [[each for one in self._by_id(ids, equal, query) for each in one]], self.checks
        keys = set(map(text_key, texts))
        return [query.snapshot.select(self.kind, equal, column, keys, bounds)], self.checks

    def _by_id(
        self, ids: list[str | None], equal: dict[str, Any], query: Query
    ) -> list[list[Element]]:
        snapshot = query.snapshot
        found = {}
        for element in snapshot.get_many({each for each in ids if each}):
            if element["kind"] == self.kind:
                values = column_values(element, snapshot.schema)
                columns = dict(
                    zip(COLUMNS[self.kind], values, strict=True), state=state_of(element)
                )
                # A merged Concept has left recall, but its id still finds it.
                if columns["state"] == "merged" and "id" in self.lookups and not self.names_state:
                    columns["state"] = "active"
                if equal.items() <= columns.items():
                    found[element["id"]] = element
        return [[found[each]] if each in found else [] for each in ids]

    def _by_column(
        self,
        column: str,
        term: ast.Value,
        solutions: list[Solution],
        equal: dict[str, Any],
        bounds: list[Bound],
        query: Query,
    ) -> list[list[Element]]:
        is_reference = column in REFERENCE_FIELDS
        if is_reference:
            wanted = keys_of(term, solutions, query) or []
        else:
            values = [_known(term, solution, query) for solution in solutions]
            wanted = [[str(text_key(each))] if isinstance(each, str) else [] for each in values]
        among = {key for keys in wanted for key in keys}
        found: dict[str | None, list[Element]] = {}
        for element in query.snapshot.select(self.kind, equal, column, among, bounds):
            key = element[column]["id"] if is_reference else text_key(element[column])
            found.setdefault(key, []).append(element)
        return [[element for key in keys for element in found.get(key, ())] for keys in wanted]


def _known(term: ast.Value, solution: Solution, query: Query) -> Any:
    return solution[term.name] if isinstance(term, ast.Var) else query.value(term)


def _id_in(value: Any) -> str | None:
    value = as_binding(value)
    return value.id if type(value) is Ref else value if isinstance(value, str) else None


def _passes(
    element: Element, path: Path, term: ast.Value, solution: Solution, query: Query
) -> bool:
    if path in (("type",), ("schema_ref",)) and isinstance(term, ast.Var):
        ref = element.get("schema_ref")
        return bool(ref and unify(solution, term.name, SymbolRef.of(query.snapshot.schema, ref)))
    value = query.field(element, path)
    if value is MISSING:
        return False
    if path in _REFERENCE_PATHS and value is not None:
        keys = keys_of(term, [solution], query)
        if keys is None and isinstance(term, ast.Var):
            return unify(solution, term.name, binding_for(value, query))
        return keys is not None and value["id"] in keys[0]
    if path == ("id",) and is_known(term, solution):
        return bool(_id_in(_known(term, solution, query)) == value)
    return _matches(term, value, solution, query)


def _matches(term: ast.Value, value: Any, solution: Solution, query: Query) -> bool:
    if isinstance(term, ast.Var):
        return unify(solution, term.name, as_binding(value))
    if isinstance(term, ast.Array):
        return (
            isinstance(value, list)
            and len(value) == len(term.items)
            and all(
                _matches(*pair, solution, query) for pair in zip(term.items, value, strict=True)
            )
        )
    if isinstance(term, ast.Object):
        return isinstance(value, dict) and all(
            name in value and _matches(member, value[name], solution, query)
            for name, member in term.members.items()
        )
    return includes(value, query.value(term))


def includes(value: Any, wanted: Any) -> bool:
    """An object constrains only the members that it has."""
    if isinstance(wanted, dict) and isinstance(value, dict):
        return all(name in value and includes(value[name], each) for name, each in wanted.items())
    return same_value(value, wanted)

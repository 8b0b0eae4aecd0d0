"""What the clauses of one mutation share: handles, values, references, targets and guards."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from kip_bridge.call import Call
from kip_bridge.errors import KipError
from kip_bridge.kml.arithmetic import calculate
from kip_bridge.kml.order import Order
from kip_bridge.kql.bindings import MISSING, Ref, Solution, identity
from kip_bridge.kql.planner import Plan as Where
from kip_bridge.kql.query import Query
from kip_bridge.language import ast
from kip_bridge.language.walk import variables
from kip_bridge.operands import mismatch, need_count
from kip_bridge.schema import local_name, same_value
from kip_bridge.store.elements import NOUNS, Element, id_order, plane_versions
from kip_bridge.store.references import id_named
from kip_bridge.store.snapshot import not_found
from kip_bridge.store.transaction import Transaction

GONE = ("tombstoned", "purged")
_NO_BINDINGS: Solution = {}


class Target(NamedTuple):
    """An element that a clause acts on, with the solution of WHERE that selected it."""

    id: str
    solution: Solution = _NO_BINDINGS


class Plan:
    """Selections and expressions read `snapshot`: the state that the statement started from."""

    def __init__(self, call: Call, tx: Transaction) -> None:
        self.call = call
        self.parameters = call.parameters
        self.tx = tx
        self.snapshot = tx.snapshot
        self.handles: dict[str, str] = {}
        self.undeclared: dict[str, Callable[[], None]] = {}
        """How to declare each Proposition handle that has no id yet."""
        self.redirects: dict[str, tuple[str, str]] = {}
        """For each id that a merge redirected: where it was supplied, and what it came to."""
        self.retried: set[str] = set()
        """The handles whose CLIENT KEY has been used before."""
        self.matched: set[str] = set()
        self.orders: dict[Hashable, Order] = {}
        """The edits so far to each ordered field, by element and field."""
        self._assigned: dict[Hashable, Any] = {}

    @cached_property
    def query(self) -> Query:
        return Query(self.call, self.snapshot)

    def handle(self, name: str) -> str:
        if name not in self.handles:
            if name not in self.undeclared:
                message = f"?{name} has no value here; a tuple cannot contain itself."
                raise KipError("ReferenceError", message)
            self.undeclared.pop(name)()
        return self.handles[name]

    def value(self, node: ast.Value, target: Target | None = None, bare_ids: bool = False) -> Any:
        """MISSING for an expression that has no numeric result, whose assignment is skipped."""
        if type(node) is ast.Param:
            return self.parameters[node.name]
        if type(node) is ast.Const:
            return node.value
        if type(node) is ast.Var:
            return self._variable(node, target, bare_ids)
        if type(node) is ast.Object:
            found = {}
            for name, member in node.members.items():
                if (value := self.value(member, target, bare_ids)) is not MISSING:
                    found[name] = value
            return found
        if type(node) is ast.Array:
            items = [self.value(item, target, bare_ids) for item in node.items]
            return [None if item is MISSING else item for item in items]
        if type(node) is ast.Call:
            return calculate(node, lambda operand: self.value(operand, target))
        raise KipError("InvalidSyntax", "A tuple can stand only at an end of another tuple.")

    def _variable(self, node: ast.Var, target: Target | None, bare_ids: bool) -> Any:
        if node.steps:
            assert target is not None
            element = self.snapshot.get(target.id) or self.tx.need(target.id)
            return self.query.field(element, node.steps)
        if target is None or node.name not in target.solution:
            element_id = self.handles.get(node.name)
            if element_id is None:
                if target and node.name not in self.undeclared:
                    raise KipError("ReferenceError", f"?{node.name} is unbound for {target.id}.")
                element_id = self.handle(node.name)
            return element_id if bare_ids else {"id": element_id}
        value = target.solution[node.name]
        if type(value) is Ref:
            return value.id if bare_ids else {"id": value.id}
        return self.query.show(value)

    def find(self, reference: Any, what: str) -> Element:
        """The element that a reference names, in any state, and not following merges."""
        return self.tx.need(id_named(self.snapshot, reference, what))

    def refer(self, reference: Any, what: str, kind: str | None = None) -> Element:
        """The element that a new write means by a reference."""
        element = self.find(reference, what)
        if "merged_into" in element:
            supplied, element = element["id"], self.tx.need(self.snapshot.canonical(element["id"]))
            self.redirects[supplied] = what, element["id"]
        if element["_system"]["state"] in GONE:
            raise not_found(element["id"])
        if kind and element["kind"] != kind:
            raise mismatch(what, f"a reference to {NOUNS[kind]}", element["id"])
        return element

    def assign(self, element_id: str, path: tuple[Any, ...], value: Any) -> None:
        """Note a final value, so that no clause wins by coming last. MISSING is a removal."""
        earlier = self._assigned.setdefault((element_id, path), value)
        if earlier is not value and not same_value(earlier, value):
            raise _assigned_twice(element_id, path)

    def assign_fields(self, element_id: str, values: dict[str, Any]) -> None:
        """As `assign`, for all the Core fields that one clause sets."""
        earlier = self._assigned.setdefault(element_id, values)
        if earlier is not values:
            for name, value in values.items():
                if not same_value(earlier.setdefault(name, value), value):
                    raise _assigned_twice(element_id, ("fields", name))

    def solutions(self, selection: ast.Selection) -> list[Solution]:
        if selection.where is None:
            return [_NO_BINDINGS]
        used = variables(selection.where) & self.handles.keys()
        compiled = self.call.command.compiled
        if id(selection) not in compiled:
            compiled[id(selection)] = Where(selection.where, used)
        where: Where = compiled[id(selection)]
        where.check(self.query)
        return where.solve(self.query, {name: Ref(self.handles[name]) for name in used})

    def named_by(self, node: ast.Value, solutions: list[Solution]) -> dict[str, list[Solution]]:
        """The elements that a target stands for, each with the solutions that select it."""
        if type(node) is not ast.Var or node.name in self.handles:
            return {self.find(self.value(node), "A target")["id"]: solutions} if solutions else {}
        found: dict[str, list[Solution]] = {}
        for solution in solutions:
            value = solution.get(node.name)
            if type(value) is not Ref:
                message = f"?{node.name} is not an element in every solution; add a FILTER."
                raise KipError("ReferenceError", message)
            found.setdefault(value.id, []).append(solution)
        return found

    def targets(self, selection: ast.Selection, beside: Any = None) -> Iterable[Target]:
        """Lowest id first. An element recurs only if `beside` reads variables that differ."""
        if selection.where is None and selection.limit is None:
            element_id = self.find(self.value(selection.target), "A target")["id"]
            self.matched.add(element_id)
            if selection.guards:
                self.guard(element_id, selection.guards)
            return (Target(element_id),)
        return self._selected(selection, beside)

    def _selected(self, selection: ast.Selection, beside: Any) -> Iterator[Target]:
        limit = self.call.count(selection.limit, "LIMIT")
        found = self.named_by(selection.target, self.solutions(selection))
        chosen = sorted(found, key=id_order)[:limit]
        names = sorted(variables(beside))
        self.snapshot.load(chosen)
        self.matched.update(chosen)
        for element_id in chosen:
            self.guard(element_id, selection.guards)
            distinct = {tuple(identity(s.get(n)) for n in names): s for s in found[element_id]}
            for solution in distinct.values():
                yield Target(element_id, solution)

    def guard(self, element_id: str, guards: tuple[ast.Guard, ...]) -> None:
        """An element that this statement creates is at version 0."""
        for guard in guards:
            expected = need_count(self.value(guard.version), "EXPECT VERSION")
            element = self.snapshot.get(element_id)
            planes = plane_versions(element) if element else {}
            if guard.facet is not None:
                facet = self.tx.schema.facet(self.value(guard.facet))
                key = self.tx.schema.key_in((element or {}).get("facets", {}), facet)
                label, plane = facet.ref, f"facets.{facet.name}"
                actual = planes.get("facets", {}).get(local_name(key), 0)
            elif guard.plane:
                label = plane = guard.plane
                actual = planes.get(plane, 0)
            else:
                label = plane = "element"
                actual = element["_system"]["version"] if element else 0
            if actual != expected:
                what = f"The {plane} plane of {element_id}" if guard.plane else element_id
                raise KipError(
                    "VersionConflict",
                    f"{what} is at version {actual}, not {expected}.",
                    plane=plane,
                    expected=expected,
                    actual=actual,
                )
            self.tx.guarded.setdefault(element_id, set()).add(label)


def _assigned_twice(element_id: str, path: tuple[Any, ...]) -> KipError:
    where = ".".join(local_name(str(step)) for step in path)
    message = f"This mutation gives {where} of {element_id} two different values."
    return KipError("DuplicateMutationTarget", message)

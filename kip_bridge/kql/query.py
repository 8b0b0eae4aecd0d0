"""The state of one read: its snapshot, its budget, and how it follows paths into elements."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kip_bridge import limits
from kip_bridge.belief.policy import Lens
from kip_bridge.belief.projector import Projector
from kip_bridge.belief.roots import cited
from kip_bridge.call import Call
from kip_bridge.errors import KipError
from kip_bridge.governance.trust import trust_for
from kip_bridge.kql.bindings import MISSING, VIRTUAL, Ref, Solution, SymbolRef
from kip_bridge.store.elements import Element, view
from kip_bridge.store.references import canonical_endpoint
from kip_bridge.store.snapshot import Bound, Snapshot

_PARTLY_STORED = frozenset(("_system", "lifecycle", "governance"))
_BY_SYMBOL = ("facets", "structural")


@dataclass(slots=True)
class Window:
    """Asks the first scan of a plan for one batch. `after` becomes None when none is left."""

    after: int | None
    size: int


class Query:
    def __init__(self, call: Call, snapshot: Snapshot) -> None:
        self.call = call
        self.snapshot = snapshot
        self.value = call.value
        self.sets: dict[object, set[Any]] = {}
        """The members of each IN."""
        self.window: Window | None = None
        self.valid_at: str | None = None
        """The world time of BELIEF, if not the present."""
        self.projected: Projector | None = None

    def projector(self) -> Projector:
        if self.projected is None:
            space, snapshot = self.call.space, self.snapshot
            lens = Lens(snapshot, self.valid_at or space.now(), trust_for(space.engine, snapshot))
            if context := self.call.request_context:
                lens.purpose = context.get("purpose") or lens.purpose
                lens.risk = context.get("risk") or lens.risk
            self.projected = Projector(lens)
        return self.projected

    def check_size(self, solutions: int) -> None:
        if solutions > limits.SOLUTIONS_PER_QUERY:
            message = f"The query has more than {limits.SOLUTIONS_PER_QUERY:,} partial solutions."
            raise KipError("ResourceExhausted", f"{message} Constrain its patterns.")
        self.call.check_deadline()

    def scan(self, kind: str, equal: Mapping[str, Any], bounds: Sequence[Bound]) -> list[Element]:
        window, self.window = self.window, None
        if window is None:
            return self.snapshot.select(kind, equal, bounds=bounds)
        bounds = [*bounds, ("number", ">", window.after)]
        found = self.snapshot.select(kind, equal, bounds=bounds, limit=window.size)
        window.after = int(found[-1]["id"][2:]) if len(found) == window.size else None
        return found

    def prefetch(self, solutions: list[Solution], names: Iterable[str]) -> None:
        if len(solutions) > 1:
            for name in names:
                values = [solution.get(name) for solution in solutions]
                self.snapshot.load([value[0] for value in values if type(value) is Ref])

    def follow(self, value: Any, steps: tuple[str, ...]) -> Any:
        """What lies along a dot path from a binding, or MISSING."""
        if type(value) is Ref:
            if steps == ("id",):
                return value.id
            element = self.snapshot.get(value.id)
            return MISSING if element is None else self.field(element, steps)
        if isinstance(value, VIRTUAL):
            return _descend(value.member(steps[0]), steps[1:])
        return _descend(value, steps)

    def field(self, element: Element, steps: tuple[str, ...]) -> Any:
        name = steps[0]
        if name in element and name not in _PARTLY_STORED:
            if len(steps) == 1:
                return element[name]
            if name not in _BY_SYMBOL:
                return _descend(element[name], steps[1:])
        if name in _BY_SYMBOL and len(steps) > 1:
            schema, entries = self.snapshot.schema, element.get(name, {})
            resolve = schema.facet if name == "facets" else schema.structural_field
            entry = entries.get(schema.key_in(entries, resolve(steps[1])), MISSING)
            return _descend(entry, steps[2:])
        if steps == ("lifecycle", "status"):
            return _descend(element, steps)
        if steps[:2] == ("_system", "dependency_validity"):
            validity = self.projector().validity(element)
            basis = {"basis": self.projector().lens.basis()}
            return _descend(validity | basis, steps[2:]) if validity else MISSING
        if name in ("canonical_subject", "canonical_object"):
            stored = element.get(name.removeprefix("canonical_"), MISSING)
            return _descend(canonical_endpoint(self.snapshot, stored), steps[1:])
        shown = view(element, self.snapshot.principal.space_id)
        if name == "governance" and (lineage := self._authority_lineage(element)):
            shown["governance"]["authority_lineage"] = lineage
        return _descend(shown, steps)

    def _authority_lineage(self, element: Element) -> list[str]:
        """What the element was derived from."""
        producers = self.snapshot.producers(element["id"])
        inputs = [each["id"] for activity in producers for each in activity.get("inputs", ())]
        return list(dict.fromkeys(cited(element) + inputs))

    def show(self, value: Any) -> Any:
        """A value as the result holds it."""
        if type(value) is Ref:
            element = self.snapshot.get(value.id)
            if element is None:
                return {"id": value.id}
            shown = view(element, self.snapshot.principal.space_id)
            # KIP's element schema differs from what the dot paths to these two read.
            shown.pop("client_key", None)
            if "payload" in shown and shown["payload"]["mode"] == "purged":
                shown["payload"] = {"status": "purged"}
            return shown
        if isinstance(value, VIRTUAL):
            return value.describe()
        return str(value) if type(value) is SymbolRef else value


def _descend(value: Any, steps: tuple[str, ...]) -> Any:
    for step in steps:
        if type(value) is not dict:
            return MISSING
        value = value.get(step, MISSING)
    return value

"""What a variable can be bound to, and when two such values are the same."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from kip_bridge.belief.candidate import Candidate
from kip_bridge.belief.projector import Slot
from kip_bridge.schema import Environment
from kip_bridge.schema.values import Json, comparable

Solution: TypeAlias = dict[str, Any]
MISSING: Any = object()
"""An absent field, as opposed to one that holds null."""


class Ref(NamedTuple):
    """An element, which is fetched only if something reads it."""

    id: str


class SymbolRef(str):
    """An exact schema ref, which is the same value as any other version of its lineage."""

    lineage: str
    schema: Environment

    @classmethod
    def of(cls, schema: Environment, ref: str) -> "SymbolRef":
        symbol = cls(ref)
        symbol.lineage, symbol.schema = schema.lineage(ref), schema
        return symbol


@dataclass(frozen=True, slots=True)
class Edge:
    source: str
    field: str
    target: str
    index: int | None
    role: str | None

    @property
    def key(self) -> Hashable:
        return self

    def describe(self) -> Json:
        ends = {"source": {"id": self.source}, "target": {"id": self.target}}
        role = {"role": self.role} if self.role else {}
        return {"field": self.field, **ends, "index": self.index, **role}

    def member(self, name: str) -> Any:
        return self.describe().get(name)


VIRTUAL = (Edge, Candidate, Slot)
_OWN_KEY = frozenset((Ref, str, int, float, type(None)))


def as_binding(value: Any) -> Any:
    """A stored `{"id": …}` binds as the element that it names."""
    if type(value) is dict and len(value) == 1 and type(value.get("id")) is str:
        return Ref(value["id"])
    return value


def identity(value: Any) -> Any:
    """Equal for two bindings exactly when KIP holds them to be the same."""
    if type(value) in _OWN_KEY or value is MISSING:
        return value
    if type(value) is SymbolRef:
        return SymbolRef, value.lineage
    if isinstance(value, VIRTUAL):
        return value.key
    return comparable(as_binding(value))


def unify(solution: Solution, name: str, value: Any) -> bool:
    """Bind `name` in place, or say whether what it is bound to agrees."""
    known = solution.setdefault(name, value)
    return known is value or bool(identity(known) == identity(value))

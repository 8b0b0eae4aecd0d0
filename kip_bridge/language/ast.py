"""The syntax tree of a KIP command. Nodes are shared between runs, so nothing changes them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, TypeAlias

# Values and expressions


@dataclass(frozen=True, slots=True)
class Const:
    value: Any


@dataclass(frozen=True, slots=True)
class Param:
    name: str


@dataclass(frozen=True, slots=True)
class Var:
    """`?name`, or with steps the path `?name.a["b"]`."""

    name: str
    steps: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Array:
    items: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Object:
    members: dict[str, Value]


@dataclass(frozen=True, slots=True)
class Call:
    """A function, named in upper case, or an operator such as `&&`."""

    name: str
    arguments: tuple[Value, ...]
    distinct: bool = False


@dataclass(frozen=True, slots=True)
class Hop:
    """One alternative of a predicate path. `most` is None when there is no upper bound."""

    predicate: Value
    least: int = 1
    most: int | None = 1
    quantified: bool = False


@dataclass(frozen=True, slots=True)
class Triple:
    subject: Value
    hops: tuple[Hop, ...]
    object: Value

    @property
    def is_path(self) -> bool:
        return len(self.hops) > 1 or self.hops[0].quantified


@dataclass(frozen=True, slots=True)
class TupleId:
    id: Value


Value: TypeAlias = Const | Param | Var | Array | Object | Call | Triple | TupleId

# Patterns


@dataclass(frozen=True, slots=True)
class ElementPattern:
    variable: str
    kind: str
    fields: Object


@dataclass(frozen=True, slots=True)
class PropositionPattern:
    variable: str | None
    tuple: Triple | TupleId


@dataclass(frozen=True, slots=True)
class StructuralPattern:
    variable: str | None
    source: Value
    field: Value
    target: Value


@dataclass(frozen=True, slots=True)
class BeliefPattern:
    variable: str
    target: Var | Triple | TupleId


@dataclass(frozen=True, slots=True)
class SlotPattern:
    variable: str
    subject: Value
    predicate: Value


@dataclass(frozen=True, slots=True)
class Filter:
    condition: Value


@dataclass(frozen=True, slots=True)
class Nested:
    """`NOT`, `OPTIONAL` or `UNION`, with its block."""

    operator: str
    block: Block


Pattern: TypeAlias = (
    ElementPattern
    | PropositionPattern
    | StructuralPattern
    | BeliefPattern
    | SlotPattern
    | Filter
    | Nested
)
Block: TypeAlias = tuple[Pattern, ...]

# KQL


@dataclass(frozen=True, slots=True)
class SortKey:
    expression: Value
    descending: bool


@dataclass(frozen=True, slots=True)
class Find:
    projections: tuple[Value, ...]
    where: Block
    as_of: Value | None
    for_time: Value | None
    epistemic: Object | None
    order: tuple[SortKey, ...] | None
    limit: Value | None
    cursor: Value | None


# KML


@dataclass(frozen=True, slots=True)
class Link:
    field: Value
    target: Value
    options: Object | None = None


@dataclass(slots=True)
class Edits:
    """The SET and UNSET clauses of one statement."""

    fields: list[tuple[str, Value]] = field(default_factory=list)
    attributes: list[tuple[str, Value]] = field(default_factory=list)
    facets: list[tuple[Value, Object]] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    unset_attributes: list[str] = field(default_factory=list)
    unset_facets: list[tuple[Value, tuple[str, ...]]] = field(default_factory=list)
    unset_links: list[Link] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Guard:
    """`EXPECT VERSION`. The plane is attributes, structural, retention, facets or None."""

    version: Value
    plane: str | None = None
    facet: Value | None = None


@dataclass(frozen=True, slots=True)
class Selection:
    """The elements that a mutation acts on, and what it expects of them."""

    target: Value
    where: Block | None
    limit: Value | None
    guards: tuple[Guard, ...]


@dataclass(frozen=True, slots=True)
class Create:
    kind: str
    handle: str
    type: Value | None
    client_key: Value | None
    edits: Edits


@dataclass(frozen=True, slots=True)
class Upsert:
    handle: str
    match: Object
    edits: Edits
    guards: tuple[Guard, ...]


@dataclass(frozen=True, slots=True)
class Ensure:
    handle: str
    triple: Triple
    guards: tuple[Guard, ...]


@dataclass(frozen=True, slots=True)
class Update:
    selection: Selection
    edits: Edits


@dataclass(frozen=True, slots=True)
class Transition:
    selection: Selection
    state: Value
    by: Value | None
    edits: Edits | None


@dataclass(frozen=True, slots=True)
class SetRetention:
    selection: Selection
    retention: Object


@dataclass(frozen=True, slots=True)
class Purge:
    selection: Selection
    policy: Value | None


@dataclass(frozen=True, slots=True)
class PurgePayload:
    selection: Selection


@dataclass(frozen=True, slots=True)
class Merge:
    selection: Selection
    into: Value


Clause: TypeAlias = (
    Create | Upsert | Ensure | Update | Transition | SetRetention | Purge | PurgePayload | Merge
)


@dataclass(frozen=True, slots=True)
class Mutation:
    """Any KML statement, with ASSERT desugared. `block` says that it was written in MUTATE."""

    clauses: tuple[Clause, ...]
    block: bool


# META


@dataclass(frozen=True, slots=True)
class Meta:
    """A META statement, such as `describe_type`. An operand that was left out is None."""

    name: str
    operands: tuple[Value | None, ...]


@dataclass(frozen=True, slots=True)
class Export:
    roots: Value
    where: Block
    options: Object | None
    as_of: Value | None


Statement: TypeAlias = Find | Mutation | Meta | Export


@dataclass(frozen=True, slots=True, eq=False)
class Command:
    text: str
    language: str
    statement: Statement
    parameters: tuple[str, ...]
    compiled: dict[Any, Any] = field(default_factory=dict)
    """What those who run the command have worked out from it alone, kept as long as it is."""

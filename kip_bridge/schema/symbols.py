"""The four kinds of compiled symbol, and the structural fields built into Core."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from kip_bridge.schema.fields import Fields
from kip_bridge.schema.refs import CORE, ELEMENT_KINDS, local_name, unversioned
from kip_bridge.schema.value_schema import Check
from kip_bridge.schema.values import Json, violation


@dataclass(frozen=True, slots=True)
class Endpoint:
    """What may stand at one end of a tuple or edge, or carry a Facet."""

    kinds: frozenset[str] = frozenset(ELEMENT_KINDS)
    concept_types: frozenset[str] = frozenset()  # Empty: a Concept of any type.
    literal_types: frozenset[str] = frozenset()

    @property
    def admits_every_element(self) -> bool:
        return len(self.kinds) == len(ELEMENT_KINDS) and not self.concept_types

    def admits(self, element: Json, lineage: Callable[[str], str]) -> bool:
        if element["kind"] not in self.kinds:
            return False
        if not self.concept_types or element["kind"] != "concept":
            return True
        ref = element.get("schema_ref", "")
        return ref in self.concept_types or lineage(ref) in map(lineage, self.concept_types)

    def __str__(self) -> str:
        kinds = self.kinds - {"concept"} if self.concept_types else self.kinds
        names = [
            *sorted(map(local_name, self.concept_types)),
            *(kind.title() for kind in sorted(kinds)),
            *(f"{name} Literal" for name in sorted(self.literal_types)),
        ]
        return " or ".join(names)


@dataclass(frozen=True, slots=True, eq=False)
class Symbol:
    name: str
    ref: str  # Exact: what an element stores, and is validated against.
    lineage: str  # The same in every version: what matching and identity use.
    package_ref: str
    definition: Json


@dataclass(frozen=True, slots=True, eq=False)
class ConceptType(Symbol):
    attributes: Fields


@dataclass(frozen=True, slots=True, eq=False)
class Predicate(Symbol):
    subject: Endpoint
    object: Endpoint
    check_literal: Check
    functional: bool = False
    functional_by: str | None = None
    open_world: bool = True
    complete: bool = False
    boolean_completeness: bool = False
    temporal_conflict: str = "overlapping_valid_time"


@dataclass(frozen=True, slots=True, eq=False)
class Facet(Symbol):
    fields: Fields
    applicable_to: Endpoint
    activity_classes: tuple[str, ...]
    terminal_only: bool


@dataclass(frozen=True, slots=True, eq=False)
class StructuralField(Symbol):
    source: Endpoint
    target: Endpoint
    minimum: int = 0
    maximum: int | None = None
    ordered: bool = False
    core: bool = False  # Stored as a member of the element, not under `structural`.

    def edit(
        self,
        current: Sequence[str],
        add: Iterable[tuple[str, object]] = (),
        remove: Iterable[str] = (),
        *,
        unfinished: bool = False,
    ) -> list[str]:
        """The target ids after one statement. `add` pairs each id with its index, or None.

        While the statement is `unfinished`, a later clause may yet fill a gap.
        """
        add = list(add)
        placed = self._positions(add)
        dropped = {*remove, *placed.values()}
        kept = () if add and self.maximum == 1 else current
        appended = [target for target, index in add if index is None]
        targets = [target for target in kept if target not in dropped]
        moved = set(placed.values())
        targets = list(dict.fromkeys([*targets, *(t for t in appended if t not in moved)]))
        for index in sorted(placed):
            if index > len(targets) and not unfinished:
                raise violation(
                    f"index {index} leaves a gap in {self.name}; use 0 to {len(targets)}"
                )
            targets.insert(index, placed[index])
        return targets

    def _positions(self, add: list[tuple[str, object]]) -> dict[int, str]:
        placed: dict[int, str] = {}
        for target, index in add:
            if index is None:
                continue
            if not self.ordered:
                raise violation(f"{self.name} is not ordered; leave the index out")
            if type(index) is not int or index < 0:
                raise violation(f"an index of {self.name} must be a whole number from 0")
            if placed.setdefault(index, target) != target:
                raise violation(f"two references claim index {index} of {self.name}; move one")
        if len(set(placed.values())) < len(placed):
            raise violation(f"a reference is given two indexes in {self.name}; keep one")
        return placed

    def check_count(self, count: int) -> None:
        if count < self.minimum:
            raise violation(f"{self.name} needs at least {self.minimum} reference(s), not {count}")
        if self.maximum is not None and count > self.maximum:
            raise violation(f"{self.name} takes at most {self.maximum} reference(s), not {count}")


def _core_field(
    name: str, source: str, targets: Iterable[str], description: str, maximum: int | None = None
) -> StructuralField:
    definition = {
        "description": description,
        "source": {"kinds": [source.title()]},
        "target": {"kinds": [kind.title() for kind in targets]},
        "cardinality": {"min": 0, "max": maximum},
    }
    ref = f"{CORE}/{name}"
    ends = Endpoint(frozenset([source])), Endpoint(frozenset(targets))
    return StructuralField(
        name, ref, unversioned(ref), CORE, definition, *ends, 0, maximum, core=True
    )


CORE_FIELDS: Mapping[str, StructuralField] = {
    field.name: field
    for field in (
        _core_field("evidence", "assertion", ["evidence"], "What an Assertion cites."),
        _core_field("source", "evidence", ["concept", "evidence"], "Where Evidence came from."),
        _core_field("generated_by", "evidence", ["activity"], "What produced Evidence.", 1),
        _core_field("inputs", "activity", ELEMENT_KINDS, "What an Activity read."),
        _core_field("outputs", "activity", ELEMENT_KINDS, "What an Activity produced."),
        _core_field("associated_actors", "activity", ["concept"], "Who took part in an Activity."),
    )
}

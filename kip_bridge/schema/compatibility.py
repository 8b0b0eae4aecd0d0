"""What changes between two packages, and whether data written under the first fits the second."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from kip_bridge.schema.definitions import SECTIONS
from kip_bridge.schema.environment import Environment
from kip_bridge.schema.fields import Fields
from kip_bridge.schema.package import Package
from kip_bridge.schema.symbols import (
    ConceptType,
    Endpoint,
    Facet,
    Predicate,
    StructuralField,
    Symbol,
)
from kip_bridge.schema.values import Json

_PROSE = {"description", "model_hints", "ref", "kind"}
_ENDPOINT_KEYS = {"kinds", "concept_types", "literal_types", "datatypes", "nullable"}
_BELIEF_RULES = (
    "functional", "functional_by", "open_world", "complete", "boolean_completeness",
    "temporal_conflict",
)  # fmt: skip


def describe_compatibility(env: Environment, source: object, target: object) -> Json:
    """Errs on the safe side: a changed constraint counts as breaking unless it clearly widens."""
    old, new = env.package(source), env.package(target)
    added: list[str] = []
    removed: list[str] = []
    renamed: list[Json] = []
    breaking: list[str] = []
    for section in SECTIONS:
        before, after = _by_lineage(env, old, section), _by_lineage(env, new, section)
        for lineage, symbol in after.items():
            if lineage not in before:
                added.append(symbol.ref)
                if isinstance(symbol, StructuralField) and symbol.minimum:
                    breaking.append(f"{symbol.name}: a new required structural field")
        for lineage, symbol in before.items():
            if lineage not in after:
                removed.append(symbol.ref)
                breaking.append(f"{symbol.name}: removed")
                continue
            successor = after[lineage]
            if successor.name != symbol.name:
                renamed.append({"from": symbol.ref, "to": successor.ref})
            breaking += [f"{symbol.name}: {why}" for why in _breaks(env, symbol, successor)]
    if old.id == new.id and _shared_constraints_differ(old, new):
        breaking.append("a shared schema, enum or format changed")
    return {
        "from": old.ref,
        "to": new.ref,
        "same_lineage": old.id == new.id,
        "compatible": old.id == new.id and not breaking,
        "added": added,
        "removed": removed,
        "renamed": renamed,
        "breaking_changes": breaking,
        "declared": deepcopy(new.document.get("compatibility", {})),
    }


def _by_lineage(env: Environment, package: Package, section: str) -> dict[str, Symbol]:
    refs = [f"{package.ref}/{name}" for name in package.definitions[section]]
    structural = section == "structural_fields"
    symbols = [
        env.structural_field(ref) if structural else env.resolve(section, ref) for ref in refs
    ]
    return {symbol.lineage: symbol for symbol in symbols}


def _shared_constraints_differ(old: Package, new: Package) -> bool:
    def shared(package: Package) -> Json:
        definitions = package.document.get("definitions") or {}
        groups = [package.document.get("$defs"), *map(definitions.get, ("enums", "formats"))]
        return {
            f"{index}/{name}": value
            for index, group in enumerate(groups)
            if isinstance(group, dict)
            for name, value in group.items()
        }

    later = shared(new)
    return any(later.get(name, value) != value for name, value in shared(old).items())


def _breaks(env: Environment, old: Symbol, new: Symbol) -> Iterator[str]:
    for end in ("subject", "object", "source", "target", "applicable_to"):
        if hasattr(old, end) and not _end_widens(env, getattr(old, end), getattr(new, end)):
            yield f"{end} admits less"
    if isinstance(old, ConceptType) and isinstance(new, ConceptType):
        holders = (
            symbol.definition.get("attributes") or symbol.definition for symbol in (old, new)
        )
        yield from _field_breaks(old.attributes, new.attributes, *holders)
    elif isinstance(old, Facet) and isinstance(new, Facet):
        yield from _field_breaks(old.fields, new.fields, old.definition, new.definition)
        if new.definition.get("attachment") not in (None, old.definition.get("attachment")):
            yield "attachment changed"
    elif isinstance(old, Predicate) and isinstance(new, Predicate):
        yield from (f"{r} changed" for r in _BELIEF_RULES if getattr(old, r) != getattr(new, r))
        was, now = (symbol.definition.get("object") or {} for symbol in (old, new))
        if not _value_widens(was, now, _ENDPOINT_KEYS):
            yield "object admits fewer Literals"
    elif isinstance(old, StructuralField) and isinstance(new, StructuralField):
        capped = new.maximum is not None and (old.maximum is None or new.maximum < old.maximum)
        if capped or new.minimum > old.minimum:
            yield "cardinality is narrower"
        if old.ordered != new.ordered:
            yield "ordered changed"


def _end_widens(env: Environment, old: Endpoint, new: Endpoint) -> bool:
    was, now = ({env.lineage(ref) for ref in end.concept_types} for end in (old, new))
    types_kept = not now or "concept" not in old.kinds or (bool(was) and was <= now)
    return old.kinds <= new.kinds and old.literal_types <= new.literal_types and types_kept


def _field_breaks(old: Fields, new: Fields, old_holder: Json, new_holder: Json) -> Iterator[str]:
    was, now = old_holder.get("fields") or {}, new_holder.get("fields") or {}
    if old.open and not new.open:
        yield "no longer open"
    yield from (f"{name} is now required" for name in new.required if name not in old.required)
    if new_holder.get("value_schema") not in (None, old_holder.get("value_schema")):
        yield "value_schema changed"
    for name, field in was.items():
        if name not in now:
            if not new.open:
                yield f"{name} is removed"
        elif not _value_widens(field or {}, now[name] or {}, {"required", "mutable"}):
            yield f"{name} admits less"
        elif name in new.immutable and name not in old.immutable:
            yield f"{name} is now immutable"


def _value_widens(old: Json, new: Json, ignored: set[str]) -> bool:
    keys = new.keys() - _PROSE - ignored
    if old.get("nullable") and not new.get("nullable") and "nullable" not in ignored:
        return False
    return all(_keyword_widens(key, old.get(key), new[key]) for key in keys)


def _keyword_widens(keyword: str, old: Any, new: Any) -> bool:
    if old == new or keyword == "nullable":
        return True
    if old is None:
        return False
    if keyword == "type":
        was, now = ({names} if isinstance(names, str) else set(names or ()) for names in (old, new))
        return was <= now | ({"integer"} if "number" in now else set())
    if keyword == "enum" and isinstance(old, list) and isinstance(new, list):
        return all(option in new for option in old)
    if isinstance(old, int | float) and isinstance(new, int | float):
        return new < old if "min" in keyword.lower() else "max" in keyword.lower() and new > old
    return False

"""Check an element against the symbols that it names."""

from collections.abc import Callable, Collection
from typing import Any

from kip_bridge.errors import KipError
from kip_bridge.schema.change import Change, Lookup, Producers, ids
from kip_bridge.schema.environment import Environment
from kip_bridge.schema.profile import check_invariants
from kip_bridge.schema.refs import ELEMENT_KINDS, local_name
from kip_bridge.schema.symbols import CORE_FIELDS, Endpoint, Facet, Predicate, StructuralField
from kip_bridge.schema.values import Json, brief, canonical_literal, same_value, violation

TERMINAL_STATUSES = ("completed", "failed", "cancelled")
WITHOUT_INVARIANTS = ("assertion", "proposition")
"""The kinds whose checks need to know nothing of the transaction."""

_CORE_FIELDS_OF = {
    kind: [field for field in CORE_FIELDS.values() if kind in field.source.kinds]
    for kind in ELEMENT_KINDS
}


def check_element(
    env: Environment,
    before: Json | None,
    after: Json,
    lookup: Lookup,
    *,
    guards: Collection[str] = (),
    written: Collection[Json] = (),
    producers: Producers | None = None,
    now: str | None = None,
    client_key: str | None = None,
    principal: str | None = None,
    seq_at: Callable[[str], int] | None = None,
) -> None:
    """Refuse the change from `before` to `after` if a package or the profile forbids it."""
    kind, earlier = after["kind"], before or {}
    if kind == "concept":
        _check_concept(env, before, after)
    elif kind == "proposition" and before is None:
        predicate = env.predicate(after["predicate_ref"])
        check_tuple(env, predicate, after["subject"], after["object"], lookup)
    for field in _CORE_FIELDS_OF[kind]:
        if field.name in after and (references := after[field.name]):
            try:
                _check_targets(env, field, earlier.get(field.name), references, lookup)
            except KipError as error:
                raise KipError("StructuralReferenceInvalid", error.message) from None
    if "structural" in after or "structural" in earlier:
        _check_structural(env, earlier.get("structural") or {}, after, lookup)
    if before is None and kind != "concept":
        _check_required(env, after, "")
    if "facets" in after or "facets" in earlier:
        _check_facets(env, earlier.get("facets") or {}, after)
    if kind in WITHOUT_INVARIANTS:
        return
    transaction = guards, written, producers, now, client_key, principal, seq_at
    check_invariants(Change(before, after, env, lookup, *transaction))


def check_tuple(
    env: Environment, predicate: Predicate, subject: Any, value: Any, lookup: Lookup
) -> Any:
    """Check both ends of a tuple, and return its object in canonical form."""
    if not _is_reference(subject):
        raise violation(f"the subject of {predicate.name} must be an element, not {brief(subject)}")
    _check_end(env, predicate.subject, subject, lookup, "subject", predicate.name)
    if _is_reference(value):
        _check_end(env, predicate.object, value, lookup, "object", predicate.name)
        return value
    where = f"the object of {predicate.name}"
    value = canonical_literal(value, where)
    if not predicate.object.literal_types:
        raise violation(f"{where} must be {_a(predicate.object)}, not the Literal {brief(value)}")
    predicate.check_literal(value, where)
    return value


def _is_reference(value: object) -> bool:
    return isinstance(value, dict) and ("id" in value or "canonical_id" in value)


def _check_end(
    env: Environment, end: Endpoint, reference: Json, lookup: Lookup, role: str, name: str
) -> None:
    if not end.kinds:
        raise violation(f"the {role} of {name} must be {_a(end)}, not an element")
    if end.admits_every_element or "id" not in reference:
        return
    # What cannot be looked up is unknown, which is not the same as wrong.
    element = lookup(reference["id"])
    if element is not None and not end.admits(element, env.lineage):
        raise violation(f"the {role} of {name} must be {_a(end)}; {_identify(element)}")


def _identify(element: Json) -> str:
    what = local_name(element.get("schema_ref", "")) or element["kind"].title()
    return f"{element.get('id', 'this one')} is {_a(what)}"


def _a(noun: object) -> str:
    return f"{'an' if str(noun).startswith(tuple('AEIO')) else 'a'} {noun}"


def _check_concept(env: Environment, before: Json | None, after: Json) -> None:
    concept_type = env.concept_type(after["schema_ref"])
    attributes = after.get("attributes") or {}
    concept_type.attributes.check(attributes, before and (before.get("attributes") or {}))
    if before is None:
        _check_required(env, after, concept_type.package_ref)


def _check_required(env: Environment, element: Json, package_ref: str) -> None:
    for field in env.required_fields(package_ref):
        if field.source.admits(element, env.lineage):
            structural = element.get("structural") or {}
            field.check_count(len(structural.get(env.key_in(structural, field), ())))


def _check_structural(env: Environment, earlier: Json, after: Json, lookup: Lookup) -> None:
    structural = after.get("structural") or {}
    for ref in {**earlier, **structural}:
        references = structural.get(ref) or []
        if references == earlier.get(ref):
            continue
        field = env.structural_field(ref)
        if references and not field.source.admits(after, env.lineage):
            raise violation(f"{field.name} belongs on {_a(field.source)}; {_identify(after)}")
        if references or env.key_in(structural, field) == ref:
            _check_targets(env, field, earlier.get(ref), references, lookup)


def _check_targets(
    env: Environment, field: StructuralField, earlier: Any, references: Any, lookup: Lookup
) -> None:
    references = [references] if isinstance(references, dict) else references
    field.check_count(len(references))
    if field.target.admits_every_element:
        return
    checked = set(ids(earlier))
    for reference in references:
        if reference.get("id") not in checked:
            _check_end(env, field.target, reference, lookup, "target", field.name)


def _check_facets(env: Environment, earlier: Json, after: Json) -> None:
    facets = after.get("facets") or {}
    for ref, values in facets.items():
        facet = env.facet(ref)
        _check_carrier(env, facet, after)
        previous = earlier.get(env.key_in(earlier, facet))
        if ref not in earlier or not same_value(values, previous):
            facet.fields.check(values, previous)
    for ref, previous in earlier.items():
        facet = env.facet(ref)
        gone = env.key_in(facets, facet) not in facets
        if gone and any(name in previous for name in facet.fields.immutable):
            raise violation(f"{facet.name} holds immutable fields and cannot be removed")


def _check_carrier(env: Environment, facet: Facet, element: Json) -> None:
    if not facet.applicable_to.admits(element, env.lineage):
        raise violation(f"{facet.name} belongs on {_a(facet.applicable_to)}; {_identify(element)}")
    if facet.activity_classes and element.get("activity_class") not in facet.activity_classes:
        classes = " or ".join(facet.activity_classes)
        raise violation(f"{facet.name} belongs on an Activity whose activity_class is {classes}")
    if facet.terminal_only and element.get("status") not in TERMINAL_STATUSES:
        raise violation(f"{facet.name} belongs on a finished Activity; set its status to completed")

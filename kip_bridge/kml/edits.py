"""Applying SET and UNSET clauses to a draft."""

from itertools import product
from typing import Any

from kip_bridge.errors import KipError
from kip_bridge.kml.fields import FIELDS, ROLES, no_such_field
from kip_bridge.kml.order import Order
from kip_bridge.kml.plan import Plan, Target
from kip_bridge.kql.bindings import MISSING
from kip_bridge.language import ast
from kip_bridge.operands import need_members, need_one_of
from kip_bridge.schema import StructuralField
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import Element, listed


def apply_edits(plan: Plan, draft: Element, edits: ast.Edits, *targets: Target) -> None:
    """`targets` are the draft's element under each solution that selected it."""
    for target in targets:
        _assign_values(plan, draft, edits, target)
    if edits.links or edits.unset_links:
        _edit_links(plan, draft, edits, targets)


def _assign_values(plan: Plan, draft: Element, edits: ast.Edits, target: Target) -> None:
    if edits.fields:
        _set_fields(plan, draft, edits, target)
    if edits.attributes or edits.unset_attributes:
        values = [(name, plan.value(node, target)) for name, node in edits.attributes]
        attributes = draft.get("attributes", {})
        _merge(plan, target, ("attributes",), attributes, values, edits.unset_attributes)
        put(draft, "attributes", attributes)
    for symbol, members in edits.facets:
        given = plan.value(members, target, bare_ids=True)
        values = [(name, _facet_member(name, value)) for name, value in given.items()]
        _edit_facet(plan, draft, target, symbol, values, ())
    for symbol, names in edits.unset_facets:
        _edit_facet(plan, draft, target, symbol, [], names)


def put(holder: Json, name: str, value: Any) -> None:
    """An empty member is not stored."""
    if value:
        holder[name] = value
    else:
        holder.pop(name, None)


def _set_fields(plan: Plan, draft: Element, edits: ast.Edits, target: Target) -> None:
    readers, parameters = FIELDS[draft["kind"]], plan.parameters
    values = {}
    for name, node in edits.fields:
        value = parameters[node.name] if type(node) is ast.Param else plan.value(node, target)
        if value is MISSING:
            continue
        if name not in readers:
            raise no_such_field(draft["kind"], name)
        values[name] = value = readers[name](plan, value, name)
        if name == "key" and draft.get("key", value) != value:
            raise KipError("ImmutableField", f"The key of {draft['id']} is fixed once it is set.")
        if value is None:
            draft.pop(name, None)
        else:
            draft[name] = value
    plan.assign_fields(target.id, values)


def _merge(
    plan: Plan,
    target: Target,
    path: tuple[str, ...],
    members: Json,
    values: list[tuple[str, Any]],
    removed: list[str] | tuple[str, ...],
) -> None:
    for name, value in values:
        if value is not MISSING:
            plan.assign(target.id, (*path, name), value)
            members[name] = value
    for name in removed:
        plan.assign(target.id, (*path, name), MISSING)
        members.pop(name, None)


def _facet_member(name: str, value: Any) -> Any:
    """A Facet holds a reference as a bare id, in a member named `…_ref` or `…_refs`."""
    if name.endswith("_refs") and isinstance(value, list):
        return [_facet_member("_ref", each) for each in value]
    is_reference = name.endswith("_ref") and isinstance(value, dict) and value.keys() == {"id"}
    return value["id"] if is_reference else value


def _edit_facet(
    plan: Plan,
    draft: Element,
    target: Target,
    symbol: ast.Value,
    values: list[tuple[str, Any]],
    removed: tuple[str, ...],
) -> None:
    schema, facets = plan.tx.schema, draft.get("facets", {})
    facet = schema.facet(plan.value(symbol), write=bool(values))
    key = schema.key_in(facets, facet)
    members = facets.get(key, {})
    _merge(plan, target, ("facets", facet.name), members, values, removed)
    put(facets, key, members)
    put(draft, "facets", facets)


def _edit_links(plan: Plan, draft: Element, edits: ast.Edits, targets: tuple[Target, ...]) -> None:
    added: dict[StructuralField, list[tuple[str, Json]]] = {}
    removed: dict[StructuralField, list[str]] = {}
    schema, kind = plan.tx.schema, draft["kind"]
    for target, link in product(targets, edits.links):
        field = schema.structural_field(plan.value(link.field), kind, write=True)
        end = plan.refer(plan.value(link.target, target), f"The target of {field.name}")
        known = ("role",) if field.core and field.name == "evidence" else ("index",)
        options = plan.value(link.options, target) if link.options else {}
        added.setdefault(field, []).append((end["id"], need_members(options, known, field.name)))
    for target, link in product(targets, edits.unset_links):
        field = schema.structural_field(plan.value(link.field), kind)
        end = plan.find(plan.value(link.target, target), f"The target of {field.name}")
        removed.setdefault(field, []).extend(plan.snapshot.merged_with(end["id"]))
    for field in {**added, **removed}:
        links = added.get(field, []), removed.get(field, [])
        _edit_field(plan, draft, targets[0], field, *links)
        _note_links(plan, targets[0], field, *links)


def _edit_field(
    plan: Plan,
    draft: Element,
    target: Target,
    field: StructuralField,
    added: list[tuple[str, Json]],
    removed: list[str],
) -> None:
    if field.core and field.name == "evidence":
        citations = draft.setdefault("evidence", [])
        for end, options in added:
            role = need_one_of(options.get("role", "support"), ROLES, "A citation's role")
            if {"id": end, "role": role} not in citations:
                citations.append({"id": end, "role": role})
        return
    holder = draft if field.core else draft.get("structural", {})
    key = field.name if field.core else plan.tx.schema.key_in(holder, field)
    current = [reference["id"] for reference in listed(holder.get(key))]
    placed: list[tuple[str, object]] = [(end, options.get("index")) for end, options in added]
    if field.ordered:
        order = plan.orders.setdefault((target.id, key), Order(field, current))
        ids = order.edit(placed, removed)
    else:
        ids = field.edit(current, placed, removed)
    references = [{"id": each} for each in ids]
    single = field.core and field.maximum == 1 and len(references) == 1
    put(holder, key, references[0] if single else references)
    if not field.core:
        put(draft, "structural", holder)


def _note_links(
    plan: Plan,
    target: Target,
    field: StructuralField,
    added: list[tuple[str, Json]],
    removed: list[str],
) -> None:
    path = ("structural", field.name)
    for end, _ in added:
        plan.assign(target.id, (*path, end), True)
    if field.maximum == 1 and added:
        plan.assign(target.id, path, [end for end, _ in added])
    for end in removed:
        plan.assign(target.id, (*path, end), MISSING)

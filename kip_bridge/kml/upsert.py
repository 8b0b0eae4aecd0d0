"""UPSERT CONCEPT."""

from kip_bridge.errors import KipError
from kip_bridge.kml.edits import apply_edits
from kip_bridge.kml.plan import GONE, Plan, Target
from kip_bridge.kql.patterns.element import includes
from kip_bridge.language import ast
from kip_bridge.operands import need_text
from kip_bridge.schema.values import Json, brief
from kip_bridge.store.elements import Element, state_of, view
from kip_bridge.store.references import concepts_keyed, id_named
from kip_bridge.store.snapshot import not_found


def declare(plan: Plan, clause: ast.Upsert) -> None:
    match = plan.value(clause.match)
    if "type" in match:
        plan.tx.schema.concept_type(match["type"])
    found = _by_id(plan, match) if "id" in match else _by_key(plan, match)
    if found is None:
        plan.handles[clause.handle] = _create(plan, match)
    else:
        plan.handles[clause.handle] = plan.refer(found["id"], "MATCH")["id"]


def _fits(plan: Plan, concept: Element, match: Json) -> bool:
    schema = plan.tx.schema
    lineage = schema.lineage(concept["schema_ref"])
    if "type" in match and schema.concept_type(match["type"]).lineage != lineage:
        return False
    rest = {name: value for name, value in match.items() if name not in ("type", "id")}
    return includes(concept, rest) or includes(view(concept), rest)


def _by_id(plan: Plan, match: Json) -> Element:
    element_id = id_named(plan.snapshot, match["id"], "The id in MATCH")
    found = plan.snapshot.get(element_id)
    if found is None or found["kind"] != "concept" or not _fits(plan, found, match):
        raise not_found(element_id, "matching Concept")
    return found


def _by_key(plan: Plan, match: Json) -> Element | None:
    key = need_text(match["key"], "The key in MATCH")
    found = concepts_keyed(plan.snapshot, key, match.get("type"))
    if len(found) > 1:
        message = f"Concepts of {len(found)} types have the key {brief(key)}; give the type."
        raise KipError("IdentityConflict", message)
    if found and state_of(found[0]) in GONE:
        message = f"The key {brief(key)} belongs to {found[0]['id']}, which is tombstoned."
        raise KipError("IdentityConflict", f"{message} Purge it, or use another key.")
    if found and not _fits(plan, found[0], match):
        message = f"{found[0]['id']} has the key {brief(key)} but not the rest of MATCH."
        raise KipError("IdentityConflict", message)
    return found[0] if found else None


def _create(plan: Plan, match: Json) -> str:
    if "type" not in match:
        message = f"No Concept has the key {brief(match['key'])}; give MATCH a type to create one."
        raise KipError("SchemaSymbolNotFound", message)
    tx = plan.tx
    concept_type = tx.schema.concept_type(match["type"], write=True)
    identity = concept_type.lineage, match["key"]
    if identity not in tx.identities:
        draft = tx.create("concept", schema_ref=concept_type.ref, key=match["key"])
        tx.identities[identity] = draft["id"]
    return tx.identities[identity]


def apply(plan: Plan, clause: ast.Upsert) -> None:
    element_id = plan.handles[clause.handle]
    plan.guard(element_id, clause.guards)
    apply_edits(plan, plan.tx.edit(element_id), clause.edits, Target(element_id))

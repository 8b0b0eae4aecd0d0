"""CREATE CONCEPT, EVIDENCE, ASSERTION and ACTIVITY."""

from kip_bridge.digests import digest
from kip_bridge.errors import KipError
from kip_bridge.kml.edits import apply_edits
from kip_bridge.kml.fields import complete
from kip_bridge.kml.plan import Plan, Target
from kip_bridge.language import ast
from kip_bridge.operands import need_text
from kip_bridge.schema.values import Json, brief
from kip_bridge.store.elements import Element
from kip_bridge.store.tables import text_key


def _identity(plan: Plan, clause: ast.Create) -> Json:
    members = {}
    if clause.type is not None:
        members["schema_ref"] = plan.tx.schema.concept_type(plan.value(clause.type), write=True).ref
    if clause.client_key is not None:
        members["client_key"] = need_text(plan.value(clause.client_key), "CLIENT KEY")
    return members


def declare(plan: Plan, clause: ast.Create) -> None:
    members, tx = _identity(plan, clause), plan.tx
    key = members.get("client_key")
    if key is not None:
        stored = plan.snapshot.select(clause.kind, {"client_key": text_key(key)})
        # A client key is its principal's own.
        stored = [e for e in stored if e["_system"]["origin"]["principal_id"] == tx.principal.id]
        if earlier := stored[0]["id"] if stored else tx.identities.get((clause.kind, key)):
            plan.handles[clause.handle] = earlier
            plan.retried.add(clause.handle)
            return
    plan.handles[clause.handle] = element_id = tx.create(clause.kind, **members)["id"]
    if key is not None:
        tx.identities[clause.kind, key] = element_id


def apply(plan: Plan, clause: ast.Create) -> None:
    element_id = plan.handles[clause.handle]
    if clause.handle in plan.retried:
        _check_retry(plan, clause, plan.tx.need(element_id))
        return
    draft = plan.tx.edit(element_id)
    apply_edits(plan, draft, clause.edits, Target(element_id))
    if clause.client_key is not None:
        draft["_system"]["creation"] = _creation_digest(plan, draft)
    complete(draft, plan.tx.now)


def _creation_digest(plan: Plan, draft: Element) -> str:
    """Taken before the defaults, which differ between an attempt and its retry."""
    asked = {name: value for name, value in draft.items() if name not in ("id", "_system")}
    if "schema_ref" in asked:
        asked["schema_ref"] = plan.tx.schema.lineage(asked["schema_ref"])
    return digest(asked)


def _check_retry(plan: Plan, clause: ast.Create, earlier: Element) -> None:
    again = {"id": earlier["id"], "kind": clause.kind, **_identity(plan, clause)}
    apply_edits(plan, again, clause.edits, Target(f"?{clause.handle}"))
    if _creation_digest(plan, again) != earlier["_system"].get("creation"):
        message = f"The client key {brief(again['client_key'])} already made {earlier['id']}"
        raise KipError("ClientKeyConflict", f"{message}, with other content.")

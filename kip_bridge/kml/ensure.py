"""ENSURE PROPOSITION."""

from functools import partial
from typing import Any

from kip_bridge.errors import KipError
from kip_bridge.kml.plan import Plan
from kip_bridge.language import ast
from kip_bridge.operands import need_text
from kip_bridge.schema import Predicate, canonical_literal
from kip_bridge.schema.values import brief, violation
from kip_bridge.store.elements import is_id, state_of
from kip_bridge.store.references import as_object
from kip_bridge.store.tables import endpoint_key
from kip_bridge.store.transaction import Transaction

_GIVEN = ast.Param, ast.Const


def ensure_proposition(tx: Transaction, subject: str, predicate: Predicate, value: Any) -> str:
    """The id of the active Proposition with this tuple, which is created if there is none.

    `subject` is an id, and `value` a canonical Literal or `{"id": …}`, both after merges.
    """
    key = str(endpoint_key(value))
    identity = subject, predicate.lineage, key
    snapshot = tx.snapshot
    found = snapshot.propositions.get(identity)
    stored = found and snapshot.get(found)
    if not (found and stored and state_of(stored) == "active"):
        found = tx.identities.get(identity) or _stored(tx, *identity)
        if found is None:
            members = {"subject": {"id": subject}, "predicate_ref": predicate.ref, "object": value}
            found = tx.create("proposition", **members)["id"]
        snapshot.propositions[identity] = tx.identities[identity] = found
    return found


def _stored(tx: Transaction, subject: str, lineage: str, key: str) -> str | None:
    snapshot = tx.snapshot
    for member in () if tx.is_new(subject) else snapshot.merged_with(subject):
        equal = {"subject": member, "predicate": lineage, "state": "active"}
        for found in snapshot.select("proposition", equal, "object", snapshot.merged_with(key)):
            return str(found["id"])
    return None


def declare(plan: Plan, clause: ast.Ensure) -> None:
    """If an end may be a handle that is declared later, it waits to be asked for.

    Otherwise it is made now, so that the changes list it before its Assertions.
    """
    if not plan.undeclared and _ready(plan, clause.triple):
        _resolve(plan, clause)
    else:
        plan.undeclared[clause.handle] = partial(_resolve, plan, clause)


def _resolve(plan: Plan, clause: ast.Ensure) -> None:
    plan.handles[clause.handle] = _ensure(plan, clause.triple)


def _ready(plan: Plan, triple: ast.Triple) -> bool:
    for end in triple.subject, triple.object:
        if type(end) is ast.Triple:
            if not _ready(plan, end):
                return False
        elif type(end) not in _GIVEN and not (type(end) is ast.Var and end.name in plan.handles):
            return False
    return True


def apply(plan: Plan, clause: ast.Ensure) -> None:
    element_id = plan.handle(clause.handle)
    if clause.guards:
        plan.guard(element_id, clause.guards)


def _ensure(plan: Plan, triple: ast.Triple) -> str:
    predicate = plan.snapshot.schema.predicate(plan.value(triple.hops[0].predicate), write=True)
    subject = _end(plan, triple.subject)
    if not isinstance(subject, dict) and not (isinstance(subject, str) and is_id(subject)):
        raise violation(f"A subject must be an element, not the Literal {brief(subject)}.")
    subject_id = plan.refer(subject, "subject")["id"]
    value = as_object(_end(plan, triple.object), predicate)
    if not isinstance(value, dict):
        value = canonical_literal(value, "An object")
    elif "canonical_id" in value and len(value) == 1:
        need_text(value["canonical_id"], "A canonical_id")
    else:
        value = {"id": plan.refer(value, "object")["id"]}
    return ensure_proposition(plan.tx, subject_id, predicate, value)


def _end(plan: Plan, term: ast.Value) -> Any:
    if type(term) is ast.Param:
        return plan.parameters[term.name]
    if type(term) is ast.Triple:
        return {"id": _ensure(plan, term)}
    if type(term) is ast.TupleId:
        found = plan.find(plan.value(term.id), "A Proposition's id")
        if found["kind"] != "proposition":
            raise KipError("TypeMismatch", f"(id: …) names a Proposition, not {found['id']}.")
        return {"id": found["id"]}
    return plan.value(term)

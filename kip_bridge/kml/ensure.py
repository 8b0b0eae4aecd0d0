"""ENSURE PROPOSITION."""

from typing import Any

from kip_bridge.errors import KipError
from kip_bridge.kml.plan import Plan
from kip_bridge.language import ast
from kip_bridge.operands import need_text
from kip_bridge.schema import Predicate, canonical_literal
from kip_bridge.schema.values import brief, violation
from kip_bridge.store.elements import is_id
from kip_bridge.store.references import as_object
from kip_bridge.store.tables import endpoint_key
from kip_bridge.store.transaction import Transaction


def ensure_proposition(tx: Transaction, subject: str, predicate: Predicate, value: Any) -> str:
    """The id of the active Proposition with this tuple, which is created if there is none.

    `subject` is an id, and `value` a canonical Literal or `{"id": …}`, both after merges.
    """
    key = str(endpoint_key(value))
    identity = subject, predicate.lineage, key
    if identity not in tx.identities:
        snapshot = tx.snapshot
        stored = [
            found["id"]
            for member in ([] if tx.is_new(subject) else snapshot.merged_with(subject))
            for found in snapshot.select(
                "proposition",
                {"subject": member, "predicate": predicate.lineage, "state": "active"},
                "object",
                snapshot.merged_with(key),
            )
        ]
        if not stored:
            members = {"subject": {"id": subject}, "predicate_ref": predicate.ref, "object": value}
            stored = [tx.create("proposition", **members)["id"]]
        tx.identities[identity] = stored[0]
    return tx.identities[identity]


def declare(plan: Plan, clause: ast.Ensure) -> None:
    """If an end may be a handle that is declared later, it waits to be asked for.

    Otherwise it is made now, so that the changes list it before its Assertions.
    """

    def resolve() -> None:
        plan.handles[clause.handle] = _ensure(plan, clause.triple)

    if not plan.undeclared and _ready(plan, clause.triple):
        resolve()
    else:
        plan.undeclared[clause.handle] = resolve


def _ready(plan: Plan, term: ast.Value) -> bool:
    if type(term) is ast.Triple:
        return _ready(plan, term.subject) and _ready(plan, term.object)
    if type(term) is ast.Var:
        return term.name in plan.handles
    return type(term) in (ast.Param, ast.Const)


def apply(plan: Plan, clause: ast.Ensure) -> None:
    plan.guard(plan.handle(clause.handle), clause.guards)


def _ensure(plan: Plan, triple: ast.Triple) -> str:
    predicate = plan.tx.schema.predicate(plan.value(triple.hops[0].predicate), write=True)
    subject = _end(plan, triple.subject)
    if not isinstance(subject, dict) and not (isinstance(subject, str) and is_id(subject)):
        raise violation(f"A subject must be an element, not the Literal {brief(subject)}.")
    subject_id = plan.refer(subject, "subject")["id"]
    value = as_object(_end(plan, triple.object), predicate)
    if not isinstance(value, dict):
        value = canonical_literal(value, "An object")
    elif value.keys() == {"canonical_id"}:
        need_text(value["canonical_id"], "A canonical_id")
    else:
        value = {"id": plan.refer(value, "object")["id"]}
    return ensure_proposition(plan.tx, subject_id, predicate, value)


def _end(plan: Plan, term: ast.Value) -> Any:
    if type(term) is ast.Triple:
        return {"id": _ensure(plan, term)}
    if type(term) is ast.TupleId:
        found = plan.find(plan.value(term.id), "A Proposition's id")
        if found["kind"] != "proposition":
            raise KipError("TypeMismatch", f"(id: …) names a Proposition, not {found['id']}.")
        return {"id": found["id"]}
    return plan.value(term)

"""MERGE CONCEPT."""

from kip_bridge.errors import KipError
from kip_bridge.kml.plan import GONE, Plan
from kip_bridge.kql.bindings import Solution
from kip_bridge.language import ast
from kip_bridge.operands import mismatch
from kip_bridge.store.elements import Element, state_of
from kip_bridge.store.snapshot import not_found


def _conflict(message: str) -> KipError:
    return KipError("IdentityMergeConflict", message)


def _the_one(plan: Plan, node: ast.Value, solutions: list[Solution], role: str) -> Element:
    found = plan.named_by(node, solutions)
    if not found:
        raise KipError("NotFoundOrNotVisible", f"WHERE selects no {role} for the merge.")
    if len(found) > 1:
        raise _conflict(f"WHERE selects {len(found)} elements as the merge's {role}.")
    concept = plan.tx.need(next(iter(found)))
    if concept["kind"] != "concept":
        raise mismatch(f"The {role} of a merge", "a Concept", concept["id"])
    if state_of(concept) in GONE:
        raise not_found(concept["id"])
    return concept


def _resolved(plan: Plan, concept: Element) -> Element:
    """Unlike the snapshot's, this follows the merges of the same mutation too."""
    while "merged_into" in concept:
        concept = plan.tx.need(concept["merged_into"]["id"])
    return concept


def apply(plan: Plan, clause: ast.Merge) -> None:
    solutions = plan.solutions(clause.selection)
    ends = clause.selection.target, clause.into
    # Where both ends are named, WHERE only guards.
    if not solutions and all(type(end) is not ast.Var or end.name in plan.handles for end in ends):
        return
    source = _the_one(plan, clause.selection.target, solutions, "source")
    named = _the_one(plan, clause.into, solutions, "target")
    plan.guard(source["id"], clause.selection.guards)
    plan.matched.add(source["id"])
    target = _resolved(plan, named)
    if "merged_into" in source:
        if _resolved(plan, source)["id"] != target["id"]:
            raise _conflict(f"{source['id']} has already been merged into another Concept.")
    elif source["id"] != named["id"]:
        _check_compatible(plan, source, target)
        draft = plan.tx.edit(source["id"])
        draft["merged_into"] = {"id": target["id"]}
        draft["_system"]["state"] = "merged"


def _check_compatible(plan: Plan, source: Element, target: Element) -> None:
    pair = f"{source['id']} and {target['id']}"
    if source["id"] == target["id"]:
        raise _conflict(f"The target already resolves to {source['id']}; that would be a cycle.")
    if state_of(target) in GONE:
        raise not_found(target["id"])
    if len({plan.tx.schema.lineage(each["schema_ref"]) for each in (source, target)}) > 1:
        raise _conflict(f"{pair} are of different types.")
    if len({source.get("canonical_id"), target.get("canonical_id")} - {None}) > 1:
        raise _conflict(f"{pair} have different canonical ids.")

"""TRANSITION: every move of a lifecycle."""

from operator import itemgetter
from typing import Any

from kip_bridge.errors import KipError
from kip_bridge.kml.edits import apply_edits
from kip_bridge.kml.fields import check_duration
from kip_bridge.kml.plan import Plan, Target
from kip_bridge.language import ast
from kip_bridge.language.checks import check_transition
from kip_bridge.operands import need_one_of
from kip_bridge.store.elements import (
    LINEAGE,
    NOUNS,
    TERMINAL,
    Element,
    copy_of,
    state_of,
    status_of,
)
from kip_bridge.store.transaction import Transaction

# For each status: the kind that can take it, and the statuses that it can follow.
MOVES = {
    "retracted": ("assertion", ("active",)),
    "superseded": ("assertion", ("active",)),
    "corrected": ("evidence", ("active",)),
    "running": ("activity", ("pending",)),
    **dict.fromkeys(TERMINAL, ("activity", ("pending", "running"))),
}
REMOVALS = {"archived": ("active",), "tombstoned": ("active", "archived")}
_claimant = itemgetter("asserted_by", "proposition")
_STATES = (*MOVES, *REMOVALS, "active", "pending", "expired", "merged", "purged")
"""Nothing can move to the last five, and the refusal says so."""


def _illegal(element: Element, state: str) -> KipError:
    current = status_of(element) if state in MOVES and state_of(element) == "active" else None
    current = current or state_of(element)
    message = f"{element['id']}, {NOUNS[element['kind']]}, cannot go from {current} to {state}."
    return KipError("InvalidLifecycleTransition", message, **{"from": current, "to": state})


def move(tx: Transaction, element_id: str, state: str, by: str | None = None) -> None:
    """Make a legal move. One to the state already held, by the same successor, does nothing."""
    element = tx.need(element_id)
    if state in REMOVALS:
        if state_of(element) not in (state, *REMOVALS[state]):
            raise _illegal(element, state)
        tx.edit(element_id)["_system"]["state"] = state
        return
    kind, sources = MOVES.get(state, ("", ()))
    status = status_of(element) if element["kind"] == kind else None
    if status == state:
        # A principal is not shown a successor that it cannot read.
        if by is None or {"id": by} in element["lifecycle"].get(LINEAGE[kind][1], ()):
            return
        if kind == "evidence":
            raise KipError("EvidenceCorrectionConflict", f"{element_id} is corrected already.")
    # Another clause may have archived it already, and the order of clauses decides nothing.
    state_before = state_of(element)
    if state_before in REMOVALS:
        began = tx.snapshot.get(element_id)
        state_before = state_of(began) if began else "active"
    if state_before != "active" or status not in sources:
        raise _illegal(element, state)
    draft = tx.edit(element_id)
    draft.get("lifecycle", draft)["status"] = state
    if state == "retracted":
        draft["lifecycle"]["retracted_at"] = tx.now
    if by is not None:
        _link_successor(tx, draft, by)


def _can_succeed(tx: Transaction, new: Element, old: Element) -> bool:
    """It was active when the statement began, and the statement's own moves close no circle."""
    if new["kind"] != old["kind"] or state_of(new) == "purged":
        return False
    began = tx.snapshot.get(new["id"])
    if began and (state_of(began), status_of(began)) != ("active", "active"):
        return False
    while new["id"] != old["id"]:
        successors = new["lifecycle"].get(LINEAGE[old["kind"]][1])
        if not successors:
            return True
        new = tx.need(successors[0]["id"])
    return False


def _link_successor(tx: Transaction, old: Element, by: str) -> None:
    kind = old["kind"]
    if not _can_succeed(tx, tx.need(by), old):
        code = "SupersessionMismatch" if kind == "assertion" else "EvidenceCorrectionConflict"
        raise KipError(code, f"BY must name another, active {kind.title()}; {by} is not one.")
    earlier, later = LINEAGE[kind]
    old["lifecycle"][later] = [{"id": by}]
    tx.edit(by)["lifecycle"].setdefault(earlier, []).append({"id": old["id"]})


def apply(plan: Plan, clause: ast.Transition) -> None:
    state = plan.value(clause.state)
    if state not in _STATES:
        need_one_of(state, (*MOVES, *REMOVALS), "The state after TO")
    check_transition(state, clause)
    tx = plan.tx
    for target in plan.targets(clause.selection, (clause.by, clause.edits)):
        plan.assign(target.id, ("state",) if state in REMOVALS else ("status",), state)
        successor = plan.find(plan.value(clause.by, target), "BY") if clause.by else None
        was_terminal = bool(clause.edits) and status_of(tx.need(target.id)) in TERMINAL
        move(tx, target.id, state, successor["id"] if successor else None)
        if successor and state == "superseded":
            _check_same_claimant(plan, tx.need(target.id), successor)
        if clause.edits:
            stored = plan.snapshot.get(target.id)
            fixed = status_of(stored) in TERMINAL if stored else was_terminal
            _finalise(plan, target, clause.edits, fixed)


def _check_same_claimant(plan: Plan, old: Element, new: Element) -> None:
    """Supersession is an actor's correction of its own claim, never disagreement."""
    if _claimant(old) == _claimant(new) and old.get("context_refs") == new.get("context_refs"):
        return
    canonical = plan.snapshot.canonical

    def lineage(assertion: Element) -> dict[str, Any]:
        proposition = plan.tx.get(assertion["proposition"]["id"]) or {}
        subject = proposition.get("subject")
        return {
            "actor": canonical(assertion["asserted_by"]["id"]),
            "subject": subject and canonical(subject["id"]),
            "predicate": plan.tx.schema.lineage(proposition.get("predicate_ref", "")),
            "context": {canonical(each["id"]) for each in assertion.get("context_refs", ())},
        }

    after = lineage(new)
    for name, value in lineage(old).items():
        if value != after[name]:
            message = f"{new['id']} cannot supersede {old['id']}, whose {name} is different."
            raise KipError("SupersessionMismatch", message)


def _finalise(plan: Plan, target: Target, edits: ast.Edits, fixed: bool) -> None:
    draft = plan.tx.edit(target.id)
    before = copy_of(draft)
    apply_edits(plan, draft, edits, target)
    if fixed and draft != before:
        raise KipError("ActivityTerminal", f"{target.id} has finished and cannot change.")
    for name in ("activity_class", "status"):
        if draft[name] != before[name]:
            raise KipError("ImmutableField", f"TRANSITION's SET FIELDS cannot change {name}.")
    check_duration(draft)

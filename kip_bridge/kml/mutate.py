"""Running a mutation: every KML statement, alone or in MUTATE, goes through here."""

from collections.abc import Callable
from typing import Any, NamedTuple

from kip_bridge.call import Call
from kip_bridge.errors import KipError
from kip_bridge.kml import (
    create,
    ensure,
    merge,
    purge,
    purge_payload,
    retention,
    transition,
    update,
    upsert,
)
from kip_bridge.kml.plan import Plan
from kip_bridge.language import ast
from kip_bridge.language.sugar import is_hidden
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import references_of
from kip_bridge.store.transaction import Transaction

Action = Callable[[Plan, Any], None]


class Statement(NamedTuple):
    node: type
    apply: Action
    declare: Action | None = None


# Handles are declared in the order written, which is the order of the new ids. Clauses are then
# applied in the order of this tuple, so that the order written decides nothing else.
STATEMENTS = (
    Statement(ast.Ensure, ensure.apply, ensure.declare),
    Statement(ast.Create, create.apply, create.declare),
    Statement(ast.Upsert, upsert.apply, upsert.declare),
    Statement(ast.Update, update.apply),
    Statement(ast.SetRetention, retention.apply),
    Statement(ast.Transition, transition.apply),
    Statement(ast.Merge, merge.apply),
    Statement(ast.PurgePayload, purge_payload.apply),
    Statement(ast.Purge, purge.apply),
)
_DECLARE = {statement.node: statement.declare for statement in STATEMENTS}


def _schedule(command: ast.Command) -> tuple[list[tuple[Action, ast.Clause]], list[str]]:
    """What to do in order, and the handles that the command itself does not spell."""
    assert isinstance(command.statement, ast.Mutation)
    clauses = command.statement.clauses
    actions = [(declare, clause) for clause in clauses if (declare := _DECLARE[type(clause)])]
    for statement in STATEMENTS:
        actions += [(statement.apply, each) for each in clauses if type(each) is statement.node]
    declared = [getattr(clause, "handle", None) for clause in clauses]
    return actions, [name for name in declared if name and is_hidden(name)]


def mutate(call: Call, tx: Transaction) -> Json:
    """Apply and flush the command. Returns its summary."""
    plan, compiled = Plan(call, tx), call.command.compiled
    actions, hidden = compiled.get(Statement) or compiled.setdefault(
        Statement, _schedule(call.command)
    )
    try:
        for action, clause in actions:
            action(plan, clause)
    except RecursionError:
        message = "Too many tuples wait on tuples declared later; declare the inner ones first."
        raise KipError("ResourceExhausted", message) from None
    for order in plan.orders.values():
        order.check()
    if plan.redirects:
        _note_redirects(plan)
    changed = {}
    for change in tx.flush():
        element_id = change.after.element["id"]
        changed[element_id] = tx.entries[element_id]
    call.check_deadline()
    handles = plan.handles
    for name in hidden:
        handles.pop(name, None)
    return {
        "handles": handles,
        "matched": len(plan.matched),
        "updated": len(plan.matched.intersection(changed)),
        "changes": [*changed.values()],
    }


def _note_redirects(plan: Plan) -> None:
    """A new element keeps the ids that were supplied for it, where a merge replaced them."""
    tx = plan.tx
    for draft in tx.drafts:
        named = references_of(draft)
        if "proposition" in draft:
            named += references_of(tx.need(draft["proposition"]["id"]))
        notes = [
            {
                "supplied": supplied,
                "resolved": resolved,
                "identity_version": plan.snapshot.merges,
                "path": path,
                "op_id": draft["id"],
            }
            for supplied, (path, resolved) in plan.redirects.items()
            if resolved in named
        ]
        if notes and tx.is_new(draft["id"]):
            draft["_system"]["input_references"] = notes

"""SET RETENTION."""

from kip_bridge.kml.edits import put
from kip_bridge.kml.plan import Plan
from kip_bridge.language import ast
from kip_bridge.operands import need_flag, need_members, need_text
from kip_bridge.schema import check_timestamp
from kip_bridge.store.elements import state_of
from kip_bridge.store.snapshot import not_found

_MEMBERS = {"retention_class": need_text, "expires_at": check_timestamp, "legal_hold": need_flag}


def apply(plan: Plan, clause: ast.SetRetention) -> None:
    """Members that it leaves out stay, so that no hold is lifted by accident."""
    need_members(clause.retention.members, tuple(_MEMBERS), "SET RETENTION")
    for target in plan.targets(clause.selection, clause.retention):
        draft = plan.tx.edit(target.id)
        if state_of(draft) == "purged":
            raise not_found(target.id)
        retention = draft.get("retention", {})
        for name, value in plan.value(clause.retention, target).items():
            plan.assign(target.id, ("retention", name), value)
            if value is None and name == "expires_at":
                retention.pop(name, None)
            else:
                retention[name] = _MEMBERS[name](value, name)
        put(draft, "retention", retention)

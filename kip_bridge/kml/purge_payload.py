"""PURGE PAYLOAD."""

from kip_bridge.kml.plan import Plan
from kip_bridge.kml.purge import check_not_held
from kip_bridge.language import ast
from kip_bridge.schema.values import violation


def apply(plan: Plan, clause: ast.PurgePayload) -> None:
    for target in plan.targets(clause.selection):
        evidence = plan.tx.need(target.id)
        if evidence["kind"] != "evidence":
            raise violation(f"Only Evidence has a payload to purge, and {target.id} is not.")
        if evidence.get("payload", {}).get("mode") in ("inline", "external"):
            check_not_held(plan.tx, target.id)
            plan.tx.edit(target.id)["payload"] = {"mode": "purged"}

"""PURGE."""

from collections.abc import Collection

from kip_bridge.digests import digest
from kip_bridge.errors import KipError
from kip_bridge.kml.plan import Plan
from kip_bridge.language import ast
from kip_bridge.operands import need_one_of
from kip_bridge.store.elements import HOME, Element, id_order, lineage_of, references_of, state_of
from kip_bridge.store.transaction import Transaction

POLICIES = ("deny_if_referenced", "tombstone_reference", "authorized_cascade")
_KEPT = (
    "id",
    "kind",
    "schema_ref",
    "evidence_class",
    "activity_class",
    "observed_at",
    "content_digest",
)
_REFERRING_COLUMNS = (
    ("proposition", "subject"),
    ("proposition", "object"),
    ("assertion", "proposition"),
    ("assertion", "asserted_by"),
    ("concept", "merged_into"),
)


def apply(plan: Plan, clause: ast.Purge) -> None:
    policy = plan.value(clause.policy) if clause.policy else POLICIES[0]
    need_one_of(policy, POLICIES, "REFERENCE POLICY")
    purge_elements(plan.tx, [target.id for target in plan.targets(clause.selection)], policy)


def purge_elements(tx: Transaction, ids: Collection[str], policy: str) -> None:
    doomed: dict[str, None] = {}
    wave = [each for each in ids if state_of(tx.need(each)) != "purged"]
    while wave:
        for element_id in wave:
            check_not_held(tx, element_id)
        doomed.update(dict.fromkeys(wave))
        wave = [each for each in _referrers(tx, wave) if each not in doomed]
        # A reference that the principal cannot see can be neither named nor removed.
        if wave and (policy == "deny_if_referenced" or not all(map(tx.get, wave))):
            named = [each for each in wave if tx.get(each)][:5]
            by = f" by {', '.join(named)}" if named else ""
            raise KipError("PurgeDenied", f"What is to be purged is still referenced{by}.")
        if policy == "tombstone_reference":
            for element_id in wave:
                tx.edit(element_id)["_system"]["state"] = "tombstoned"
            break
    for element_id in doomed:
        tx.purge_policies[element_id] = policy
        _reduce_to_stub(tx.edit(element_id))


def check_not_held(tx: Transaction, element_id: str) -> None:
    """A hold counts if it stood when the statement began, or if the statement places it."""
    for version in (tx.snapshot.get(element_id), tx.get(element_id)):
        if version and version.get("retention", {}).get("legal_hold"):
            raise KipError("LegalHoldConflict", f"{element_id} is under a legal hold.")


def _referrers(tx: Transaction, ids: list[str]) -> list[str]:
    everything, wanted = tx.unrestricted(), set(ids)
    stored = everything.linking(None, ids)
    for kind, column in _REFERRING_COLUMNS:
        stored += everything.select(kind, {}, column, ids)
    stored += everything.get_many([other for each in ids for other in lineage_of(tx.need(each))])
    latest = {element["id"]: element for element in (*stored, *tx.drafts)}
    found = [
        each for each, element in latest.items() if wanted.intersection(references_of(element))
    ]
    return sorted(found, key=id_order)


def _reduce_to_stub(draft: Element) -> None:
    system = draft.pop("_system")
    content_digest = draft.get("content_digest") or digest(draft)
    kept = {name: draft[name] for name in _KEPT if name in draft}
    governance = {**draft.get("governance", {}), "purged": True, "content_digest": content_digest}
    draft.clear()
    draft.update(kept, governance=governance)
    names = ("version", "space_seq", "updated_at", "created", "origin", HOME)
    draft["_system"] = {name: system[name] for name in names if name in system} | {
        "state": "purged"
    }

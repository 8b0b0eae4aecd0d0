"""Bringing the copies that earlier imports made up to date. What was done to them here stays."""

from contexts.errors import KoiniiError
from kip_bridge.capsules.arrival import Arrivals, state_here
from kip_bridge.capsules.ledger import Entry
from kip_bridge.capsules.references import invalid
from kip_bridge.capsules.transaction import ImportTransaction
from kip_bridge.kml.purge import purge_elements
from kip_bridge.schema.change import WHOLE_ELEMENT
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import LINEAGE, TERMINAL, Element, state_of, status_of
from kip_bridge.store.snapshot import Principal
from kip_bridge.store.space import Space

_CHANGEABLE = {
    "concept": ("name", "canonical_id", "aliases", "attributes", "structural", "facets"),
    "proposition": ("facets",),
    "assertion": ("facets",),
    "evidence": ("facets",),
    "activity": ("facets",),
}
_UNFINISHED = (
    "status", "started_at", "ended_at", "parameters_digest",
    "inputs", "outputs", "associated_actors", "structural",
)  # fmt: skip
_NEXT_STATES = {"active": ("archived", "tombstoned", "merged"), "archived": ("tombstoned",)}


def update(tx: ImportTransaction, arrivals: Arrivals, record: Json, entry: Entry) -> bool:
    """Apply a later version. Says whether the copy was still as the last import left it."""
    before = tx.get(entry.local_id)
    if before is None or state_of(before) == "purged":
        return False
    kind, members, draft = record["kind"], arrivals.members(record), tx.edit(entry.local_id)
    untouched = before["_system"]["version"] == entry.local_version
    tx.guarded[draft["id"]] = {WHOLE_ELEMENT}
    if untouched:
        _take(draft, members, (*_CHANGEABLE[kind], "retention"))
        if "key" in members:
            draft.setdefault("key", members["key"])
        if kind == "concept":
            arrivals.keep_free_names(draft, before)
        if kind == "activity" and status_of(before) not in TERMINAL:
            _take(draft, members, _UNFINISHED)
    if "governance" in members and "governance" not in before:
        draft["governance"] = members["governance"]
    if "lifecycle" in members:
        _follow_lifecycle(draft, members["lifecycle"])
    if state_here(record) in _NEXT_STATES.get(state_of(before), ()):
        draft["_system"]["state"] = state_here(record)
        if "merged_into" in members:
            draft["merged_into"] = members["merged_into"]
    erased = members.get("payload") == {"mode": "purged"}
    if erased and not before.get("retention", {}).get("legal_hold"):
        draft["payload"] = members["payload"]
    return bool(untouched)


def _take(draft: Element, members: Json, names: tuple[str, ...]) -> None:
    for name in names:
        if name in members:
            draft[name] = members[name]
        else:
            draft.pop(name, None)


def _follow_lifecycle(draft: Element, lifecycle: Json) -> None:
    """A withdrawal always arrives, and nothing that was withdrawn here comes back."""
    own, earlier = draft["lifecycle"], LINEAGE[draft["kind"]][0]
    if own["status"] == "active":
        own.update({name: value for name, value in lifecycle.items() if name != earlier})
    for reference in lifecycle.get(earlier, ()):
        if reference not in own.setdefault(earlier, []):
            own[earlier].append(reference)


def check_merges(tx: ImportTransaction) -> None:
    """The source's merges and those made here could close a circle between them."""
    sound: set[str] = set()
    everything = tx.unrestricted()
    for draft in tx.drafts:
        path: set[str] = set()
        concept = draft
        while "merged_into" in concept and concept["id"] not in sound:
            if concept["id"] in path:
                raise invalid(f"merging {draft['id']} would undo a merge that was made here")
            path.add(concept["id"])
            target = concept["merged_into"]["id"]
            concept = tx.get(target) or everything.need(target)
        sound |= path


def erase(space: Space, principal: Principal, ids: list[str]) -> list[str]:
    """Purge the copies of what the source purged. Returns those that could only be tombstoned."""
    snapshot = space.snapshot(principal)
    ids = [each["id"] for each in snapshot.get_many(ids) if state_of(each) != "purged"]
    try:
        with space.write(principal) as tx:
            purge_elements(tx, ids, "deny_if_referenced")
    except KoiniiError as error:
        if error.code not in ("PurgeDenied", "LegalHoldConflict", "NotAuthorized", "forbidden"):
            raise
        with space.write() as tx:
            for each in ids:
                if state_of(tx.need(each)) != "merged":
                    tx.edit(each)["_system"]["state"] = "tombstoned"
        return ids
    return []

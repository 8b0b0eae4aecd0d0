"""Watches and leases: the guards that stop a stale worker from acting.

A Watch without WatchState and a SleepTask without LeaseState are ordinary Concepts.
"""

import re

from kip_bridge.errors import KipError
from kip_bridge.schema.change import Change, facet_of, ids, type_of
from kip_bridge.schema.values import Json, content_digest, same_value, violation

_FIXED_WHILE_ARMED = ("armed_seq", "condition_digest", "authorization_view")
_WATCH_TERMS = ("condition", "watch_class", "due_at")


def _guarded_states(change: Change, name: str, terms: tuple[str, ...]) -> tuple[Json, Json] | None:
    """The Facet before (empty if new) and after; None if there is none, or nothing to judge."""
    was, state = facet_of(change.before, name), facet_of(change.after, name)
    if state is None:
        if was is not None:
            raise violation(f"{name} cannot be removed, or its count would start again")
        return None
    if change.before is not None:
        if was == state and not _differs(change, ("status", *terms)):
            return None
        change.require_guards(f"changing {name} or what it guards")
    return was or {}, state


def _differs(change: Change, names: tuple[str, ...]) -> bool:
    was, now = (change.before or change.after)["attributes"], change.after["attributes"]
    return not all(same_value(was.get(name), now.get(name)) for name in names)


def _statuses(change: Change) -> tuple[str, str]:
    earlier = change.before or change.after
    return earlier["attributes"]["status"], change.after["attributes"]["status"]


def check_watch(change: Change) -> None:
    if (states := _guarded_states(change, "WatchState", _WATCH_TERMS)) is None:
        return
    (was, state), attributes = states, change.after["attributes"]
    start, end = _statuses(change)
    if state["condition_digest"] != (digest := content_digest(attributes["condition"])):
        raise KipError(
            "DigestMismatch", f"condition_digest must cover the condition; write {digest}"
        )
    if state["consumed_seq"] < state["armed_seq"]:
        raise violation("WatchState.consumed_seq cannot be before armed_seq")
    if was and state["arm_generation"] != was["arm_generation"]:
        _check_rearming(was, state, end)
    elif was:
        rearmed = end == "armed" and start != "armed"
        moved = any(was[name] != state[name] for name in _FIXED_WHILE_ARMED)
        if rearmed or moved or _differs(change, _WATCH_TERMS):
            raise violation("re-arming or changing a Watch must add 1 to its arm_generation")
        if state["consumed_seq"] < was["consumed_seq"] or was["matched"] > state["matched"]:
            raise violation("a Watch cannot forget what it has seen; re-arm it instead")
    if end == "fired" and start != "fired":
        _check_due(change, start, state)


def _check_rearming(was: Json, state: Json, status: str) -> None:
    if state["arm_generation"] != was["arm_generation"] + 1:
        message = f"the Watch is at arm_generation {was['arm_generation']}; re-arming adds 1"
        raise KipError("VersionConflict", message)
    fresh = state["consumed_seq"] == state["armed_seq"] and not state["matched"]
    if not fresh or status == "fired":
        raise violation(
            "a re-armed Watch starts unfired and unmatched, its consumed_seq at armed_seq"
        )


def _check_due(change: Change, status: str, state: Json) -> None:
    attributes = change.after["attributes"]
    if status != "armed":
        raise violation(f"a {status} Watch cannot fire; re-arm it first")
    if attributes["watch_class"] == "delta":
        if not state["matched"]:
            raise violation("a delta Watch fires only once WatchState.matched is true")
        return
    due_at = attributes.get("due_at")
    if state["matched"] or due_at is None or (change.now is not None and change.now < due_at):
        raise violation("a silence Watch fires only after due_at has passed with no match")
    if change.seq_at is not None and state["consumed_seq"] < (seq := change.seq_at(due_at)):
        raise violation(f"silence is proved only by reading the changes up to sequence {seq}")


def check_firing(change: Change) -> None:
    """The client key names the arming, so that two workers fire it once."""
    for watch in filter(None, map(change.lookup, ids(change.after.get("inputs")))):
        if type_of(watch) != "Watch" or (state := facet_of(watch, "WatchState")) is None:
            continue
        prefix = f"watch_fire:{watch['id']}:{state.get('arm_generation')}:"
        attributes = watch.get("attributes") or {}
        if attributes.get("watch_class") == "silence":
            wanted = f"{prefix}silence:{attributes.get('due_at')}"
            pattern = re.escape(wanted)
        else:
            wanted, pattern = f"{prefix}<sequence of the change>", re.escape(prefix) + "[0-9]+"
        if not re.fullmatch(pattern, change.client_key or ""):
            raise violation(f"this watch_fire Activity needs the CLIENT KEY {wanted}")
        return


def check_lease(change: Change) -> None:
    if (states := _guarded_states(change, "LeaseState", ())) is None:
        return
    (was, lease), (start, end) = states, _statuses(change)
    if lease != was and change.principal not in (None, lease["owner"]):
        raise KipError("NotAuthorized", "a lease is written by its owner; name yourself as owner")
    if not was:
        return
    expired = change.now is not None and was["expires_at"] <= change.now
    if lease["fencing_token"] < was["fencing_token"]:
        raise KipError("VersionConflict", "the lease has been taken over; read the task again")
    if lease["fencing_token"] > was["fencing_token"]:
        if change.now is not None and not expired and start == "running":
            message = f"{was['owner']} holds the lease until {was['expires_at']}; try again then"
            raise KipError("VersionConflict", message)
        if lease["attempt_count"] <= was["attempt_count"]:
            raise violation("taking a lease must raise its attempt_count")
        return
    if (lease["owner"], lease["attempt_count"]) != (was["owner"], was["attempt_count"]):
        raise violation("a new owner or attempt needs a higher fencing_token")
    finishing = end != start and end in ("completed", "failed")
    if finishing and change.principal not in (None, lease["owner"]):
        raise KipError("NotAuthorized", f"only {lease['owner']}, who holds the lease, can finish")
    if expired and (finishing or lease != was):
        raise KipError("VersionConflict", "the lease has expired; take it with a higher token")

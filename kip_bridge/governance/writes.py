"""The permission that each change to an element needs. It is asked before anything is written."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from contexts.access import permissions as may
from contexts.access.permissions import EVERYWHERE
from kip_bridge.bridge.pairs import source_of
from kip_bridge.errors import KipError
from kip_bridge.governance.visibility import BARE_PARTS, parts_of
from kip_bridge.schema import local_name
from kip_bridge.store import changes
from kip_bridge.store.elements import HOME, Element, state_of, status_of
from kip_bridge.store.transaction import Transaction

if TYPE_CHECKING:
    from kip_bridge.governance.gate import Gate

SELF = "$self"
RESERVED_ACTORS = (SELF, "$system")
"""The keys of the Concepts for which no one may be merely quoted."""


def authorise(gate: Gate, tx: Transaction, before: Element | None, draft: Element) -> None:
    if before is None:
        _authorise_creation(gate, tx, draft)
        return
    if tx.snapshot.is_bare(draft["id"]):
        raise _shared(draft)
    channels = channels_of(gate, before)
    for permission in _needs(gate, tx, before, draft):
        if not any(gate.allows(permission, channel) for channel in channels):
            raise _refusal(gate, before, permission, channels)


def _authorise_creation(gate: Gate, tx: Transaction, draft: Element) -> None:
    imported = "import_id" in tx.origin
    channel = gate.channel(may.IMPORT if imported else may.ASSERT)
    gate.bridge.actors.directory.open_channel(channel)
    draft["_system"][HOME] = channel
    if bare := [p for p in parts_of(draft) if not tx.is_new(p) and tx.snapshot.is_bare(p)]:
        draft["_system"][BARE_PARTS] = bare
    needs = list(_protected({}, draft, imported))
    if draft["kind"] == "assertion" and not imported:
        needs += _speaking(gate, tx, draft)
    if "retention" in draft:
        needs += _retention({}, draft)
    if state_of(draft) in ("archived", "tombstoned") and not imported:
        needs.append(may.MAINTAIN)
    if "merged_into" in draft:
        _check_no_agent(gate, tx, draft)
        needs += [] if imported else [may.MERGE]
    for permission in needs:
        gate.require(permission, channel)


def _speaking(gate: Gate, tx: Transaction, assertion: Element) -> Iterator[str]:
    actor = tx.need(assertion["asserted_by"]["id"])
    own = actor["id"] in gate.actors(tx.snapshot)
    if actor.get("key") in RESERVED_ACTORS:
        if not own:
            message = f"Only a principal that is bound to {actor['key']} can assert for it."
            raise KipError("ActorBindingRequired", message)
        yield may.ASSERT_AS_ACTOR
    elif not own:
        yield may.RECORD_ATTRIBUTED


def _protected(before: Element, draft: Element, imported: bool = False) -> Iterator[str]:
    """What it takes to write the members that others rely on."""
    if draft.get("key") in RESERVED_ACTORS and "key" not in before:
        yield may.ASSERT_AS_ACTOR
    if imported or state_of(draft) == "purged":
        return
    if draft.get("canonical_id") != before.get("canonical_id"):
        yield may.MERGE
    if _is_outcome(draft) or (before and _is_outcome(before)):
        yield may.RECORD_OUTCOME


def _is_outcome(element: Element) -> bool:
    return (
        element.get("evidence_class") == "outcome"
        or element.get("activity_class") == "outcome_observation"
        or "OutcomeRecord" in map(local_name, element.get("facets", ()))
    )


def _retention(before: Element, draft: Element) -> Iterator[str]:
    old, new = before.get("retention", {}), draft.get("retention", {})
    for name in old.keys() | new.keys():
        if old.get(name) != new.get(name):
            yield may.LEGAL_HOLD if name == "legal_hold" else may.MAINTAIN


def _needs(gate: Gate, tx: Transaction, before: Element, draft: Element) -> Iterator[str]:
    state = state_of(draft)
    if state == "purged":
        yield may.PURGE
        return
    if state == "merged" != state_of(before):
        _check_no_agent(gate, tx, draft)
        yield may.MERGE
    elif state != state_of(before):
        # A purge tombstones what refers to the purged, if its policy says so.
        yield may.PURGE if state == "tombstoned" and tx.purge_policies else may.MAINTAIN
    yield from _retention(before, draft)
    touched = {
        name if plane == "fields" else plane for plane, name in changes.touched(before, draft)
    }
    if "payload" in touched:
        yield may.PURGE
    if not (touched := touched - {"retention", "payload", "merged_into"}):
        return
    yield from _protected(before, draft)
    if draft["kind"] == "assertion":
        own = before["asserted_by"]["id"]
        if tx.snapshot.canonical(own) in gate.actors(tx.snapshot):
            yield may.ASSERT
            return
        if _recorded_by(gate, before):
            yield may.RECORD_ATTRIBUTED
            return
        if touched != {"facets"}:
            verb = "retract" if status_of(draft) == "retracted" else "supersede"
            message = f"{draft['id']} is another actor's, and only that actor can {verb} it."
            raise KipError("RetractionNotAuthorized", message)
    yield may.ASSERT if _recorded_by(gate, before) else may.UPDATE


def _recorded_by(gate: Gate, element: Element) -> bool:
    return bool(element["_system"]["origin"]["principal_id"] == gate.principal.id)


def _check_no_agent(gate: Gate, tx: Transaction, source: Element) -> None:
    """A merge with an agent's Concept would put words in its mouth, as only `bind` may."""
    everything, actors = tx.unrestricted(), gate.bridge.actors
    for end in (source["id"], source["merged_into"]["id"]):
        for member in everything.merged_with(end):
            if not all(made for _, made in actors.agents_of(member)):
                message = f"{end} stands for an agent, so only the owner can merge it."
                raise KipError("NotAuthorized", message)


def channels_of(gate: Gate, element: Element) -> list[str]:
    """Those in any of which a grant covers the element."""
    source = source_of(element)
    if source is None:
        return [element["_system"].get(HOME) or gate.bridge.actors.commons()]
    move = gate.engine.owner.rows.ever(source)
    if element["kind"] != "assertion" or move is None:
        return [EVERYWHERE]
    viewers = gate.engine.owner.present.theory.lattice.viewers_of(move.context)
    return [EVERYWHERE, *sorted(viewers & {channel for _, channel in gate.engine.access.grants})]


def _shared(element: Element) -> KipError:
    return KipError(
        "NotAuthorized",
        f"{element['id']} stands for words that all channels share, so it cannot be changed from "
        "one; create an element of your own.",
    )


def _refusal(gate: Gate, element: Element, permission: str, channels: list[str]) -> KipError:
    if source_of(element) and element["kind"] != "assertion":
        return _shared(element)
    where = "everywhere" if channels[-1] == EVERYWHERE else f"in {channels[-1]}"
    lacks = f"{gate.engine.principal} lacks the permission {permission} {where}"
    return KipError("NotAuthorized", f"To change {element['id']} so, {lacks}.")

"""Classifying elements, and the audit trail of classifications, holds and purges."""

from __future__ import annotations

from typing import TYPE_CHECKING

from contexts.access import grants
from contexts.access.permissions import level_of
from contexts.names import SPEECH_ACTS
from kip_bridge.bridge.pairs import number_of, source_of
from kip_bridge.errors import KipError
from kip_bridge.store.changes import Change
from kip_bridge.store.elements import Element, state_of
from kip_bridge.store.snapshot import not_found
from kip_bridge.store.tables import TABLES
from kip_bridge.store.transaction import Transaction

if TYPE_CHECKING:
    from kip_bridge.bridge.bridge import Bridge

_PURGES = {"purge": "element", "payload_purge": "payload"}


def classify(bridge: Bridge, element_id: str, name: str) -> None:
    """An Assertion and its claim take the level together. What is made of an element follows it."""
    level, journal = level_of(name), bridge.space.journal
    with bridge.space.write() as tx:
        element = tx.need(element_id)
        if state_of(element) == "purged":
            raise not_found(element_id)
        if element["kind"] != "assertion" and (source := source_of(element)):
            raise KipError(
                "ProtectedGovernanceField",
                f"{element_id} is as secret as the moves that use it; classify those, such as "
                f"handle {source}.",
            )
        if pair := element["kind"] == "assertion" and bridge.pairs.of_assertion(element_id):
            grants.set_level(journal, pair.sentex, level, None)
        _classify_speakers(bridge, element_id, level)
        if element.get("governance", {}).get("classification") == name:
            return
        tx.edit(element_id).setdefault("governance", {})["classification"] = name
        tx.flush()
        # A Sight looks at levels only if some sentex has one, so one record carries it.
        sql = f"SELECT record FROM {TABLES[element['kind']]} WHERE number = ? ORDER BY record"
        *earlier, current = (row[0] for row in journal.store.rows(sql, (number_of(element_id),)))
        grants.move_level(journal, earlier, current, level)
        grants.note(journal, "classify", element_id, name)


def _classify_speakers(bridge: Bridge, concept_id: str, level: int) -> None:
    """An agent that was made to speak for a Concept bears its name, and so do its contexts."""
    directory = bridge.actors.directory
    for name, made in bridge.actors.agents_of(concept_id):
        if made and (agent := directory.find(name)):
            for context in directory.contexts_of(agent):
                edge = directory.lift(context, SPEECH_ACTS)
                grants.set_level(bridge.space.journal, edge, level, None)


def keep_trail(tx: Transaction, changes: list[Change]) -> None:
    """An observer. The trail has ids and never content, since no purge erases it."""
    for change in changes:
        before, after = change.before, change.after.element
        if change.op in _PURGES:
            _note(tx, "purge", after, _PURGES[change.op])
        elif "retention" in after or (before and "retention" in before.element):
            held = _is_held(after)
            if held != bool(before and _is_held(before.element)):
                _note(tx, "legal hold", after, "placed" if held else "lifted")


def _is_held(element: Element) -> bool:
    return bool(element.get("retention", {}).get("legal_hold"))


def _note(tx: Transaction, action: str, element: Element, detail: str) -> None:
    gate = tx.principal.gate
    by = gate.engine.principal if gate else None
    grants.note(tx.space.journal, action, element["id"], detail, by)

"""Finding the candidates of a slot, and setting those that exclude each other in opposition."""

from __future__ import annotations

from functools import cached_property
from heapq import nlargest
from typing import Any

from kip_bridge.belief.candidate import UNCERTAINTY, Candidate
from kip_bridge.belief.policy import Lens
from kip_bridge.schema import Predicate, dependency_validity
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import Element, view
from kip_bridge.store.references import canonical_endpoint, endpoint_keys
from kip_bridge.store.tables import endpoint_key

_STRONGEST_FIRST = ("contested", "accepted", "uncertain")


class Slot:
    """Every candidate value of one subject and predicate."""

    def __init__(self, lens: Lens, key: Any, candidates: dict[str | None, Candidate]) -> None:
        self._lens = lens
        self.key = Slot, key
        self.candidates = candidates
        statuses = {candidate.status for candidate in candidates.values()}
        self.status = next((s for s in _STRONGEST_FIRST if s in statuses), "insufficient")

    @cached_property
    def next_change(self) -> str | None:
        """The next instant at which an Assertion's valid time starts or ends."""
        now = self._lens.valid_at
        instants = [
            instant
            for candidate in self.candidates.values()
            for assertion in candidate.assertions
            if "valid_time" in assertion and assertion["lifecycle"]["status"] == "active"
            for instant in assertion["valid_time"].values()
            if instant and instant > now
        ]
        return min(instants, default=None)

    def basis(self) -> Json:
        return self._lens.basis(self.next_change)

    def member(self, name: str) -> Any:
        if name == "status":
            return self.status
        if name == "uncertainty":
            deciding = (each for each in self.candidates.values() if each.status == self.status)
            reasons = {why for each in deciding for why in each.reasons}
            return {"level": UNCERTAINTY[self.status], "reasons": sorted(reasons)}
        return self._lens.shorthand(name) or self.describe().get(name)

    def describe(self) -> Json:
        """The whole value, which has only what KIP's projection schema allows."""
        status, basis, candidates = self.status, self.basis(), self.candidates.values()
        return {
            "status": status,
            "accepted_values": [each.value for each in candidates if each.status == "accepted"],
            "candidate_projections": [c.describe_among_others(status, basis) for c in candidates],
            "basis": basis,
        }


class Projector:
    def __init__(self, lens: Lens) -> None:
        self.lens = lens
        self._slots: dict[tuple[str | None, str | None], Slot] = {}

    def validity(self, element: Element) -> Json | None:
        """Whether what a derived element rests on still stands. None if it is not derived."""
        snapshot = self.lens.snapshot
        return dependency_validity(
            view(element) if snapshot.has_activities else element,
            lambda element_id: (found := snapshot.get(element_id)) and view(found),
            snapshot.producers,
            self.lens.valid_at,
        )

    def basis(self) -> Json:
        """The basis of the whole read."""
        changes = [slot.next_change for slot in self._slots.values() if slot.next_change]
        return self.lens.basis(min(changes, default=None))

    def belief(self, subject: str | None, predicate: Predicate | None, value: Any) -> Candidate:
        """The belief in a tuple, which need not be stored. `value` is a reference or Literal."""
        snapshot = self.lens.snapshot
        value = canonical_endpoint(snapshot, value)
        if subject is None or predicate is None:
            return Candidate(self, None, None, value)
        subject = snapshot.canonical(subject)
        if _exclusion_rule(predicate) or (subject, predicate.lineage) in self._slots:
            found = self.slot(subject, predicate).candidates.get(endpoint_key(value))
        else:
            stored = self._propositions(subject, predicate, endpoint_keys(snapshot, value))
            found = next(iter(self._candidates(subject, predicate, stored).values()), None)
        return found or Candidate(self, subject, predicate, value)

    def slot(self, subject: str | None, predicate: Predicate | None) -> Slot:
        subject = subject and self.lens.snapshot.canonical(subject)
        key = subject, predicate.lineage if predicate else None
        if key not in self._slots:
            candidates = {}
            if subject and predicate:
                stored = self._propositions(subject, predicate, None)
                candidates = self._candidates(subject, predicate, stored)
                if rule := _exclusion_rule(predicate):
                    self._set_in_opposition(list(candidates.values()), rule)
            self._slots[key] = Slot(self.lens, key, candidates)
        return self._slots[key]

    def _propositions(
        self, subject: str, predicate: Predicate, objects: list[str] | None
    ) -> list[Element]:
        snapshot = self.lens.snapshot
        return [
            proposition
            for member in snapshot.merged_with(subject)
            for proposition in snapshot.select(
                "proposition",
                {"subject": member, "predicate": predicate.lineage, "state": "active"},
                None if objects is None else "object",
                objects or (),
            )
        ]

    def _candidates(
        self, subject: str, predicate: Predicate, propositions: list[Element]
    ) -> dict[str | None, Candidate]:
        """Propositions that a merge has made one tuple pool their Assertions."""
        snapshot = self.lens.snapshot
        tuples: dict[str | None, tuple[Any, str, list[Element]]] = {}
        pools = {}
        for proposition in propositions:
            value = canonical_endpoint(snapshot, proposition["object"])
            entry = tuples.setdefault(endpoint_key(value), (value, proposition["id"], []))
            pools[proposition["id"]] = entry[2]
        for assertion in snapshot.select("assertion", {"state": "active"}, "proposition", pools):
            pools[assertion["proposition"]["id"]].append(assertion)
        return {key: Candidate(self, subject, predicate, *entry) for key, entry in tuples.items()}

    def _set_in_opposition(self, candidates: list[Candidate], rule: str) -> None:
        supported: dict[Any, list[Candidate]] = {}
        for candidate in candidates:
            if candidate.support.groups:
                supported.setdefault(self._arena(candidate, rule), []).append(candidate)
        leaders = {key: nlargest(2, arena, key=_strongest) for key, arena in supported.items()}
        for candidate in candidates:
            key = self._arena(candidate, rule)
            if others := [each for each in leaders.get(key, ()) if each is not candidate]:
                candidate.oppose(supported[key], _strongest(others[0]), rule)

    def _arena(self, candidate: Candidate, rule: str) -> Any:
        """Candidates compete only with those that give the same answer here."""
        value, snapshot = candidate.value, self.lens.snapshot
        if rule == "boolean_negation":
            return isinstance(value, bool) or candidate
        if candidate.predicate and candidate.predicate.functional_by and isinstance(value, dict):
            element = snapshot.get(value.get("id", "")) or {}
            return snapshot.schema.lineage(element.get("schema_ref", ""))
        return None


def _strongest(candidate: Candidate) -> float:
    return max(map(candidate.support.weight, candidate.support.assertions))


def _exclusion_rule(predicate: Predicate) -> str | None:
    if predicate.temporal_conflict != "none":
        if predicate.functional or predicate.functional_by:
            return "functional_value"
        if predicate.complete:
            return "exclusive_value"
    return "boolean_negation" if predicate.boolean_completeness else None

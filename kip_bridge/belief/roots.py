"""Grouping Assertions by where they come from, so that repetition counts once."""

from collections.abc import Callable
from operator import itemgetter

from kip_bridge.belief.policy import STRUCTURAL, Lens
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import Element, id_order, listed
from kip_bridge.store.snapshot import Snapshot

_ID = itemgetter("id")


def cited(assertion: Element) -> list[str]:
    """The Evidence that an Assertion cites in its support."""
    return [each["id"] for each in assertion.get("evidence", ()) if each["role"] == "support"]


class Side:
    """The Assertions for, or against, one candidate. Each group is one independent voice."""

    __slots__ = ("assertions", "groups", "score", "weighs", "weight")

    def __init__(self, lens: Lens, assertions: list[Element]) -> None:
        self.assertions = assertions
        self.weight = weight = lens.weight
        self.weighs = lens.policy != STRUCTURAL
        if len(assertions) < 2:
            self.groups = [assertions] if assertions else []
            self.score = weight(assertions[0]) if assertions else 0.0
            return
        self.groups = _groups(lens.snapshot, assertions)
        doubt = 1.0
        for group in self.groups:
            doubt *= 1 - max(map(weight, group))
        self.score = round(1 - doubt, 12)

    def describe(self, *, whole: bool = False) -> Json:
        """In a whole value KIP's schema has `root_groups` as strings: their first Assertions."""
        weight = self.weight if self.weighs else None
        roots, leaders = [], []
        for group in self.groups:
            roots.append(_describe_group(group, weight))
            leaders.append(group[0]["id"])
        shown = {
            "score": self.score if weight else None,
            "score_semantics": "normalized_support_not_probability" if weight else None,
            "assertion_ids": [*map(_ID, self.assertions)] if roots else [],
            "root_groups": leaders if whole else roots,
        }
        if whole:
            shown["roots"] = roots
        return shown


def _describe_group(group: list[Element], weight: Callable[[Element], float] | None) -> Json:
    actors, ids, evidence = {}, [], []
    for assertion in group:
        actors[assertion["asserted_by"]["id"]] = assertion["asserted_by"]
        ids.append(assertion["id"])
        if "evidence" in assertion:
            evidence += cited(assertion)
    return {
        "actors": [*actors.values()],
        "assertion_ids": ids,
        "evidence": evidence and sorted(set(evidence), key=id_order),
        "contribution": max(map(weight, group)) if weight else None,
    }


def _groups(snapshot: Snapshot, assertions: list[Element]) -> list[list[Element]]:
    """Union-find over shared origins. A group's leader is its first Assertion."""
    if not snapshot.has_activities and not any("evidence" in each for each in assertions):
        by_actor: dict[str, list[Element]] = {}
        for each in assertions:
            by_actor.setdefault(snapshot.canonical(each["asserted_by"]["id"]), []).append(each)
        return list(by_actor.values())
    leaders = list(range(len(assertions)))
    first_with: dict[str, int] = {}

    def leader(position: int) -> int:
        while leaders[position] != position:
            leaders[position] = position = leaders[leaders[position]]
        return position

    for position, assertion in enumerate(assertions):
        for origin in _origins(snapshot, assertion):
            other = first_with.setdefault(origin, position)
            if other != position:
                low, high = sorted((leader(other), leader(position)))
                leaders[high] = low
    groups: dict[int, list[Element]] = {}
    for position, assertion in enumerate(assertions):
        groups.setdefault(leader(position), []).append(assertion)
    return list(groups.values())


def _origins(snapshot: Snapshot, assertion: Element) -> set[str]:
    """Its actor, and every Evidence and Assertion that it rests on, however indirectly."""
    origins = {snapshot.canonical(assertion["asserted_by"]["id"]), assertion["id"]}
    pending = [assertion] if "evidence" in assertion or snapshot.has_activities else []
    while pending:
        upstream = [each for each in _upstream(snapshot, pending.pop()) if each not in origins]
        origins.update(upstream)
        pending += snapshot.get_many(upstream)
    return origins


def _upstream(snapshot: Snapshot, record: Element) -> list[str]:
    activities = snapshot.get_many([each["id"] for each in listed(record.get("generated_by"))])
    if record["kind"] == "evidence" or record.get("mode") == "inferred":
        activities += snapshot.producers(record["id"])
    references = [*record.get("source", ())]
    references += [each for activity in activities for each in activity.get("inputs", ())]
    return cited(record) + [each["id"] for each in references if each["id"][0] in "EA"]

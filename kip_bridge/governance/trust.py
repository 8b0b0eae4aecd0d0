"""The trust that the registry of agents gives, by which BELIEF weighs their Assertions."""

from typing import NamedTuple

from contexts.engine import Engine
from contexts.identity import agent_key
from contexts.names import REGISTERED, REGISTRY
from kip_bridge.store.snapshot import Snapshot

DEFAULT_WEIGHT = 1
_CACHE = "kip trust"


class Record(NamedTuple):
    agent: str
    weight: float
    concept: str | None
    """None until the agent has spoken."""
    entry: int
    """The handle of its registry entry."""


class Trust(NamedTuple):
    version: str = "0"
    weights: dict[str, float] = {}  # noqa: RUF012
    """By the id of an actor, after merges."""


NO_TRUST = Trust()


def records_for(engine: Engine, snapshot: Snapshot) -> list[Record]:
    """Today's, at any sequence, and only those that the principal may read."""
    journal, gate = engine.journal, snapshot.principal.gate
    if journal.depth:
        return _read(gate.engine if gate else engine)
    head, known = journal.cache.get(_CACHE, (None, {}))
    if head != journal.head:
        known = {}
        journal.cache[_CACHE] = journal.head, known
    records: list[Record] | None = known.get(snapshot.principal.id)
    if records is None:
        records = known[snapshot.principal.id] = _read(gate.engine if gate else engine)
    return records


def trust_for(engine: Engine, snapshot: Snapshot) -> Trust:
    records = records_for(engine, snapshot)
    if not records:
        return NO_TRUST
    weights: dict[str, float] = {}
    for record in records:
        if record.concept:
            # Where several agents are one actor, it has the least of their trusts.
            actor = snapshot.canonical(record.concept)
            weights[actor] = min(record.weight, weights.get(actor, DEFAULT_WEIGHT))
    return Trust(str(max(record.entry for record in records)), weights)


def _read(engine: Engine) -> list[Record]:
    found = {}
    for entry in engine.rows.in_contexts([REGISTRY]):
        if entry.predicate == REGISTERED and not entry.negated and len(entry.sentence) == 4:
            name, weight = str(entry.sentence[1]), entry.sentence[3]
            if type(weight) in (int, float) and 0 <= weight <= 1:
                found[agent_key(name)] = Record(name, weight, None, entry.handle)
    sql = "SELECT agent, concept FROM kip_actors WHERE agent IN ({})"
    for key, concept in engine.store.rows_in(sql, found):
        found[key] = found[key]._replace(concept=concept)
    return sorted(found.values())

"""What DESCRIBE tells a caller of its own standing."""

from contextlib import suppress

from contexts.access.permissions import EVERYWHERE, EXPORT, LEVELS, PERMISSIONS, READ
from contexts.engine import Engine
from contexts.identity import same_agent
from kip_bridge.errors import KipError
from kip_bridge.governance.trust import DEFAULT_WEIGHT, records_for, trust_for
from kip_bridge.governance.writes import channels_of
from kip_bridge.operands import need_one_of
from kip_bridge.schema.values import Json
from kip_bridge.store.references import id_named
from kip_bridge.store.snapshot import Principal, Snapshot


def acting(snapshot: Snapshot) -> Json:
    """Where a principal writes, and the actors that it can put after `by`."""
    gate = snapshot.principal.gate
    if gate is None:
        return {}
    channel = None
    with suppress(KipError):
        channel = gate.channel()
    actors = [{"id": each, "name": agent.name} for each, agent in gate.actors(snapshot).items()]
    return {"channel": channel, "actor": actors[0] if len(actors) == 1 else None, "actors": actors}


def access(snapshot: Snapshot, asked: Json) -> Json:
    gate = snapshot.principal.gate
    described: Json = {"principal_id": snapshot.principal.id, "unrestricted": gate is None}
    if snapshot.principal.read_only:
        described["read_only"] = True
    if gate is not None:
        held = gate.engine.access
        described |= acting(snapshot)
        described["clearance"] = LEVELS[held.clearance]
        described["grants"] = [
            {"permission": name, "channel": channel} for name, channel in sorted(held.grants)
        ]
    return described | asked | ({"allowed": _allowed(snapshot, asked)} if asked else {})


def holds_somewhere(principal: Principal, permission: str) -> bool:
    if principal.read_only and permission not in (READ, EXPORT):
        return False
    return principal.gate is None or bool(principal.gate.engine.access.readable_for(permission))


def _allowed(snapshot: Snapshot, asked: Json) -> bool:
    """Whether it holds a permission: over an element if one is named, or else anywhere."""
    gate, operation = snapshot.principal.gate, asked.get("operation", READ)
    if gate is None:
        return holds_somewhere(snapshot.principal, operation)
    permission = need_one_of(operation, tuple(PERMISSIONS), "An operation")
    if not holds_somewhere(snapshot.principal, permission):
        return False
    channels = [EVERYWHERE, *gate.engine.access.channels(permission)]
    if "resource" in asked:
        try:
            element = snapshot.need(id_named(snapshot, asked["resource"], "A resource"))
        except KipError as error:
            if error.code != "NotFoundOrNotVisible":
                raise
            return False
        if permission == READ:
            return True
        channels = [] if snapshot.is_bare(element["id"]) else channels_of(gate, element)
    return any(gate.allows(permission, channel) for channel in channels)


def trust(engine: Engine, snapshot: Snapshot, scope: str | None) -> Json:
    """`scope` keeps to one agent, by its name or its actor's id."""
    records = []
    for record in records_for(engine, snapshot):
        seen = record.concept and snapshot.get(record.concept)
        actor = snapshot.canonical(seen["id"]) if seen else None
        if scope in (None, actor) or same_agent(scope, record.agent):
            reference = actor and {"id": actor}
            records.append({"agent": record.agent, "actor": reference, "weight": record.weight})
    return {
        "scope": scope,
        "trust_version": trust_for(engine, snapshot).version,
        "default_weight": DEFAULT_WEIGHT,
        "records": records,
    }

"""Permissions and their audit trail."""

from datetime import datetime

from contexts.access.grants import AuditEntry
from contexts.access.permissions import LEVELS, Access
from contexts.instants import to_iso
from koinii.operations.results.result import Json, Replies, Result, listing


def _write_access(access: Access, _: Replies) -> Json:
    grants: dict[str, list[str]] = {}
    for permission, channel in sorted(access.grants):
        grants.setdefault(channel, []).append(permission)
    return {
        "principal": access.principal,
        "grants": grants,
        "agents": sorted(access.agents),
        "clearance": LEVELS[access.clearance],
    }


def _read_access(item: Json) -> Access:
    grants = {(name, channel) for channel, names in item["grants"].items() for name in names}
    clearance = LEVELS.index(item["clearance"])
    return Access(item["principal"], frozenset(grants), frozenset(item["agents"]), clearance)


ACCESS = Result("access", _write_access, _read_access)
PRINCIPALS = listing("principals", _write_access, _read_access)
AUDIT = listing(
    "audit",
    lambda entry, _: entry._asdict() | {"time": to_iso(entry.time)},
    lambda item: AuditEntry(**item | {"time": datetime.fromisoformat(item["time"])}),
)

"""Who may export and import."""

from contexts.access.permissions import IMPORT, forbidden
from contexts.engine import Engine
from kip_bridge.store.snapshot import Principal, Snapshot
from kip_bridge.store.space import Space


def is_owner(principal: Principal) -> bool:
    return principal.gate is None


def exportable(space: Space, snapshot: Snapshot) -> tuple[Snapshot, Engine]:
    """The elements and the sentexes, in the channels that the principal may export."""
    if snapshot.principal.gate is None:
        return snapshot, space.engine
    gate = snapshot.principal.gate.for_export()
    return space.snapshot(gate.principal, snapshot.seq), gate.engine


def import_channel(principal: Principal) -> str | None:
    """The one channel that a principal's import may write in. None for the owner."""
    return None if principal.gate is None else principal.gate.channel(IMPORT)


def need_owner(principal: Principal, action: str) -> None:
    if not is_owner(principal):
        raise forbidden(f"{principal.id} cannot {action}")

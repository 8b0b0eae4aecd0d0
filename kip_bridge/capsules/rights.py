"""Who may export and import."""

from contexts.access.permissions import EXPORT, forbidden
from contexts.engine import Engine
from kip_bridge.store.snapshot import Principal
from kip_bridge.store.space import THE_OWNER, Space


def is_owner(principal: Principal) -> bool:
    return principal == THE_OWNER


def permitted_engine(space: Space, principal: Principal, permission: str) -> Engine:
    """The engine as the principal finds it, if it has the permission."""
    gate = principal.gate
    if gate is None:
        return space.engine
    if permission == EXPORT:
        return gate.for_export().engine
    gate.channel(permission)
    return gate.engine


def exporting(principal: Principal) -> Principal:
    """The principal, seeing only the channels that it may export."""
    return principal.gate.for_export().principal if principal.gate else principal


def need_owner(principal: Principal, action: str) -> None:
    if not is_owner(principal):
        raise forbidden(f"{principal.id} cannot {action}")

"""What a memory loses when it arrives from another Space."""

from kip_bridge.schema.change import profile_name, type_of
from kip_bridge.schema.profile.skills import STANDING_FACETS
from kip_bridge.schema.values import Json

_LOCAL_FACETS = (*STANDING_FACETS, "WatchState", "LeaseState")
# Type: the statuses that do not travel, and what they become.
_ARRIVING_STATUS = {
    "Skill": dict.fromkeys(("trialed", "adopted", "revoked"), "proposed"),
    "Watch": {"armed": "disarmed"},
    "SleepTask": {"running": "pending"},
}


def as_imported(element: Json) -> Json:
    """A shallow copy of `element` without the standing, attention or voice it had at home."""
    arrived = dict(element)
    if element["kind"] == "assertion":
        arrived["mode"] = "imported"
    if facets := element.get("facets"):
        kept = (ref for ref in facets if profile_name(ref) not in _LOCAL_FACETS)
        arrived["facets"] = {ref: facets[ref] for ref in kept}
    attributes = element.get("attributes") or {}
    for status, local in _ARRIVING_STATUS.get(type_of(element) or "", {}).items():
        if attributes.get("status") == status:
            arrived["attributes"] = {**attributes, "status": local}
    return arrived

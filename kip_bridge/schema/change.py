"""One element's change, with what a check may know of the transaction around it."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from kip_bridge.errors import KipError
from kip_bridge.schema.environment import Environment
from kip_bridge.schema.refs import PROFILE, PROFILE_ID, local_name, unversioned
from kip_bridge.schema.values import Json, brief, same_value, violation

Lookup = Callable[[str], Json | None]
Producers = Callable[[str], Iterable[Json]]

WHOLE_ELEMENT = "element"


@dataclass(slots=True)
class Change:
    before: Json | None
    after: Json
    env: Environment
    lookup: Lookup
    guards: Collection[str]
    written: Collection[Json]
    producers: Producers | None
    now: str | None
    client_key: str | None
    principal: str | None
    seq_at: Callable[[str], int] | None

    def require_guards(self, what: str) -> None:
        """Refuse unless the whole element, or each plane that changes, has EXPECT VERSION."""
        guarded = set(map(local_name, self.guards))
        missing = [plane for plane in self._changed_planes() if plane not in guarded]
        if missing and WHOLE_ELEMENT not in guarded:
            raise KipError(
                "VersionConflict",
                f"{what} needs EXPECT VERSION, on the element or on each of: {', '.join(missing)}",
            )

    def _changed_planes(self) -> list[str]:
        def planes(element: Json) -> Json:
            facets = {local_name(ref): v for ref, v in (element.get("facets") or {}).items()}
            return {name: element.get(name) or {} for name in ("attributes", "structural")} | facets

        was, now = planes(self.before or {}), planes(self.after)
        return [plane for plane in was | now if not same_value(was.get(plane), now.get(plane))]

    def record(self, element_id: str, name: str, where: str) -> Json:
        """The profile Facet `name` of the element that `where` refers to."""
        element = self.lookup(element_id)
        record = facet_of(element, name)
        if element is None or record is None:
            raise violation(f"{where} must name an element with a {name}, not {brief(element_id)}")
        if is_imported(element):
            raise violation(f"{where} names {element_id}, which was imported and grades nothing")
        # Its own check may come later in the transaction, and the caller relies on its shape.
        self.env.facet(f"{PROFILE_ID}/{name}").fields.check(record)
        return record


def profile_name(ref: str) -> str | None:
    """The local name of a symbol of the profile, in any version."""
    package_id, _, name = unversioned(ref).rpartition("/")
    return name if package_id == PROFILE_ID else None


def type_of(element: Json | None) -> str | None:
    return profile_name(element.get("schema_ref", "")) if element else None


def _entry(element: Json | None, plane: str, name: str) -> Any:
    entries = (element or {}).get(plane) or {}
    if (entry := entries.get(f"{PROFILE}/{name}")) is not None:
        return entry
    return next((entry for ref, entry in entries.items() if profile_name(ref) == name), None)


def facet_of(element: Json | None, name: str) -> Json | None:
    facet: Json | None = _entry(element, "facets", name)
    return facet


def target_of(element: Json | None, name: str) -> str | None:
    """The id in a single-valued structural field of the profile."""
    return next(iter(ids(_entry(element, "structural", name))), None)


def ids(references: Any) -> list[str]:
    """The local ids in a reference, a list of them or None."""
    listed = [references] if isinstance(references, dict) else references or ()
    return [reference["id"] for reference in listed if "id" in reference]


def is_imported(element: Json) -> bool:
    return bool(element.get("_system", {}).get("origin", {}).get("import_id"))

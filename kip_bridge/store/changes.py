"""What differs between two versions of an element: its planes, and its Change Envelope entry."""

from typing import Any, NamedTuple, TypeAlias

import orjson

from kip_bridge.schema import local_name
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import CORE_LINKS, Element, plane_versions, state_of, status_of

Touched: TypeAlias = list[tuple[str, str]]
"""The plane and name of each member that differs."""

_ABSENT = object()
_NESTED = {
    "attributes": "attributes",
    "facets": "facets",
    "structural": "structural",
    "retention": "retention",
    "governance": "governance",
    "lifecycle": "fields",
}


class Version(NamedTuple):
    record: int
    """The handle of its sentex."""
    element: Element


class Change(NamedTuple):
    """One element's change, as an observer sees it."""

    op: str
    """create, update, lifecycle, retention, merge, purge or payload_purge."""
    before: Version | None
    after: Version
    erased: tuple[Version, ...] = ()
    """On a purge of either kind, every earlier version. Their records are about to be erased."""


def is_same(old: Any, new: Any) -> bool:
    """Python holds `true` equal to 1, so what it finds equal is compared again as JSON."""
    if old != new or type(old) is str:
        return bool(old == new)
    sort = orjson.OPT_SORT_KEYS
    return orjson.dumps(old, option=sort) == orjson.dumps(new, option=sort)


def _differing(old: Json, new: Json) -> list[str]:
    added = [name for name in new if name not in old]
    return [name for name in old if not is_same(old[name], new.get(name, _ABSENT))] + added


def touched(before: Element, after: Element) -> Touched:
    found = []
    kind = after["kind"]
    for name in {**before, **after}:
        old, new = before.get(name, _ABSENT), after.get(name, _ABSENT)
        if name in _NESTED:
            inner = _differing(before.get(name, {}), after.get(name, {}))
            found += [(_NESTED[name], member) for member in inner]
        elif name != "_system" and old != new:
            found.append(("structural" if name in CORE_LINKS[kind] else "fields", name))
    return found


def advanced_planes(before: Element, after: Element, differences: Touched) -> Json:
    """The plane counters of `after`: those of `before`, plus one for each plane that differs."""
    old = plane_versions(before)
    new = {**old, "facets": dict(old["facets"])}
    lifecycle = {"status", "merged_into", *after.get("lifecycle", ())}
    for plane, name in differences:
        if plane == "facets":
            new["facets"][local_name(name)] = old["facets"].get(local_name(name), 0) + 1
        elif plane == "fields":
            if name not in lifecycle:
                new["attributes"] = old["attributes"] + 1
        elif plane != "governance":
            new[plane] = old[plane] + 1
    return new


def operation(before: Element | None, after: Element) -> str:
    if before is None:
        return "create"
    state = state_of(after)
    if state != state_of(before):
        return {"purged": "purge", "merged": "merge"}.get(state, "lifecycle")
    if before.get("payload") != after.get("payload"):
        return "payload_purge"
    if status_of(before) != status_of(after):
        return "lifecycle"
    only_retention = all(plane == "retention" for plane, _ in touched(before, after))
    return "retention" if only_retention else "update"


def entry(before: Element | None, after: Element, differences: Touched) -> Json:
    """Names and versions, never values."""
    op = operation(before, after)
    found: Json = {"op": op, "kind": after["kind"], "id": after["id"]}
    found["new_version"] = after["_system"]["version"]
    if "proposition" in after:
        found["refs"] = {"proposition": after["proposition"]["id"]}
    elif "subject" in after:
        found["refs"] = {"subject": after["subject"]["id"], "predicate_ref": after["predicate_ref"]}
    elif "schema_ref" in after:
        found["schema_ref"] = after["schema_ref"]
    if before is not None:
        found["old_version"] = before["_system"]["version"]
        if op != "purge":
            found.update(_details(op, before, after, differences))
    return found


def _details(op: str, before: Element, after: Element, differences: Touched) -> Json:
    details: Json = {}
    if op == "merge":
        details["refs"] = {"merged_into": after["merged_into"]["id"]}
    elif op == "lifecycle":
        read: Any = state_of if state_of(before) != state_of(after) else status_of
        details["state"] = {"from": read(before), "to": read(after)}
    paths = sorted(
        f"{plane}.{local_name(name) if plane in ('facets', 'structural') else name}"[:512]
        for plane, name in differences
    )
    if paths:
        details["touched"] = paths
    old, new = plane_versions(before), plane_versions(after)
    planes = {plane: version for plane, version in new.items() if version != old[plane]}
    if "facets" in planes:
        moved = _differing(old["facets"], new["facets"])
        planes["facets"] = {name: new["facets"][name] for name in moved}
    if planes:
        details["planes"] = planes
    return details

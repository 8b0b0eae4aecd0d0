"""What differs between two versions of an element: its planes, and its Change Envelope entry."""

from collections.abc import Container
from typing import Any, NamedTuple, TypeAlias

import orjson

from kip_bridge.schema import local_name
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import CORE_LINKS, Element, plane_versions, state_of, status_of

Touched: TypeAlias = list[tuple[str, str]]
"""The plane and name of each member that differs."""

_NOTHING: Json = {}
_FREE_FORM = frozenset({"attributes", "facets"})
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


def touched(before: Element, after: Element) -> Touched:
    found = []
    for name, new in (dict.fromkeys(before, _NOTHING) | after).items():
        old = before.get(name, _NOTHING)
        # Python holds `true` equal to 1, which only the writer's own members can mix up.
        if old == new and name not in _FREE_FORM:
            continue
        if plane := _NESTED.get(name):
            for member in old | new:
                if member not in old or member not in new or not is_same(old[member], new[member]):
                    found.append((plane, member))
        elif name != "_system":
            found.append(("structural" if name in CORE_LINKS[after["kind"]] else "fields", name))
    return found


def operation(before: Element, after: Element) -> str:
    state = after["_system"]["state"]
    if state != before["_system"]["state"]:
        return {"purged": "purge", "merged": "merge"}.get(state, "lifecycle")
    if "payload" in before and before["payload"] != after.get("payload"):
        return "payload_purge"
    if status_of(before) != status_of(after):
        return "lifecycle"
    only_retention = all(plane == "retention" for plane, _ in touched(before, after))
    return "retention" if only_retention else "update"


def entry(op: str, element: Element) -> Json:
    """What every entry has. It gives names and versions, never values."""
    version = element["_system"]["version"]
    found = {"op": op, "kind": element["kind"], "id": element["id"], "new_version": version}
    if "proposition" in element:
        found["refs"] = {"proposition": element["proposition"]["id"]}
    elif "subject" in element:
        subject = element["subject"]["id"]
        found["refs"] = {"subject": subject, "predicate_ref": element["predicate_ref"]}
    elif "schema_ref" in element:
        found["schema_ref"] = element["schema_ref"]
    return found


def advance(op: str, before: Element, draft: Element, seq: int, now: str) -> Json:
    """Make `draft` the version that follows `before`, and return the entry that says how."""
    old, system = before["_system"], draft["_system"]
    system["created"] = old.get("created") or [old["space_seq"], old["updated_at"]]
    system["version"], system["space_seq"], system["updated_at"] = old["version"] + 1, seq, now
    found = entry(op, draft)
    found["old_version"] = old["version"]
    if op == "purge":
        return found
    if op == "merge":
        found["refs"] = {"merged_into": draft["merged_into"]["id"]}
    elif op == "lifecycle":
        read: Any = status_of if old["state"] == system["state"] else state_of
        found["state"] = {"from": read(before), "to": read(draft)}
    planes = plane_versions(before)
    paths, moved = _describe(touched(before, draft), planes, draft.get("lifecycle", ()))
    if paths:
        found["touched"] = paths
    if moved:
        found["planes"] = moved
        planes = planes | moved | {"facets": planes["facets"] | moved.get("facets", {})}
    if system["state"] != "purged":
        system["plane_versions"] = planes
    return found


def _describe(
    differences: Touched, planes: Json, lifecycle: Container[str]
) -> tuple[list[str], Json]:
    """The path of each difference, and the next version of each plane that has one."""
    paths = []
    moved: Json = {}
    for plane, name in sorted(differences):
        if plane == "fields":
            if name not in lifecycle and name not in ("status", "merged_into"):
                moved["attributes"] = planes["attributes"] + 1
        elif plane == "facets":
            name = local_name(name)
            moved.setdefault(plane, {})[name] = planes[plane].get(name, 0) + 1
        elif plane != "governance":
            name = local_name(name) if plane == "structural" else name
            moved[plane] = planes[plane] + 1
        paths.append(f"{plane}.{name}"[:512])
    paths.sort()
    return paths, moved

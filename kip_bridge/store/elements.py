"""What a stored element is, and how KIP shows it.

An element is a dict in KIP's wire shape, less the members that are empty or can be worked out.
`view` puts those back.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any, TypeAlias

import orjson

from contexts.instants import EPOCH, MICROSECOND, to_datetime
from kip_bridge.schema import local_name
from kip_bridge.schema.values import Json

Element: TypeAlias = dict[str, Any]

SPACE_ID = "kip:space:default"
OWNER = "owner"
HOME = "home"
"""The key in `_system`, never shown, of the channel in which a principal created an element."""
LETTERS = {"concept": "C", "proposition": "P", "assertion": "A", "evidence": "E", "activity": "X"}
KINDS = {letter: kind for kind, letter in LETTERS.items()}
NOUNS = {
    "concept": "a Concept",
    "proposition": "a Proposition",
    "assertion": "an Assertion",
    "evidence": "Evidence",
    "activity": "an Activity",
}
TERMINAL = ("completed", "failed", "cancelled")
CORE_LINKS = {
    "concept": (),
    "proposition": (),
    "assertion": ("evidence", "context_refs"),
    "evidence": ("source", "generated_by"),
    "activity": ("inputs", "outputs", "associated_actors"),
}
LINK_MEMBERS = frozenset(["structural"]).union(*CORE_LINKS.values())
LINEAGE = {
    "assertion": ("supersedes", "superseded_by"),
    "evidence": ("corrects", "corrected_by"),
}
SINGLE_REFERENCES = ("subject", "object", "proposition", "asserted_by", "merged_into")
_BOOKKEEPING = ("input_versions", "output_versions", "output_plane_versions", "input_references")

is_id = re.compile(r"[CPAEX]-[1-9][0-9]{0,17}").fullmatch


def id_order(element_id: str) -> tuple[str, int]:
    return element_id[0], int(element_id[2:])


def transaction_id(seq: int, space_id: str = SPACE_ID) -> str:
    return f"{space_id}#{seq}"


def timestamp(instant: int) -> str:
    """An instant of the engine as KIP writes it, cut to milliseconds."""
    seconds, microseconds = divmod(instant, 1_000_000)
    return f"{_whole_seconds(seconds)}.{microseconds // 1000:03}Z"


def instant_of(time: str) -> int:
    """The reverse of `timestamp`, for one that has been checked."""
    return (datetime.fromisoformat(time) - EPOCH) // MICROSECOND


@lru_cache(maxsize=1)
def _whole_seconds(seconds: int) -> str:
    return to_datetime(seconds * 1_000_000).isoformat()[:19]


def copy_of(element: Element) -> Element:
    copied: Element = orjson.loads(orjson.dumps(element))
    return copied


def state_of(element: Element) -> str:
    """active, archived, tombstoned, merged or purged."""
    state: str = element["_system"]["state"]
    return state


def status_of(element: Element) -> str | None:
    """Where an Assertion, Evidence or Activity stands in its own lifecycle."""
    status: str | None = element.get("lifecycle", element).get("status")
    return status


def listed(references: Any) -> list[Json]:
    return [references] if isinstance(references, dict) else references or []


def links_of(element: Element) -> Iterator[tuple[str, str]]:
    """Each structural reference, as its Core name or exact field ref, and its target's id."""
    for name in CORE_LINKS[element["kind"]]:
        if name in element:
            for reference in listed(element[name]):
                yield name, reference["id"]
    if "structural" in element:
        for field, references in element["structural"].items():
            for reference in references:
                yield field, reference["id"]


def lineage_of(element: Element) -> list[str]:
    """The records that it supersedes or corrects, or that supersede or correct it."""
    lifecycle = element.get("lifecycle", {})
    names = LINEAGE.get(element["kind"], ()) if len(lifecycle) > 1 else ()
    return [reference["id"] for name in names for reference in lifecycle.get(name, ())]


def references_of(element: Element) -> list[str]:
    """The id of every element that this one names."""
    found = [
        reference["id"]
        for name in SINGLE_REFERENCES
        if type(reference := element.get(name)) is dict and "id" in reference
    ]
    found += [target for _, target in links_of(element)]
    return found + lineage_of(element)


def plane_versions(element: Element) -> Json:
    """A new element stores none: each plane that it has content in is at version 1."""
    stored: Json | None = element["_system"].get("plane_versions")
    if stored:
        return stored
    linked = not LINK_MEMBERS.isdisjoint(element)
    return {
        "attributes": 1,
        "structural": 1 if linked and next(links_of(element), None) else 0,
        "retention": 1 if "retention" in element else 0,
        "facets": {local_name(ref): 1 for ref in element["facets"]} if "facets" in element else {},
    }


def system_view(element: Element, space_id: str = SPACE_ID) -> Json:
    system = element["_system"]
    seq, at = system["space_seq"], system["updated_at"]
    created_seq, created_at = system.get("created") or (seq, at)
    shown = {
        "version": system["version"],
        "state": system["state"],
        "space_seq": seq,
        "created_at": created_at,
        "updated_at": at,
        "created_tx": f"{space_id}#{created_seq}",
        "updated_tx": f"{space_id}#{seq}",
        "origin": {"channel": "kml", "import_id": None, **system["origin"]},
        "plane_versions": plane_versions(element),
    }
    for name in _BOOKKEEPING:
        if name in system:
            shown[name] = system[name]
    return shown


def _empty_members(kind: str) -> Json:
    if kind == "concept":
        return {"aliases": [], "attributes": {}, "structural": {}}
    if kind == "assertion":
        return {"valid_time": {}, "evidence": [], "context_refs": []}
    if kind == "evidence":
        return {"source": [], "generated_by": None}
    return {"inputs": [], "outputs": [], "associated_actors": []} if kind == "activity" else {}


def view(element: Element, space_id: str = SPACE_ID) -> Json:
    """The whole element, as a read returns it."""
    kind = element["kind"]
    shown: Json = {"id": None, "kind": kind, "space_id": space_id, **_empty_members(kind)}
    shown.update({"facets": {}, "retention": {}}, **element)
    if "lifecycle" in element:
        earlier, later = LINEAGE[kind]
        shown["lifecycle"] = {earlier: [], later: [], **element["lifecycle"]}
        if kind == "assertion":
            shown["lifecycle"].setdefault("retracted_at", None)
    shown["governance"] = {"authority_class": "descriptive", **element.get("governance", {})}
    shown["_system"] = system_view(element, space_id)
    return shown

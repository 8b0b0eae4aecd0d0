"""An element less its references to hidden elements."""

from collections.abc import Callable
from typing import Any

from kip_bridge.store.elements import CORE_LINKS, Element, is_id

_MAY_REFER = frozenset(("structural", "facets", "merged_into")).union(*CORE_LINKS.values())
_NOTES = ("input_versions", "output_versions", "output_plane_versions", "input_references")
_GONE = object()


def redacted(element: Element, is_hidden: Callable[[str], bool]) -> Element:
    """The element itself if it names nothing hidden, and otherwise a copy."""
    names = [name for name in element if name in _MAY_REFER]
    if len(element.get("lifecycle", ())) > 1:
        names.append("lifecycle")
    system = element["_system"]
    notes = [name for name in _NOTES if name in system]
    if not names and not notes:
        return element
    shown = _without(element, names, is_hidden)
    shown["_system"] = _without(system, notes, is_hidden)
    return element if shown == element else shown


def _without(holder: Element, names: list[str], is_hidden: Callable[[str], bool]) -> Element:
    shown = dict(holder)
    for name in names:
        shown[name] = _pruned(holder[name], is_hidden)
        if shown[name] is _GONE or (holder[name] and not shown[name]):
            del shown[name]
    return shown


def _pruned(value: Any, is_hidden: Callable[[str], bool]) -> Any:
    """Facets and the engine's notes hold bare ids, as values and as keys."""
    if type(value) is str:
        return _GONE if is_id(value) and is_hidden(value) else value
    if type(value) is list:
        items = [item for each in value if (item := _pruned(each, is_hidden)) is not _GONE]
        return _GONE if value and not items else items
    if type(value) is not dict:
        return value
    members = {
        name: member
        for name, each in value.items()
        if _pruned(name, is_hidden) is not _GONE
        and (member := _pruned(each, is_hidden)) is not _GONE
    }
    is_reference = any(name in value and name not in members for name in ("id", "supplied"))
    return _GONE if is_reference else members

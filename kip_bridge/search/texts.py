"""The text by which each kind of element is found, and the hit that shows it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from contexts.errors import excerpt
from contexts.words import fold
from kip_bridge.schema import local_name
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import Element, state_of, status_of
from kip_bridge.store.snapshot import Snapshot

_SNIPPET = 200
_LEAD_IN = 40
_SHOWN = {
    "concept": ("schema_ref", "name", "key"),
    "proposition": ("predicate_ref", "subject", "object"),
    "assertion": ("proposition", "asserted_by", "stance"),
    "evidence": ("evidence_class",),
    "activity": ("activity_class",),
}


class Text(NamedTuple):
    labels: list[str]
    """What the element is called. A match here ranks above one in `details`."""
    details: list[str]

    def __str__(self) -> str:
        return "; ".join(self.labels + self.details)


def text_of(element: Element) -> Text | None:
    """Its own text, if it is active. A tuple's other words belong to its ends and predicate."""
    kind = element["kind"]
    if kind == "assertion" or state_of(element) != "active":
        return None
    if kind == "proposition":
        literal = element["object"]
        return None if type(literal) is dict else Text([_spelled(literal)], [])
    if kind == "concept":
        labels = list(filter(None, [element.get("name"), *element.get("aliases", ())]))
        keys = [element[name] for name in ("key", "canonical_id") if name in element]
        details = list(_strings(element.get("attributes")))
        return Text(labels, keys + details) if labels else Text(keys, details)
    if kind == "evidence":
        payload = element["payload"]
        content = _strings(payload.get("inline", payload.get("content_ref")))
        return Text(["; ".join([*content, element["evidence_class"]])], [])
    return Text([element["activity_class"]], list(_strings(element.get("facets"))))


def _spelled(literal: Any) -> str:
    return literal if isinstance(literal, str) else orjson.dumps(literal).decode()


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)


def hit_for(snapshot: Snapshot, element: Element, words: list[str]) -> Json:
    kind = element["kind"]
    hit = {"id": element["id"], "kind": kind}
    for name in _SHOWN[kind]:
        if name in element:
            hit[name] = element[name]
    if status := status_of(element):
        hit["status"] = status
    if kind == "assertion":
        element = snapshot.need(element["proposition"]["id"])
        hit["predicate_ref"] = element["predicate_ref"]
    if "predicate_ref" in element:
        subject, object_ = (_end(snapshot, element[end]) for end in ("subject", "object"))
        text = f"{subject} {local_name(element['predicate_ref'])} {object_}"
    else:
        text = str(text_of(element))
    hit["snippet"] = text if len(text) <= _SNIPPET else _passage(text, words)
    return hit


def _end(snapshot: Snapshot, end: Any) -> str:
    if type(end) is not dict or "id" not in end:
        return _spelled(end)
    element = snapshot.get(snapshot.canonical(end["id"]))
    text = text_of(element) if element and element["kind"] == "concept" else None
    return text.labels[0] if text and text.labels else str(end["id"])


def _passage(text: str, words: list[str]) -> str:
    """The part of a long text around the longest of `words` that it has."""
    folded = fold(text)
    places = (folded.find(word) for word in sorted(words, key=len, reverse=True))
    # Folding may change the length, so the place is scaled back.
    place = next((place for place in places if place >= 0), 0) * len(text) // (len(folded) or 1)
    start = max(0, place - _LEAD_IN)
    return excerpt("…" * bool(start) + text[start : start + _SNIPPET + 1], _SNIPPET)

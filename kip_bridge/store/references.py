"""From the references that callers write to the elements that they name."""

from typing import Any

from kip_bridge.errors import KipError
from kip_bridge.operands import mismatch, need_text
from kip_bridge.schema import Predicate, canonical_literal
from kip_bridge.schema.values import brief
from kip_bridge.store.elements import NOUNS, Element, is_id
from kip_bridge.store.snapshot import Snapshot, not_found
from kip_bridge.store.tables import endpoint_key, text_key


def concepts_keyed(snapshot: Snapshot, key: Any, type_name: Any = None) -> list[Element]:
    equal = {"key": text_key(need_text(key, "A key"))}
    if type_name is not None:
        equal["type"] = snapshot.schema.concept_type(type_name).lineage
    return snapshot.select("concept", equal)


def ids_named(snapshot: Snapshot, reference: Any, what: str) -> list[str]:
    """The ids for `"C-1"`, `{id}`, `{type, key}` or `{canonical_id}`. They may name nothing."""
    if isinstance(reference, str):
        return [reference]
    if not isinstance(reference, dict):
        raise mismatch(what, 'an id or a reference such as {"id": "C-1"}', reference)
    # An element that a read returned is a reference too.
    if "id" in reference and (len(reference) == 1 or "_system" in reference):
        return [need_text(reference["id"], "An id")]
    if reference.keys() - {"type"} == {"key"}:
        found = concepts_keyed(snapshot, reference["key"], reference.get("type"))
    elif reference.keys() == {"canonical_id"}:
        key = text_key(need_text(reference["canonical_id"], "A canonical_id"))
        found = snapshot.select("concept", {"canonical_id": key})
    else:
        message = f"{what} must name an element by id, or by type and key, not {brief(reference)}."
        raise KipError("IdentitySelectorRequired", message)
    return [concept["id"] for concept in found]


def id_named(snapshot: Snapshot, reference: Any, what: str) -> str:
    """The one id that a reference names, before merges are followed."""
    if type(reference) is dict and len(reference) == 1:
        named = reference.get("id")
        if named and type(named) is str:
            return named
    found = ids_named(snapshot, reference, what)
    if not found:
        raise not_found(reference)
    if len(found) > 1 and len(set(map(snapshot.canonical, found))) > 1:
        raise KipError("IdentityConflict", f"{brief(reference)} names {len(found)} Concepts.")
    return found[0]


def need_element(snapshot: Snapshot, reference: Any, what: str, kind: str) -> Element:
    """The element of `kind` that a reference names, after merges."""
    element = snapshot.need(snapshot.canonical(id_named(snapshot, reference, what)))
    if element["kind"] != kind:
        raise mismatch(what, NOUNS[kind], element["id"])
    return element


def as_object(value: Any, predicate: Predicate) -> Any:
    """A string is a Literal, unless the predicate takes none and the string is an id."""
    if type(value) is str and "string" not in predicate.object.literal_types and is_id(value):
        return {"id": value}
    return value


def canonical_endpoint(snapshot: Snapshot, endpoint: Any) -> Any:
    if snapshot.merges and type(endpoint) is dict and "id" in endpoint:
        return {"id": snapshot.canonical(endpoint["id"])}
    return endpoint


def endpoint_keys(snapshot: Snapshot, endpoint: Any) -> list[str]:
    """The index keys of every stored endpoint that a reference or Literal matches."""
    if not isinstance(endpoint, dict):
        return [str(endpoint_key(canonical_literal(endpoint)))]
    keys = [str(endpoint_key(endpoint))] if endpoint.keys() == {"canonical_id"} else []
    for element_id in ids_named(snapshot, endpoint, "An endpoint"):
        if is_id(element_id):
            keys += snapshot.merged_with(element_id)
    return keys if len(keys) < 2 else list(dict.fromkeys(keys))

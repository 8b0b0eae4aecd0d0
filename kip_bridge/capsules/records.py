"""Elements in the portable shape of a Capsule's records."""

import re

from kip_bridge.digests import digest, digest_bytes
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import Element, system_view

_SHA256 = re.compile(r"sha256:[0-9a-f]{64}")
_DIGESTS = ("content_digest", "parameters_digest")


def portable_record(
    element: Element, space_id: str, external: dict[str, Json], extras: dict[str, Json]
) -> Json:
    """Adds to `external` and `extras` whatever the record cannot hold itself."""
    record = {**element, "space_id": space_id, "_system": system_view(element, space_id)}
    kind = element["kind"]
    extra = {"client_key": record.pop("client_key")} if "client_key" in record else {}
    if kind != "concept" and "structural" in record:
        extra["structural"] = record.pop("structural")
    if kind == "proposition":
        if type(end := record["object"]) is dict and "id" not in end:
            name = f"canonical:{digest(end)}"
            external[name] = {"id": name, "kind": "canonical_identity", "locator": end}
            record["object"] = {"id": name}
    elif kind in ("evidence", "activity"):
        _fit_provenance(record, extra)
    if extra:
        extras[element["id"]] = extra
    return record


def _fit_provenance(record: Json, extra: Json) -> None:
    for name in _DIGESTS:
        if name in record and not _SHA256.fullmatch(record[name]):
            extra[name] = record.pop(name)
    if record["kind"] == "activity":
        record.update(inputs=record.get("inputs", []), outputs=record.get("outputs", []))
        return
    if "content_digest" in extra:
        record["content_digest"] = digest(extra["content_digest"])
    if record["payload"]["mode"] == "purged":
        record["payload"] = {"status": "purged"}


def move_to_blobs(records: list[Json], blobs: dict[str, str]) -> None:
    """Each text payload goes under its digest, once however many records have it."""
    for record in records:
        text = record["payload"].get("inline") if "payload" in record else None
        if (
            type(text) is str
            and (address := digest_bytes(text.encode())) == record["content_digest"]
        ):
            blobs[address] = text
            record["payload"] = {"mode": "external", "content_ref": address}

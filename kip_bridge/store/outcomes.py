"""What requests with an idempotency key answered. Each is kept in the commit of its write."""

from typing import Any, NamedTuple

import orjson

from kip_bridge.errors import KipError
from kip_bridge.schema.values import Json, brief
from kip_bridge.store.snapshot import Snapshot
from kip_bridge.store.tables import text_key

_BY_KEY = "FROM kip_outcomes WHERE principal = ? AND key = ?"


class Intent(NamedTuple):
    """One logical write. The writes of a sequence share a key and differ in `position`."""

    key: str
    position: int
    request_digest: str


def recall(snapshot: Snapshot, intent: Intent) -> tuple[Json, Any] | None:
    """The outcome and the reads that were kept for `intent`.

    A purge drops the reads, and so does a change of grants or classifications.
    """
    store, scope = snapshot.store, (snapshot.principal.id, text_key(intent.key))
    spent = store.rows(f"SELECT request_digest {_BY_KEY} LIMIT 1", scope)
    if not spent:
        return None
    if spent[0][0] != intent.request_digest:
        message = f"The idempotency key {brief(intent.key)} was used for a different request."
        raise KipError("IdempotencyConflict", message)
    sql = f"SELECT outcome, reads {_BY_KEY} AND position = ?"
    for outcome, reads in store.rows(sql, (*scope, intent.position)):
        kept = orjson.loads(outcome)
        seq = kept["receipt"].get("space_seq", kept["receipt"]["snapshot_seq"])
        still_readable = reads and snapshot.unchanged_access_since(seq)
        return kept, orjson.loads(reads) if still_readable else None
    return None


def keep(snapshot: Snapshot, intent: Intent, outcome: Json, reads: Any) -> None:
    encoded = orjson.dumps(outcome).decode(), orjson.dumps(reads).decode() if reads else None
    scope = snapshot.principal.id, text_key(intent.key)
    sql = "INSERT INTO kip_outcomes VALUES (?, ?, ?, ?, ?, ?)"
    snapshot.store.rows(sql, (*scope, intent.position, intent.request_digest, *encoded))


def receipts(snapshot: Snapshot, key: str) -> list[Json]:
    sql = f"SELECT outcome {_BY_KEY} ORDER BY position"
    rows = snapshot.store.rows(sql, (snapshot.principal.id, text_key(key)))
    return [orjson.loads(row[0])["receipt"] for row in rows]

"""HISTORY, CHANGES and DESCRIBE TRANSACTION, which all answer in Change Envelopes."""

import re
from functools import partial
from typing import Any

import orjson

from contexts.store.base import Row
from kip_bridge.call import Answer, Call
from kip_bridge.cursors import Page, Position, seal, unseal
from kip_bridge.errors import KipError
from kip_bridge.language import ast
from kip_bridge.operands import need_count, need_text
from kip_bridge.schema.values import Json, brief
from kip_bridge.store import outcomes
from kip_bridge.store.elements import transaction_id
from kip_bridge.store.references import id_named
from kip_bridge.store.snapshot import Snapshot
from kip_bridge.store.tables import OPEN, TABLES

_ENVELOPES = (
    "SELECT seq, committed_at, schema_version, changes, "
    "coalesce((SELECT schema_version FROM kip_transactions b WHERE b.seq = t.seq - 1), 1) "
    "FROM kip_transactions t"
)
_TRANSACTION_ID = re.compile(r"(.*)#([1-9][0-9]{0,15})")
_BATCH = 500


def _envelope(snapshot: Snapshot, row: Row, only: str | None = None) -> Json:
    seq, committed_at, schema_version, encoded, earlier_version = row
    changes, space_id = orjson.loads(encoded), snapshot.principal.space_id
    only_control = not changes
    if only and not snapshot.is_bare(only):
        changes = [entry for entry in changes if entry["id"] == only]
    changes = [entry for entry in snapshot.entries(seq, changes) if only in (None, entry["id"])]
    envelope = {
        "kip": "2.0",
        "space_id": space_id,
        "space_seq": seq,
        "tx_id": transaction_id(seq, space_id),
        "committed_at": committed_at,
        "transaction_class": "schema" if only_control else "cognitive",
        "schema_environment_version": schema_version,
        "changes": changes,
    }
    if schema_version != earlier_version and not only and _may_know_of_schema(snapshot, seq):
        envelope["control_changes"] = [{"kind": "schema", "version": str(schema_version)}]
    return envelope


def _may_know_of_schema(snapshot: Snapshot, seq: int) -> bool:
    """Packages are public, but a generic predicate's arrival says that no move had used it."""
    sql = "SELECT 1 FROM kip_schema WHERE after_seq = ? AND after_seq > 0 AND package IS NOT NULL"
    return not snapshot.restricted or bool(snapshot.store.rows(sql, (seq - 1,)))


def envelopes(snapshot: Snapshot, after: int, through: int, limit: int | None) -> list[Json]:
    """The transactions in a range of sequences, less those of which nothing may be seen."""
    found: list[Json] = []
    through, wanted = min(through, snapshot.seq), OPEN if limit is None else limit
    while after < through and len(found) < wanted:
        last = min(through, after + min(_BATCH, wanted - len(found)))
        sql = f"{_ENVELOPES} WHERE seq > ? AND seq <= ? ORDER BY seq"
        batch = [_envelope(snapshot, row) for row in snapshot.store.rows(sql, (after, last))]
        found += [each for each in batch if each["changes"] or "control_changes" in each]
        after = last
    return found


def _range(call: Call, page: Page, first: Any, last: Any) -> tuple[int, int]:
    after = max((call.count(first, "FROM SEQ") or 0) - 1, page.start.after)
    through = call.count(last, "TO SEQ")
    return after, page.snapshot.seq if through is None else min(through, page.snapshot.seq)


def _paged(page: Page, found: list[Json], after: int) -> Answer:
    """`found` has one more envelope than the page holds, if there is another page."""
    shown = found[: page.limit]
    last = shown[-1]["space_seq"] if shown else after
    cursor = page.cursor(after=last) if len(found) > len(shown) else None
    return Answer(shown, cursor, None, page.snapshot)


def of_space(call: Call, first: Any, last: Any, *paging: object) -> Answer:
    page = Page(call, "history")
    after, through = _range(call, page, first, last)
    limit = None if page.limit is None else page.limit + 1
    return _paged(page, envelopes(call.snapshot, after, through, limit), after)


def of_element(call: Call, target: ast.Value, first: Any, last: Any, *paging: object) -> Answer:
    page, snapshot = Page(call, "history"), call.snapshot
    element = snapshot.need(id_named(snapshot, call.value(target), "HISTORY ELEMENT's operand"))
    after, through = _range(call, page, first, last)
    versions = f"SELECT since FROM {TABLES[element['kind']]} WHERE number = ?"
    if snapshot.is_bare(element["id"]):
        shown = element["_system"]["space_seq"]
        versions = f"SELECT since FROM (SELECT {shown} AS since) AS only_one WHERE 0 < ?"
    rows = snapshot.store.rows(
        f"{_ENVELOPES} WHERE seq IN ({versions} AND since > ? AND since <= ?) ORDER BY seq LIMIT ?",
        (int(element["id"][2:]), after, through, OPEN if page.limit is None else page.limit + 1),
    )
    return _paged(page, [_envelope(snapshot, row, element["id"]) for row in rows], after)


def changes_after(call: Call, seq: ast.Value, limit: ast.Value | None) -> Answer:
    return _changes(call, need_count(call.value(seq), "AFTER SEQ"), limit)


def changes_since(call: Call, cursor: ast.Value, limit: ast.Value | None) -> Answer:
    return _changes(call, unseal(call, "changes", call.value(cursor)).seq, limit)


def _changes(call: Call, after: int, limit: ast.Value | None) -> Answer:
    """A follower always gets a cursor, even when it has caught up. It never expires."""
    snapshot = call.snapshot
    found = envelopes(snapshot, after, snapshot.seq, call.count(limit, "LIMIT"))
    for envelope in found:
        after = envelope["space_seq"]
        view = snapshot.principal.id
        envelope["coverage"] = {"through_seq": after, "authorization_view": view, "complete": True}
    return Answer(found, partial(seal, call, "changes", Position(after)))


def seq_of(snapshot: Snapshot, tx_id: object) -> int | None:
    found = _TRANSACTION_ID.fullmatch(tx_id) if isinstance(tx_id, str) else None
    return int(found[2]) if found and found[1] == snapshot.principal.space_id else None


def _committed(call: Call, seq: int | None, asked: str) -> Answer:
    found = envelopes(call.snapshot, seq - 1, seq, 1) if seq else []
    if not found:
        raise KipError("TransactionUnknown", f"No transaction is known by {brief(asked)}.")
    return Answer({**found[0], "snapshot_seq": found[0]["space_seq"] - 1, "status": "committed"})


def transaction(call: Call, tx_id: ast.Value) -> Answer:
    asked = need_text(call.value(tx_id), "A transaction id")
    return _committed(call, seq_of(call.snapshot, asked), asked)


def transaction_by_key(call: Call, key: ast.Value) -> Answer:
    """Where the key covered several commits, the last of them."""
    asked = need_text(call.value(key), "An idempotency key")
    receipts = outcomes.receipts(call.snapshot, asked)
    commits = [receipt["space_seq"] for receipt in receipts if "space_seq" in receipt]
    if receipts and not commits:
        names = ("space_id", "snapshot_seq", "status")
        return Answer({"kip": "2.0", **{name: receipts[-1][name] for name in names}, "changes": []})
    return _committed(call, max(commits, default=None), asked)

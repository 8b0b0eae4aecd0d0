"""Erasing what a purge names from every version, index row and retained answer."""

from __future__ import annotations

from typing import TYPE_CHECKING

import orjson

from contexts.purge import purge
from kip_bridge.schema import Environment, unique_keys
from kip_bridge.store.changes import Change, Version
from kip_bridge.store.elements import Element, state_of
from kip_bridge.store.records import add_record, printed, read_record
from kip_bridge.store.rows import link_rows
from kip_bridge.store.tables import COLUMNS, TABLES, text_key

if TYPE_CHECKING:
    from kip_bridge.store.space import Space


def forget_versions(space: Space, schema: Environment, stub: Element) -> tuple[Version, ...]:
    """Detach the element's earlier records from the index, and return them to be erased."""
    table, number = TABLES[stub["kind"]], int(stub["id"][2:])
    found = space.store.rows(
        f"SELECT record, sentence FROM {table} JOIN sentexes ON handle = record "
        "WHERE number = ? AND state IS NOT NULL ORDER BY record",
        (number,),
    )
    versions = tuple(Version(record, read_record(sentence)) for record, sentence in found)
    if state_of(stub) == "purged":
        _blank_rows(space, schema, stub, versions)
    else:
        # History still shows the Evidence, so each version is recorded again without its bytes.
        for record, element in versions:
            replacement = add_record(space.engine, printed({**element, "payload": stub["payload"]}))
            space.engine.remove([replacement], None, "superseded")
            sql = f"UPDATE {table} SET record = ? WHERE number = ? AND record = ?"
            space.store.rows(sql, (replacement, number, record))
    return versions


def _blank_rows(
    space: Space, schema: Environment, stub: Element, versions: tuple[Version, ...]
) -> None:
    """The rows stay, holding at no sequence, so that HISTORY can still list the transitions."""
    store, kind = space.store, stub["kind"]
    blanks = ", ".join(f"{column} = NULL" for column in ("state", *COLUMNS[kind]))
    sql = f"UPDATE {TABLES[kind]} SET until = since, {blanks} WHERE number = ?"
    store.rows(sql, (int(stub["id"][2:]),))
    links = {row for version in versions for row in link_rows(schema, version.element)}
    store.run_many("DELETE FROM kip_links WHERE target = ? AND field = ? AND source = ?", links)
    keys = [(field, text_key(value)) for field, value in unique_keys(versions[-1].element)]
    store.run_many("DELETE FROM kip_unique WHERE field = ? AND value = ?", keys)
    updates = {version.element["_system"]["space_seq"] for version in versions[1:]}
    sql = "SELECT seq, changes FROM kip_transactions WHERE seq IN ({})"
    for seq, encoded in store.rows_in(sql, updates):
        entries = orjson.loads(encoded)
        # The names of attributes are the writer's text too.
        for entry in entries:
            if entry["id"] == stub["id"]:
                entry.pop("touched", None)
        update = "UPDATE kip_transactions SET changes = ? WHERE seq = ?"
        store.rows(update, (orjson.dumps(entries).decode(), seq))


def retire_records(space: Space, written: list[Change], by: str) -> None:
    """Remove the records that have been replaced, and erase those that a purge names."""
    replaced, records = [], []
    for change in written:
        if change.before:
            replaced.append(change.before.record)
            for version in change.erased:
                records.append(version.record)
    if replaced:
        space.engine.replace_records(replaced, by)
    if records:
        space.store.rows("UPDATE kip_outcomes SET reads = NULL WHERE reads IS NOT NULL")
        purge(space.engine, records, by)

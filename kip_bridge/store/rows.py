"""Writing one version of an element: its record sentex and its index rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kip_bridge.schema import Environment, unique_keys
from kip_bridge.schema.values import brief, violation
from kip_bridge.store.elements import CORE_LINKS, Element, links_of
from kip_bridge.store.records import add_record
from kip_bridge.store.tables import COLUMNS, OPEN, TABLES, column_values, text_key

if TYPE_CHECKING:
    from kip_bridge.store.space import Space

_LINK_MEMBERS = frozenset(["structural"]).union(*CORE_LINKS.values())
_INSERT = {
    kind: f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?{', ?' * len(COLUMNS[kind])})"
    for kind, table in TABLES.items()
}


def add_version(space: Space, schema: Environment, element: Element, seq: int) -> int:
    """Returns the handle of the new record."""
    record = add_record(space.engine, element)
    row = int(element["id"][2:]), record, seq, OPEN, element["_system"]["state"]
    space.store.rows(_INSERT[element["kind"]], row + column_values(element, schema))
    return record


def close_version(space: Space, element: Element, seq: int) -> int:
    """Returns the handle of the record that was current, which the caller must remove."""
    table, number = TABLES[element["kind"]], int(element["id"][2:])
    # The current version is always the one recorded last.
    record: int = space.store.rows(f"SELECT max(record) FROM {table} WHERE number = ?", (number,))[
        0
    ][0]
    sql = f"UPDATE {table} SET until = ? WHERE number = ? AND record = ?"
    space.store.rows(sql, (seq, number, record))
    return record


def link_rows(schema: Environment, element: Element) -> set[tuple[str, str, str]]:
    return {(target, schema.lineage(field), element["id"]) for field, target in links_of(element)}


def add_links(space: Space, schema: Environment, before: Element | None, after: Element) -> None:
    if _LINK_MEMBERS.isdisjoint(after):
        return
    added = link_rows(schema, after)
    if added and before:
        added -= link_rows(schema, before)
    if added:
        space.store.run_many("INSERT INTO kip_links VALUES (?, ?, ?) ON CONFLICT DO NOTHING", added)


def claim_unique_keys(space: Space, element: Element) -> None:
    sql = "INSERT INTO kip_unique VALUES (?, ?, ?) "
    sql += "ON CONFLICT (field, value) DO UPDATE SET field = excluded.field RETURNING element"
    for field, value in unique_keys(element):
        if space.store.rows(sql, (field, text_key(value), element["id"]))[0][0] != element["id"]:
            raise violation(f"Another element has the {field} {brief(value)}; use a new one.")

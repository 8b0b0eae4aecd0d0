"""Writing one version of an element: its record sentex and its index rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kip_bridge.schema import Environment, unique_keys
from kip_bridge.schema.values import brief, violation
from kip_bridge.store.elements import LINK_MEMBERS, Element, links_of
from kip_bridge.store.records import add_record
from kip_bridge.store.tables import COLUMNS, OPEN, TABLES, column_values, text_key

if TYPE_CHECKING:
    from kip_bridge.store.space import Space

INDEXED_APART = LINK_MEMBERS | {"facets"}
"""The members that may have rows in kip_links or kip_unique."""
_INSERT = {
    kind: f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?{', ?' * len(COLUMNS[kind])})"
    for kind, table in TABLES.items()
}
_CLOSE = {
    kind: f"UPDATE {table} SET until = ? WHERE number = ? AND record = ?"
    for kind, table in TABLES.items()
}


def add_version(space: Space, schema: Environment, element: Element, text: str, seq: int) -> int:
    """`text` is the element as `printed`. Returns the handle of the new record."""
    record = add_record(space.engine, text)
    row = int(element["id"][2:]), record, seq, OPEN, element["_system"]["state"]
    space.store.rows(_INSERT[element["kind"]], row + column_values(element, schema))
    return record


def close_version(space: Space, element: Element, record: int, seq: int) -> None:
    """The caller must remove the record itself."""
    space.store.rows(_CLOSE[element["kind"]], (seq, int(element["id"][2:]), record))


def link_rows(schema: Environment, element: Element) -> set[tuple[str, str, str]]:
    return {(target, schema.lineage(field), element["id"]) for field, target in links_of(element)}


def add_links(space: Space, schema: Environment, before: Element | None, after: Element) -> None:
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

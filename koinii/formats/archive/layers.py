"""The side tables that an archive carries for other layers.

Only the layers listed here are carried, so a table of secrets is left out unless someone adds it.
Tables are made from the layer's own statements, and never from SQL found in an archive.
"""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from contexts.engine import Engine
from contexts.store import Row, schema

_PAGE = 1024


class Layer(NamedTuple):
    versions: Sequence[Sequence[str]]
    """What it gives to `Engine.extend`. Each table has a primary key."""
    rebuild: Callable[[Engine], None] | None = None
    """Run after a restore, to make what the tables do not hold, such as a word index."""


def _kip() -> Layer:
    from kip_bridge.store import tables

    return Layer([tables.VERSION_1])


def _kip_search() -> Layer:
    from kip_bridge.search import index

    return Layer(index.VERSIONS, index.rebuild)


def _kip_bridge() -> Layer:
    from kip_bridge.bridge import tables

    return Layer([tables.VERSION_1])


def _kip_capsules() -> Layer:
    from kip_bridge.capsules import ledger

    return Layer(ledger.VERSIONS)


LAYERS: dict[str, Callable[[], Layer]] = {
    "kip": _kip,
    "kip_bridge": _kip_bridge,
    "kip_capsules": _kip_capsules,
    "kip_search": _kip_search,
}
"""By the name given to `Engine.extend`. Each is imported only where it has been used."""


class Table(NamedTuple):
    types: dict[str, str]
    """The SQL type of each column, in order."""
    key: list[str]


def tables_of(versions: dict[str, int]) -> dict[str, Table]:
    """The tables that are carried row by row: the engine's grants and audit, and these layers'."""
    own = _shapes(schema.VERSIONS)
    tables = {name: own[name] for name in ("grants", "audit")}
    for layer, version in versions.items():
        tables |= _shapes(LAYERS[layer]().versions[:version])
    return tables


def _shapes(versions: Sequence[Sequence[str]]) -> dict[str, Table]:
    """Learned in a scratch database, so that the store may be of any kind."""
    tables = {}
    with closing(sqlite3.connect(":memory:")) as scratch:
        for statements in versions:
            scratch.executescript(";\n".join(statements))
        for (name,) in scratch.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            sql = "SELECT pk, name, type FROM pragma_table_info(?)"
            columns = scratch.execute(sql, (name,)).fetchall()
            key = [column for place, column, _ in sorted(columns) if place]
            tables[name] = Table({column: kind for _, column, kind in columns}, key)
    return tables


def rows_of(engine: Engine, versions: dict[str, int]) -> Iterator[dict[str, Any]]:
    for name, table in tables_of(versions).items():
        for row in in_key_order(engine, name, list(table.types), table.key):
            values = {
                column: value.hex() if table.types[column] == "BLOB" else value
                for column, value in zip(table.types, row, strict=True)
                if value is not None
            }
            yield {"type": "row", "table": name, "values": values}


def in_key_order(
    engine: Engine, table: str, columns: Sequence[str], key: Sequence[str]
) -> Iterator[Row]:
    """Every row of a table, read a page at a time."""
    ordered = ", ".join(key)
    select, order = f"SELECT {', '.join(columns)} FROM {table}", f"ORDER BY {ordered} LIMIT {_PAGE}"
    sql = f"{select} {order}"
    after: list[Any] = []
    while True:
        with engine.reading:
            page = engine.store.rows(sql, after)
        yield from page
        if len(page) < _PAGE:
            return
        sql = f"{select} WHERE ({ordered}) > ({', '.join('?' * len(key))}) {order}"
        after = [page[-1][columns.index(column)] for column in key]

"""What SQLite can say of its own file, and how to be rid of an index that cannot be read."""

from collections.abc import Collection, Iterable, Iterator

from contexts.errors import KoiniiError, excerpt
from contexts.store.base import Store, checksum

_STORED_AS = {"TEXT": "text", "BLOB": "blob", "DOUBLE PRECISION": "real"}
_WORD_TABLES = ("", "_data", "_idx", "_config")
# FTS5 cuts a very long word short.
_WORD_START = 200


def own_faults(store: Store) -> list[str]:
    try:
        said = store.rows("PRAGMA integrity_check")
    except KoiniiError as error:
        if error.code != "damaged":
            raise
        return ["SQLite cannot finish its own check of the file."]
    lines = [line for (text,) in said for line in text.splitlines() if not line.startswith("***")]
    return [f"SQLite says: {line}." for line in lines if line != "ok"]


def bad_values(store: Store, table: str) -> Iterator[str]:
    """SQLite stores any value in any column, and any bytes as text."""
    columns = store.rows("SELECT name, type, pk FROM pragma_table_info(?)", (table,))
    if not columns:
        return
    key = min(columns, key=lambda column: column[2] != 1)[0]
    kinds = {name: _STORED_AS.get(kind, "integer") for name, kind, _ in columns}
    suspect = " OR ".join(
        f"typeof({name}) NOT IN ('null', '{kind}')"
        + (f" OR {name} GLOB '*[^ -~]*'" if kind == "text" else "")
        for name, kind in kinds.items()
    )
    types = {"text": str, "blob": bytes, "real": float, "integer": int}
    for which, *row in store.stream(f"SELECT {key}, * FROM {table} WHERE {suspect}"):
        for (name, kind), value in zip(kinds.items(), row, strict=True):
            if value is not None and (type(value) is not types[kind] or not _is_utf8(value)):
                wanted = "UTF-8 text" if kind == "text" else f"of the type {kind}"
                yield f"In {table}, where {key} is {excerpt(which)}, {name} is not {wanted}."


def _is_utf8(value: object) -> bool:
    return not isinstance(value, str) or value.encode(errors="replace").decode() == value


def discard(store: Store, names: Collection[str], word_indexes: Collection[str]) -> None:
    """DROP would walk their pages, so they are struck from the catalogue instead."""
    doomed = [*names, *(name + part for name in word_indexes for part in _WORD_TABLES)]
    ((version,),) = store.rows("PRAGMA schema_version")
    store.rows("PRAGMA writable_schema = ON")
    try:
        store.rows_in("DELETE FROM sqlite_master WHERE name IN ({})", doomed)
        store.rows(f"PRAGMA schema_version = {version + 1}")
    finally:
        store.rows("PRAGMA writable_schema = RESET")
    # Pages that nothing uses are named last, so other faults are not crowded out.
    if left := [fault for fault in own_faults(store) if "never used" not in fault]:
        raise KoiniiError("damaged", f"The damage is not in the indexes alone. {left[0]}")


def word_index_holds(store: Store, name: str, entries: Iterable[tuple[int, str]]) -> bool:
    wanted = checksum(
        (number, word[:_WORD_START]) for number, words in entries for word in set(words.split())
    )
    listing = f"temp.{name}_listing"
    store.rows(
        f"CREATE VIRTUAL TABLE IF NOT EXISTS {listing} USING fts5vocab(main, {name}, instance)"
    )
    try:
        sql = f"SELECT doc, substr(term, 1, {_WORD_START}) FROM {listing}"
        return checksum(store.stream(sql)) == wanted
    except KoiniiError as error:
        if error.code != "damaged":
            raise
        return False

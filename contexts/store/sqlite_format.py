"""Recognising a SQLite file as ours, and bringing it to the current format."""

import sqlite3
from functools import partial

from contexts.errors import KoiniiError
from contexts.store import schema
from contexts.store.base import Store

APPLICATION_ID = int.from_bytes(b"Koin")


def check_format(connection: sqlite3.Connection, location: str, *, create: bool) -> bool:
    """Whether the file is current. One that is foreign or newer is refused before any write."""
    owner, version, tables = connection.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if owner != APPLICATION_ID and (owner or version or tables or not create):
        raise KoiniiError("foreign-file", f"{location} is not a Koinii knowledge base.")
    return schema.is_current(version, location)


def upgrade(connection: sqlite3.Connection, store: Store) -> None:
    """Apply the missing versions in one transaction, so that racing openers take turns."""
    store.begin_write()
    ((found,),) = store.rows("PRAGMA user_version")
    missing = range(found + 1, schema.FORMAT_VERSION + 1)
    if not found:
        # A new store has no past to migrate, and sqlite-utils is slow to import.
        for version in missing:
            _apply(store, version)
    elif missing:
        from sqlite_utils import Database, Migrations

        migrations = Migrations("koinii")
        for version in missing:
            migrations(name=f"format_{version}")(partial(_apply, store, version))  # type: ignore[type-var]
        migrations.apply(Database(connection, recursive_triggers=False, execute_plugins=False))
    store.commit()


def _apply(store: Store, version: int, _database: object = None) -> None:
    for statement in schema.VERSIONS[version - 1]:
        store.rows(statement)
    store.create_word_index(schema.MOVE_WORDS)
    store.rows(f"PRAGMA application_id = {APPLICATION_ID}")
    store.rows(f"PRAGMA user_version = {version}")

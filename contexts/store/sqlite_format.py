"""Recognising a SQLite file as ours, and bringing it to the current format."""

import sqlite3
from functools import partial

from contexts.errors import KoiniiError
from contexts.store.base import Store
from contexts.store.schema import FORMAT_VERSION, MOVE_WORDS, VERSIONS, is_current

APPLICATION_ID = int.from_bytes(b"Koin")


def check_format(connection: sqlite3.Connection, location: str, *, create: bool) -> bool:
    """Whether the file is current. One that is foreign or newer is refused before any write."""
    owner, version, tables = connection.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if owner != APPLICATION_ID and (owner or version or tables or not create):
        raise KoiniiError("foreign-file", f"{location} is not a Koinii knowledge base.")
    return is_current(version, location)


def upgrade(connection: sqlite3.Connection, store: Store) -> None:
    """Apply the missing versions in one transaction, so that racing openers take turns."""
    steps = [partial(_apply, store, number) for number in range(1, FORMAT_VERSION + 1)]
    if not store.shared:
        # Memory has no past to migrate, and sqlite-utils is slow to import.
        for step in steps:
            step()
        return

    from sqlite_utils import Database, Migrations

    migrations = Migrations("koinii")
    for number, step in enumerate(steps, 1):
        migrations(name=f"format_{number}")(step)  # type: ignore[type-var]
    database = Database(connection, recursive_triggers=False, execute_plugins=False)
    store.begin_write()
    migrations.apply(database)
    store.commit()


def _apply(store: Store, version: int, _database: object = None) -> None:
    for statement in VERSIONS[version - 1]:
        store.rows(statement)
    store.create_word_index(MOVE_WORDS)
    store.rows(f"PRAGMA application_id = {APPLICATION_ID}")
    store.rows(f"PRAGMA user_version = {version}")

"""Putting a kept SQLite store on PostgreSQL: by COPY into a template once, then as its clones.

`koinii copy` would do, but it checks and indexes each row, which takes several times as long.
"""

import sqlite3
import uuid
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import psycopg

import koinii

# FTS5 quotes the names of its own tables.
_OUR_TABLES_AND_INDEXES = (
    "SELECT name, sql FROM sqlite_master WHERE sql NOT LIKE 'CREATE TABLE ''%' "
    "AND name NOT LIKE 'sqlite%' ORDER BY type DESC"
)
_INDEXES = (
    "SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index "
    "WHERE indrelid = %s::regclass AND NOT indisunique"
)


@contextmanager
def scratch_copy(path, server):
    template, scratch = f"kept_{path.stem}", f"scratch_{uuid.uuid4().hex}"
    url = urlsplit(server)._replace(path=f"/{scratch}").geturl()
    with psycopg.connect(server, autocommit=True) as admin:
        try:
            if not admin.execute("SELECT FROM pg_database WHERE datname = %s", [template]).rowcount:
                admin.execute(f"CREATE DATABASE {scratch}")
                _load(path, url)
                admin.execute(f"ALTER DATABASE {scratch} RENAME TO {template}")
            admin.execute(f"CREATE DATABASE {scratch} TEMPLATE {template} STRATEGY file_copy")
            yield url
        finally:
            admin.execute(f"DROP DATABASE IF EXISTS {scratch} WITH (FORCE)")


def _load(path, url):
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as source:
        made_by = dict(source.execute(_OUR_TABLES_AND_INDEXES))
        word_indexes = {name for name, statement in made_by.items() if "USING fts5" in statement}
        with koinii.open(url) as kb:
            store = kb.engine.store
            present = store.names()
            for name in (name for name in made_by if name not in present):
                if name in word_indexes:
                    store.create_word_index(name)
                else:
                    store.rows(made_by[name])
        with psycopg.connect(url, autocommit=True) as target:
            target.execute("SET search_path = koinii; SET maintenance_work_mem = '512MB'")
            for name, statement in made_by.items():
                if name in word_indexes:
                    _fill(target, name, _words(source, name))
                elif statement.startswith("CREATE TABLE"):
                    _fill(target, name, source.execute(f"SELECT * FROM {name}"))
            target.execute("VACUUM ANALYZE")


def _words(source, table):
    """The words of the shapes need no escaping in a tsvector."""
    source.execute(f"CREATE VIRTUAL TABLE temp.in_{table} USING fts5vocab(main, {table}, instance)")
    return source.execute(f"SELECT doc, group_concat(quote(term), ' ') FROM in_{table} GROUP BY 1")


def _fill(target, table, rows):
    with target.transaction():
        indexes = target.execute(_INDEXES, [table]).fetchall()
        for name, _ in indexes:
            target.execute(f"DROP INDEX {name}")
        target.execute(f"TRUNCATE {table}")
        with target.cursor().copy(f"COPY {table} FROM STDIN (FREEZE)") as copy:
            for row in rows:
                copy.write_row(row)
        for _, statement in indexes:
            target.execute(statement)

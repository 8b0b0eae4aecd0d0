"""Putting a kept SQLite store on PostgreSQL: by COPY into a template once, then as its clones.

`koinii copy` would do, but it checks and indexes each row, which takes several times as long.
"""

import sqlite3
import uuid
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import psycopg

import kip_bridge
import koinii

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
        with koinii.open(url) as kb:
            if source.execute("SELECT 1 FROM extensions WHERE name = 'kip'").fetchone():
                kip_bridge.Nexus(kb)
        with psycopg.connect(url, autocommit=True) as target:
            target.execute("SET search_path = koinii; SET maintenance_work_mem = '512MB'")
            for table, made_by in source.execute("SELECT name, sql FROM sqlite_master").fetchall():
                kind = "SELECT FROM pg_tables WHERE schemaname = 'koinii' AND tablename = %s"
                if target.execute(kind, [table]).rowcount:
                    read = _words if "USING fts5" in made_by else _rows
                    _fill(target, table, read(source, table))
            target.execute("VACUUM ANALYZE")


def _rows(source, table):
    return source.execute(f"SELECT * FROM {table}")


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

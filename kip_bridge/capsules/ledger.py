"""The side tables: this Space's lineage, the keys it trusts, and what it has imported."""

import os
from collections.abc import Collection, Iterable
from typing import NamedTuple

from contexts.engine import Engine
from kip_bridge.store.tables import text_key

EXTENSION = "kip_capsules"
VERSIONS = (
    (
        "CREATE TABLE kip_lineage (id TEXT PRIMARY KEY) WITHOUT ROWID",
        """CREATE TABLE kip_signers (
            public_key TEXT PRIMARY KEY,
            issuer TEXT                   -- the issuer_namespace that it speaks for
        ) WITHOUT ROWID""",
        """CREATE TABLE kip_sources (    -- a Space that one principal has imported from
            number INTEGER PRIMARY KEY,
            principal TEXT NOT NULL,
            lineage TEXT NOT NULL,
            signer TEXT,                  -- the key that its Capsules must go on having
            restored SMALLINT NOT NULL
        )""",
        "CREATE UNIQUE INDEX kip_sources_by_lineage ON kip_sources (lineage, principal)",
        """CREATE TABLE kip_imports (
            source BIGINT NOT NULL,
            snapshot_seq BIGINT NOT NULL,
            digest TEXT NOT NULL,
            PRIMARY KEY (source, snapshot_seq, digest)
        ) WITHOUT ROWID""",
        """CREATE TABLE kip_imported (   -- what each record or move of a source is here
            source BIGINT NOT NULL,
            source_id TEXT NOT NULL,      -- for a move, a space and its handle
            local_id TEXT NOT NULL,
            birth TEXT NOT NULL,          -- a digest of what never changes; empty for a stub
            content TEXT NOT NULL,        -- for a Concept, a digest of what may
            version BIGINT NOT NULL,      -- at the source
            local_version BIGINT NOT NULL,-- as the import left it; 0 if it was here before
            PRIMARY KEY (source, source_id, local_id)
        ) WITHOUT ROWID""",
        """CREATE TABLE kip_quarantine ( -- Capsules that wait for review, in parts
            import_id TEXT NOT NULL,
            principal TEXT NOT NULL,
            part INTEGER NOT NULL,        -- 0 is the summary and the plan
            content TEXT NOT NULL,
            PRIMARY KEY (import_id, principal, part)
        )""",
    ),
)


def create_tables(engine: Engine) -> None:
    if not engine.extend(EXTENSION, VERSIONS):
        engine.store.rows("INSERT INTO kip_lineage VALUES (?)", (os.urandom(16).hex(),))


def own_lineage(engine: Engine) -> str:
    sql = "SELECT id FROM kip_lineage"
    return engine.cached("kip lineage", lambda: str(engine.store.rows(sql)[0][0]))


def trusted_signers(engine: Engine) -> dict[str, str | None]:
    """Each public key, with the issuer that it speaks for."""
    if not engine.extension_version(EXTENSION):
        return {}
    rows = engine.store.rows("SELECT public_key, issuer FROM kip_signers ORDER BY public_key")
    return {row[0]: row[1] for row in rows}


class Entry(NamedTuple):
    local_id: str
    birth: str = ""
    content: str = ""
    version: int = 0
    local_version: int = 0

    @property
    def is_copy(self) -> bool:
        """Whether an import made the element, so that a later one may bring it up to date."""
        return self.local_version > 0


class Source:
    """One Space, as one principal has imported it. No one else's Capsules touch those copies."""

    def __init__(self, engine: Engine, principal: str, lineage: str) -> None:
        self._store, self._journal = engine.store, engine.journal
        self._identity = principal, text_key(lineage)
        sql = "SELECT number, signer, restored FROM kip_sources WHERE principal = ? AND lineage = ?"
        rows = self._store.rows(sql, self._identity)
        self.is_new = not rows
        rows = rows or self._store.rows(
            "SELECT coalesce(max(number), 0) + 1, NULL, 0 FROM kip_sources"
        )
        self.number: int = rows[0][0]
        self.signer: str | None = rows[0][1]
        self.restored = bool(rows[0][2])

    def checkpoints(self) -> list[int]:
        """The sequences at the source of the Capsules imported so far."""
        sql = "SELECT DISTINCT snapshot_seq FROM kip_imports WHERE source = ? ORDER BY 1"
        return [row[0] for row in self._store.rows(sql, (self.number,))]

    def entries(self, source_ids: Collection[str]) -> dict[str, list[Entry]]:
        """By the id at the source, oldest first."""
        found: dict[str, list[Entry]] = {}
        if self.is_new:
            return found
        ids = {text_key(each): each for each in source_ids}
        sql = f"SELECT source_id, {', '.join(Entry._fields)} FROM kip_imported "
        rows = self._store.rows_in(sql + "WHERE source = ? AND source_id IN ({})", ids, self.number)
        for row in sorted(rows, key=lambda row: (len(row[1]), row[1])):
            found.setdefault(ids[row[0]], []).append(Entry(*row[1:]))
        return found

    def remember(self, entries: Iterable[tuple[str, Entry]]) -> None:
        rows = [(self.number, text_key(source_id), *entry) for source_id, entry in entries]
        if rows:
            renewed = ", ".join(f"{name} = excluded.{name}" for name in Entry._fields[1:])
            self._store.run_many(
                "INSERT INTO kip_imported VALUES (?, ?, ?, ?, ?, ?, ?) "
                f"ON CONFLICT (source, source_id, local_id) DO UPDATE SET {renewed}",
                rows,
            )
            self._journal.changed = True

    def note_import(self, seq: int, digest: str, signer: str | None, restored: bool) -> bool:
        """Says whether this Capsule is new here."""
        state = signer or self.signer, restored or self.restored
        if self.is_new or state != (self.signer, self.restored):
            self._store.rows(
                "INSERT INTO kip_sources VALUES (?, ?, ?, ?, ?) ON CONFLICT (number) "
                "DO UPDATE SET signer = excluded.signer, restored = excluded.restored",
                (self.number, *self._identity, state[0], +state[1]),
            )
            self._journal.changed = True
        sql = "INSERT INTO kip_imports VALUES (?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1"
        is_new = bool(self._store.rows(sql, (self.number, seq, digest)))
        self._journal.changed |= is_new
        return is_new

"""The stored grants, bindings, clearances and classifications, and the trail of their changes."""

from collections.abc import Collection
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from contexts.access.permissions import LEVELS, UNLABELLED, Access
from contexts.instants import to_datetime
from contexts.journal import Journal
from contexts.store import Row, Store

# Bindings and clearances are rows of `grants` too, under names that no permission has.
BINDING = "bound to"
CLEARANCE = "cleared for"


class AuditEntry(NamedTuple):
    commit: int
    time: datetime
    by: str | None
    """The principal that made the change; None for the owner."""
    action: str
    subject: str
    detail: str


def load_access(store: Store, principal: str) -> Access:
    sql = "SELECT permission, scope FROM grants WHERE principal = ?"
    return _access(principal, store.rows(sql, (principal,)))


def load_all_access(store: Store) -> list[Access]:
    rows = store.rows("SELECT principal, permission, scope FROM grants ORDER BY 1")
    return [_access(who, [row[1:] for row in held]) for who, held in groupby(rows, itemgetter(0))]


def _access(principal: str, rows: list[Row]) -> Access:
    return Access(
        principal,
        frozenset((name, scope) for name, scope in rows if name not in (BINDING, CLEARANCE)),
        frozenset(scope for name, scope in rows if name == BINDING),
        next((LEVELS.index(scope) for name, scope in rows if name == CLEARANCE), UNLABELLED),
    )


def is_bound(store: Store, agent: str) -> bool:
    """Whether any principal may speak as the agent with this key."""
    sql = "SELECT 1 FROM grants WHERE permission = ? AND scope = ? LIMIT 1"
    return bool(store.rows(sql, (BINDING, agent)))


def add_grant(journal: Journal, principal: str, permission: str, scope: str) -> None:
    sql = "INSERT INTO grants VALUES (?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1"
    if journal.store.rows(sql, (principal, permission, scope)):
        note(journal, "grant", principal, f"{permission} {scope}")


def remove_grant(journal: Journal, principal: str, permission: str, scope: str) -> bool:
    sql = "DELETE FROM grants WHERE principal = ? AND permission = ? AND scope = ? RETURNING 1"
    removed = bool(journal.store.rows(sql, (principal, permission, scope)))
    if removed:
        note(journal, "revoke", principal, f"{permission} {scope}")
    return removed


def levels_of(store: Store, handles: Collection[int]) -> dict[int, int]:
    """The level of each of `handles` that has been classified."""
    sql = "SELECT handle, level FROM classifications WHERE handle IN ({})"
    return {row[0]: row[1] for row in store.rows_in(sql, handles)}


def set_level(journal: Journal, handle: int, level: int, by: str | None) -> None:
    if levels_of(journal.store, [handle]).get(handle, UNLABELLED) != level:
        journal.store.rows(
            "INSERT INTO classifications VALUES (?, ?) "
            "ON CONFLICT (handle) DO UPDATE SET level = excluded.level",
            (handle, level),
        )
        note(journal, "classify", f"handle {handle}", LEVELS[level], by)


def move_level(journal: Journal, earlier: Collection[int], handle: int, level: int) -> None:
    """Keep the level of a layer's element on just one of its records."""
    journal.store.rows_in("DELETE FROM classifications WHERE handle IN ({})", earlier)
    journal.store.rows("INSERT INTO classifications VALUES (?, ?)", (handle, level))


def note(journal: Journal, action: str, subject: str, detail: str, by: str | None = None) -> None:
    """Add to the audit trail, and make every process look at its permissions again."""
    journal.store.rows(
        "INSERT INTO audit SELECT coalesce(max(id), 0) + 1, ?, ?, ?, ?, ?, ? FROM audit",
        (journal.commit, journal.now, by, action, subject, detail),
    )
    journal.cache_changed()


def last_change(store: Store) -> int:
    """The last commit that added to the audit trail."""
    rows = store.rows("SELECT added FROM audit ORDER BY id DESC LIMIT 1")
    return rows[0][0] if rows else 0


def audit_trail(store: Store) -> list[AuditEntry]:
    rows = store.rows("SELECT added, at, made_by, action, subject, detail FROM audit ORDER BY id")
    return [AuditEntry(row[0], to_datetime(row[1]), *row[2:]) for row in rows]

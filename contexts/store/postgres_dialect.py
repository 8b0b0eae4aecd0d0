"""The few respects in which our SQL must be respelled for PostgreSQL."""

import re
from functools import lru_cache
from itertools import count

_marks = re.compile(r"'[^']*'|--[^\n]*|\?")
_WITHOUT_ROWS = ("INSERT", "UPDATE", "DELETE", "BEGIN", "SAVEPOINT", "RELEASE", "NOTIFY")
_COLUMN_TYPES = (
    (re.compile(r"\bWITHOUT ROWID\b"), ""),
    (re.compile(r"\bINTEGER\b"), "BIGINT"),
    (re.compile(r"\bBLOB\b"), "BYTEA"),
    # Prefix lookups need text to sort by its bytes, as it does in SQLite.
    (re.compile(r"\bTEXT\b"), 'TEXT COLLATE "C"'),
)


@lru_cache(maxsize=4096)
def translate(sql: str) -> bytes:
    if sql.lstrip().startswith("CREATE TABLE"):
        for pattern, replacement in _COLUMN_TYPES:
            sql = pattern.sub(replacement, sql)
    number = count(1)
    return _marks.sub(
        lambda found: f"${next(number)}" if found[0] == "?" else found[0], sql
    ).encode()


@lru_cache(maxsize=4096)
def can_wait(sql: str) -> bool:
    """Whether a statement gives no rows, so that its caller need not wait for the server."""
    return sql.startswith(_WITHOUT_ROWS) and "RETURNING" not in sql

"""KIP for one who may only read a knowledge base that has never used it.

Attaching KIP is a write, and makes every later move write its mirror. So such a reader is
answered from a copy in memory, to which KIP is attached instead.
"""

import re

from contexts.engine import Engine
from contexts.instants import to_datetime
from contexts.store import schema
from contexts.store.sqlite import SqliteStore
from kip_bridge import limits
from kip_bridge.errors import KipError

PROVISIONAL = {
    "code": "ProvisionalIds",
    "message": "KIP is not attached to this knowledge base, so ids and sequences hold only until "
    "its next commit.",
}
_CACHE = "kip reading copy"
# These two list other layers, whose tables KIP does not read, and what they have answered.
_LEFT_OUT = ("extensions", "retry_keys")
_TABLES = [
    made[1]
    for version in schema.VERSIONS
    for statement in version
    if (made := re.match(r"CREATE TABLE (\w+)", statement)) and made[1] not in _LEFT_OUT
]


class ReadingCopy(Engine):
    def __init__(self, source: Engine) -> None:
        store = SqliteStore(None, create=True, durable=False, timeout=source.store.timeout)
        store.begin_write()
        for table in _TABLES:
            if rows := source.store.rows(f"SELECT * FROM {table}"):
                store.run_many(f"INSERT INTO {table} VALUES (?{', ?' * (len(rows[0]) - 1)})", rows)
        store.commit()
        super().__init__(store, lambda: to_datetime(source.now()))
        self.edition = source.journal.head
        """The commit that it was made from."""


def reading_copy(source: Engine) -> ReadingCopy:
    """Inside a snapshot or transaction of the owner's engine. It is kept until the next commit."""
    journal = source.journal
    if journal.last_handle > limits.SENTEXES_READ_UNATTACHED:
        raise _not_attached("It is too large to be read through a copy")
    if journal.changed:
        raise _not_attached("It cannot be copied in the middle of a write")
    copy: ReadingCopy | None = journal.cache.get(_CACHE)
    if copy is None or copy.edition != journal.head:
        copy = journal.cache[_CACHE] = ReadingCopy(source)
    return copy


def forget_copy(source: Engine) -> None:
    source.journal.cache.pop(_CACHE, None)


def edition_of(engine: Engine) -> int:
    """0 for the knowledge base itself, whose ids and sequences last."""
    return engine.edition if isinstance(engine, ReadingCopy) else 0


def need_attached(engine: Engine) -> None:
    if edition_of(engine):
        raise _not_attached("A Capsule needs ids that last")


def _not_attached(why: str) -> KipError:
    message = f"This knowledge base has never used KIP, and attaching it is a write. {why}."
    return KipError("kip-not-attached", message)

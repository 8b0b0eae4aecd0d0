"""Opaque cursors, each tied to a family of commands, to one command and to one snapshot."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import orjson

from kip_bridge.call import Answer, Call
from kip_bridge.digests import canonical_json
from kip_bridge.errors import KipError
from kip_bridge.language import ast
from kip_bridge.language.walk import nodes
from kip_bridge.store.snapshot import Snapshot

_CHECK_BYTES = 8


class Position(NamedTuple):
    seq: int
    offset: int = 0
    """How many rows to pass over."""
    after: int = 0
    """The last element number or sequence that is wholly behind, for scans that go by one."""
    time: str = ""
    """The instant that BELIEF took for now."""


def _check(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=_CHECK_BYTES, person=b"kip-cursor").digest()


def seal(family: str, position: Position, subject: str = "") -> str:
    """A cursor grants nothing that AS OF does not, so it needs a checksum but no secret."""
    content = orjson.dumps([family, subject, *position])
    return base64.urlsafe_b64encode(_check(content) + content).decode().rstrip("=")


def unseal(family: str, token: Any, subject: str = "") -> Position:
    try:
        raw = base64.b64decode(token + "=" * (-len(token) % 4), b"-_", validate=True)
        content = raw[_CHECK_BYTES:]
        issuer, issued_for, *rest = orjson.loads(content)
        position = Position(*rest)
        intact = raw[:_CHECK_BYTES] == _check(content) and min(position[:3]) >= 0
    except (TypeError, ValueError):
        intact = False
    if not intact:
        message = "This is not a cursor that was issued here."
        raise KipError("CursorInvalid", message, family=family, reason="malformed")
    if issuer != family:
        message = f"This cursor continues a {issuer} command, not a {family} command."
        raise KipError("CursorTypeMismatch", message, family=family)
    if issued_for != subject:
        message = "This cursor was issued for another command or for other parameters."
        raise KipError("CursorMismatch", message, family=family)
    return position


def fingerprint(call: Call) -> str:
    """Stands for the command and its parameters, apart from LIMIT and CURSOR."""
    statement = call.command.statement
    if isinstance(statement, ast.Meta):
        statement = replace(statement, operands=statement.operands[:-2])
    elif isinstance(statement, ast.Find):
        statement = replace(statement, limit=None, cursor=None)
    values = [call.value(parameter) for parameter in nodes(statement, ast.Param)]
    return _check(canonical_json([repr(statement), values])).hex()


class Page:
    """The paging of a META command whose last two operands are LIMIT and CURSOR."""

    def __init__(self, call: Call, family: str, as_of: int | None = None) -> None:
        assert isinstance(call.command.statement, ast.Meta)
        *_, limit, cursor = call.command.statement.operands
        self._call, self._family = call, family
        self.limit = call.count(limit, "LIMIT")
        self.start = Position(call.snapshot.seq if as_of is None else as_of)
        if cursor is not None:
            self.start = unseal(family, call.value(cursor), fingerprint(call))
        self.snapshot: Snapshot = call.at(self.start.seq)

    def cursor(self, offset: int = 0, after: int = 0) -> Callable[[], str]:
        position = Position(self.start.seq, offset, after)
        return lambda: seal(self._family, position, fingerprint(self._call))

    def of(self, rows: Sequence[Any]) -> Answer:
        """This page of `rows`, which start at the first row of the first page."""
        end = len(rows) if self.limit is None else self.start.offset + self.limit
        cursor = self.cursor(end) if end < len(rows) else None
        return Answer(list(rows[self.start.offset : end]), cursor, None, self.snapshot)

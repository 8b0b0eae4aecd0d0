"""Opaque cursors, each tied to a family of commands, to one command and to one snapshot."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import orjson

from kip_bridge.call import Answer, Call
from kip_bridge.digests import canonical_json
from kip_bridge.errors import KipError
from kip_bridge.language import ast
from kip_bridge.language.walk import nodes
from kip_bridge.reading_copy import edition_of
from kip_bridge.store.snapshot import Principal, Snapshot
from kip_bridge.store.space import Space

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


class Issuer(NamedTuple):
    """A cursor is good only where it was issued."""

    space_id: str
    edition: int
    """Of the copy that was read, if it was not the knowledge base itself."""

    @classmethod
    def of(cls, space: Space, principal: Principal) -> Self:
        return cls(principal.space_id, edition_of(space.engine))

    def seal(self, family: str, position: Position, subject: str = "") -> str:
        """A cursor grants nothing that AS OF does not, so it needs a checksum but no secret."""
        content = orjson.dumps([*self, family, subject, *position])
        return base64.urlsafe_b64encode(_check(content) + content).decode().rstrip("=")

    def unseal(self, family: str, token: Any, subject: str = "") -> Position:
        try:
            raw = base64.b64decode(token + "=" * (-len(token) % 4), b"-_", validate=True)
            content = raw[_CHECK_BYTES:]
            space_id, edition, issued_by, issued_for, *rest = orjson.loads(content)
            position = Position(*rest)
            intact = raw[:_CHECK_BYTES] == _check(content) and min(position[:3]) >= 0
        except (TypeError, ValueError):
            intact = False
        if not intact:
            message = "This is not a cursor that was issued here."
            raise KipError("CursorInvalid", message, family=family, reason="malformed")
        if issued_by != family:
            message = f"This cursor continues a {issued_by} command, not a {family} command."
            raise KipError("CursorTypeMismatch", message, family=family)
        if (space_id, issued_for) != (self.space_id, subject):
            message = "This cursor was issued for another Space, command or set of parameters."
            raise KipError("CursorMismatch", message, family=family)
        if edition != self.edition:
            message = "This cursor was issued before KIP was attached, and a commit has followed."
            raise KipError("CursorExpired", message, family=family, reason="expired")
        return position


def seal(call: Call, family: str, position: Position, subject: str = "") -> str:
    return Issuer.of(call.space, call.snapshot.principal).seal(family, position, subject)


def unseal(call: Call, family: str, token: Any, subject: str = "") -> Position:
    return Issuer.of(call.space, call.snapshot.principal).unseal(family, token, subject)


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
            self.start = unseal(call, family, call.value(cursor), fingerprint(call))
        self.snapshot: Snapshot = call.at(self.start.seq)

    def cursor(self, offset: int = 0, after: int = 0) -> Callable[[], str]:
        position = Position(self.start.seq, offset, after)
        return lambda: seal(self._call, self._family, position, fingerprint(self._call))

    def of(self, rows: Sequence[Any]) -> Answer:
        """This page of `rows`, which start at the first row of the first page."""
        end = len(rows) if self.limit is None else self.start.offset + self.limit
        cursor = self.cursor(end) if end < len(rows) else None
        return Answer(list(rows[self.start.offset : end]), cursor, None, self.snapshot)

"""One command being run, and what it answers."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from kip_bridge.errors import KipError
from kip_bridge.language import ast
from kip_bridge.operands import need_count
from kip_bridge.schema.values import Json, portable

if TYPE_CHECKING:
    from kip_bridge.store.snapshot import Snapshot
    from kip_bridge.store.space import Space


class Answer(NamedTuple):
    """`cursor` and `context` are functions, because only an envelope needs what they return."""

    result: Any
    cursor: Callable[[], str] | None = None
    context: Callable[[], Json] | None = None
    snapshot: Snapshot | None = None
    """The one that was read, if not the call's own."""


@dataclass(slots=True)
class Call:
    space: Space
    snapshot: Snapshot
    command: ast.Command
    parameters: Json
    given: Mapping[str, Any]
    """Every parameter as it was sent, for the command inside a PREVIEW or VALIDATE."""
    deadline: float | None = None
    """A reading of `time.monotonic`."""
    request_context: Mapping[str, Any] | None = None

    def value(self, node: ast.Value | None) -> Any:
        """What a constant, a parameter, or an array or object of them stands for."""
        if type(node) is ast.Param:
            return self.parameters[node.name]
        if type(node) is ast.Const:
            return node.value
        if type(node) is ast.Object:
            return {name: self.value(member) for name, member in node.members.items()}
        if type(node) is ast.Array:
            return [self.value(item) for item in node.items]
        assert node is None, node
        return None

    def count(self, node: ast.Value | None, what: str) -> int | None:
        """The operand of LIMIT, SEQ and the like, or None if the clause was left out."""
        return None if node is None else need_count(self.value(node), what)

    def at(self, seq: int | None) -> Snapshot:
        """The snapshot at `seq`, or the call's own."""
        if seq is None or seq == self.snapshot.seq:
            return self.snapshot
        return self.space.snapshot(self.snapshot.principal, seq)

    def inner(self, command: ast.Command, given: Mapping[str, Any]) -> Call:
        return replace(self, command=command, parameters=bind(command, given), given=given)

    def check_deadline(self) -> None:
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise KipError("ExecutionTimeout", "The deadline passed before the command finished.")


def bind(command: ast.Command, given: Mapping[str, Any]) -> Json:
    """Checked copies of the parameters that `command` names."""
    try:
        return {name: portable(given[name], ":" + name) for name in command.parameters}
    except KeyError as missing:
        message = f"The parameter :{missing.args[0]} has no value; pass one with the command."
        raise KipError("ReferenceError", message) from None

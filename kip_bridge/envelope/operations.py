"""One operation of a request: made ready before anything runs, and shown in the response."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from contexts.errors import KoiniiError
from kip_bridge.call import Answer, bind
from kip_bridge.envelope.models import Operation
from kip_bridge.errors import KipError
from kip_bridge.language import ast
from kip_bridge.language.parser import parse
from kip_bridge.schema.values import Json
from kip_bridge.store.snapshot import Snapshot

_log = logging.getLogger("kip_bridge")


def wire_error(problem: Exception) -> Json:
    if isinstance(problem, KoiniiError):
        return KipError.of(problem).to_wire()
    if isinstance(problem, RecursionError):
        return KipError("ResourceExhausted", "The command nests too deeply; split it.").to_wire()
    _log.error("A KIP request failed", exc_info=problem)
    return KipError("InternalError", f"The engine failed with {type(problem).__name__}.").to_wire()


@dataclass(slots=True)
class Prepared:
    """`error` is set if the operation cannot run, and `command` otherwise."""

    position: int
    source: Operation
    given: Mapping[str, Any]
    command: Any = None
    parameters: Json = field(default_factory=dict)
    error: Json | None = None

    @property
    def writes(self) -> bool:
        return self.error is None and self.command.language == "KML"

    @property
    def content(self) -> list[Any]:
        """What makes it the same operation when it is sent again."""
        return [None] if self.error else [self.command.text, self.parameters]

    def outcome(self, status: str, **members: Any) -> Json:
        op_id = {"op_id": self.source.op_id} if self.source.op_id else {}
        return {**op_id, "status": status, **members}


def prepare(position: int, source: Operation, given: Json, readonly: bool) -> Prepared:
    prepared = Prepared(position, source, given)
    try:
        command = parse(source.command or "")
        if source.language not in (None, command.language):
            message = f"The command is {command.language}, but was declared {source.language}."
            raise KipError("LanguageMismatch", message)
        if readonly and command.language == "KML":
            raise KipError("ReadonlyViolation", "This endpoint only reads, and the command writes.")
        prepared.command, prepared.parameters = command, bind(command, given)
    except Exception as problem:
        prepared.error = wire_error(problem)
    return prepared


def context_of(snapshot: Snapshot, seq: int | None = None) -> Json:
    return {
        "space_id": snapshot.principal.space_id,
        "snapshot_seq": snapshot.seq if seq is None else seq,
        "schema_environment_version": snapshot.schema_version,
    }


def read_members(answer: Answer, snapshot: Snapshot) -> Json:
    context = context_of(answer.snapshot or snapshot) | (answer.context() if answer.context else {})
    cursor = {"next_cursor": answer.cursor()} if answer.cursor else {}
    return {"result": answer.result, "context": context, **cursor}


def write_result(command: ast.Command, summary: Json) -> Json | None:
    """MUTATE answers with its summary. A lone statement's is in its receipt only."""
    assert isinstance(command.statement, ast.Mutation)
    return summary if command.statement.block else None

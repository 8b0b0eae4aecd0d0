"""PREVIEW KML: what a mutation would do now. Nothing is kept or reserved."""

from collections.abc import Mapping
from typing import Any

from contexts.errors import KoiniiError
from kip_bridge.call import Answer, Call
from kip_bridge.errors import KipError
from kip_bridge.kml.mutate import mutate
from kip_bridge.language import ast
from kip_bridge.language.parser import parse
from kip_bridge.operands import need_text
from kip_bridge.schema.values import Json


def parse_as(language: str, text: str) -> ast.Command:
    command = parse(text)
    if command.language != language:
        raise KipError("LanguageMismatch", f"The command is {command.language}, not {language}.")
    return command


def rehearse(call: Call, command: ast.Command, given: Mapping[str, Any]) -> Json:
    with call.space.rehearsal(), call.space.write(call.snapshot.principal) as tx:
        inner = call.inner(command, given)
        inner.snapshot = tx.snapshot
        return mutate(inner, tx)


def kml(call: Call, text: ast.Value) -> Answer:
    """The mutation takes its parameters from the same operation."""
    command = parse_as("KML", need_text(call.value(text), "The command"))
    try:
        summary = rehearse(call, command, call.given)
    except KoiniiError as error:
        return Answer({"would_commit": False, "error": KipError.of(error).to_wire()})
    return Answer({"would_commit": True, **summary})

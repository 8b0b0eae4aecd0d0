"""Input schemas in the plain form that every model API accepts: one type for each property."""

from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from koinii.mcp.tools import DEFAULT_ITEMS, MOST_ITEMS, Tool
from koinii.operations.results.result import Json

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", dict: "object"}
_DESCRIPTIONS = {
    "limit": f"The most items to return: {DEFAULT_ITEMS} by default, at most {MOST_ITEMS}."
}


def input_schema(tool: Tool) -> Json:
    properties = {
        name: _plain(argument.type) | {"description": _DESCRIPTIONS.get(name, argument.field.text)}
        for name, argument in tool.fields.items()
    }
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return schema | ({"required": tool.required} if tool.required else {})


def _plain(kind: Any) -> Json:
    origin, members = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        choices = [member for member in members if member is not NoneType]
        # A field that takes a number or text takes its numbers as text too.
        return _plain(str if str in choices else choices[0])
    if origin is Literal:
        return {"type": "string", "enum": list(members)}
    if origin is list:
        return {"type": "array", "items": _plain(members[0])}
    return {"type": _TYPES[origin or kind]}

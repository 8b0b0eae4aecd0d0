"""Results cut to what a model needs, and to a size that leaves it room to think."""

from typing import Any

import orjson

from koinii.mcp.tools import Tool
from koinii.operations import Caller
from koinii.operations.results.result import Json

LONGEST_RESULT = 32_000
LONGEST_TEXT = 2_000
MOST_NESTED = 10
_UNNEEDED = {
    "context",
    "asserted",
    "added",
    "patches",
    "revised",
    "own_move",
    "cited_moves",
    "pair",
}


def bounded_call(tool: Tool, caller: Caller, arguments: Json) -> Json:
    """A page that is too long is asked for again with fewer items, so its cursor stays right."""
    while True:
        result = tool.call(caller, arguments)
        if "results" in result:
            return _bounded_kip(result)
        if "part" in result:
            return result
        result = {name: _short(value, whole=name == "items") for name, value in result.items()} | {
            f"{name}_total": len(value) for name, value in result.items() if _is_cut(name, value)
        }
        count = len(result.get("items", ()))
        if count < 2 or len(orjson.dumps(result)) <= LONGEST_RESULT:
            return result
        arguments = arguments | {"limit": count // 2}


def _is_cut(name: str, value: Any) -> bool:
    return name != "items" and isinstance(value, list) and len(value) > MOST_NESTED


def _short(value: Any, *, whole: bool = False) -> Any:
    if isinstance(value, str) and len(value) > LONGEST_TEXT:
        return f"{value[:LONGEST_TEXT]}… [cut short; read_move gives all {len(value):,} characters]"
    if isinstance(value, list):
        return [_short(item) for item in (value if whole else value[:MOST_NESTED])]
    if not isinstance(value, dict):
        return value
    dropped = _UNNEEDED | (
        {"sentence"} if value.get("op", "claim") != "claim" or "content" in value else set()
    )
    short = {
        name: _short(member)
        for name, member in value.items()
        if name not in dropped and (name, member) != ("strength", "default")
    }
    return short | {
        f"{name}_total": len(v) for name, v in value.items() if name in short and _is_cut(name, v)
    }


def _bounded_kip(response: Json) -> Json:
    """A KIP result cannot be cut, since its cursor would skip the rest. Receipts are kept."""
    room = LONGEST_RESULT * 2
    for outcome in response["results"]:
        size = len(orjson.dumps(outcome.get("result")))
        if size > room:
            outcome.pop("next_cursor", None)
            outcome["result"] = (
                f"Left out, since it has {size:,} bytes. Ask for less: a LIMIT, or fewer fields."
            )
        else:
            room -= size
    return response

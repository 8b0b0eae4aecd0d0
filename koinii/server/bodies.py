"""Reading what a request sends."""

from collections.abc import Collection
from typing import Any

from starlette.requests import Request

from contexts.errors import KoiniiError, excerpt
from koinii.temporal.json_text import read_json


def fields_in(body: bytes, depth: int) -> dict[str, Any]:
    """A JSON object. No body stands for an empty one."""
    fields = read_json(body, "The body") if body else {}
    if not isinstance(fields, dict):
        raise KoiniiError("bad-input", "The body must be a JSON object of the fields.")
    if body.count(b"{") + body.count(b"[") > depth:
        _check_depth(fields, depth)
    return fields


def _check_depth(value: object, most: int) -> None:
    level = [value]
    for _ in range(most):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)  # type: ignore[attr-defined]
            if isinstance(inner, dict | list)
        ]
        if not level:
            return
    raise KoiniiError("too-deep", f"A body may nest at most {most} deep; flatten it.")


def parameters_of(request: Request, known: Collection[str]) -> dict[str, str]:
    """Those in the URL. Ignoring a misspelt one would answer another question."""
    for name in request.query_params.keys() - known:
        raise KoiniiError(
            "bad-input",
            f"There is no parameter {excerpt(name)!r} here; it takes {', '.join(known) or 'none'}.",
        )
    return dict(request.query_params)

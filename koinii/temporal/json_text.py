"""Reading a request or a policy from a file, refusing what JSON leaves open."""

import json
from typing import Any

from contexts.errors import KoiniiError, excerpt
from contexts.terms import too_deep


def read_json(data: bytes, name: str) -> Any:
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise KoiniiError(
            "syntax", f"{name}, line {error.lineno}, column {error.colno}: not JSON. {error.msg}."
        ) from None
    except UnicodeDecodeError:
        raise KoiniiError("bad-text", f"{name} is not UTF-8; save it as UTF-8.") from None
    except ValueError:
        raise KoiniiError("too-large", f"{name} has too long a number; use a string.") from None
    except RecursionError:
        raise too_deep() from None


def _without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in members:
        if key in found:
            raise KoiniiError("syntax", f"An object has {excerpt(key)!r} twice; keep one.")
        found[key] = value
    return found

"""Turning pydantic's complaints into one refusal."""

from pydantic import ValidationError

from contexts.errors import KoiniiError, excerpt


def refusal(error: ValidationError, code: str, what: str) -> KoiniiError:
    problem = error.errors(include_url=False)[0]
    path = list(problem["loc"])
    if len(path) > 1 and path[0] == "assertions" and isinstance(path[1], int):
        what, path = f"Row {path[1] + 1}", path[2:]
    field = excerpt(".".join(map(str, path)))
    if problem["type"] == "missing":
        reason = f"{field} is missing; add it"
        if field in ("value", "source"):
            reason += ' (a query ignores it, so "" will do there)'
    elif problem["type"] == "extra_forbidden":
        reason = f"{field} is not one of its fields; check the spelling or leave it out"
    elif problem["type"] == "model_type":
        reason = f"{field} must be a JSON object, not {type(problem['input']).__name__}".lstrip()
    else:
        reason = problem["msg"].removeprefix("Value error, ")
        reason = f"{field}: {reason}" if field else reason
    return KoiniiError(code, f"{what}: {reason}.")

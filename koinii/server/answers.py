"""JSON answers, and the status that goes with each refusal."""

import json
from typing import Any

import orjson
from starlette.responses import Response

from contexts.errors import KoiniiError

STATUSES = {
    "unauthorized": 401,
    "forbidden": 403,
    "bad-origin": 403,
    "not-found": 404,
    "unknown-operation": 404,
    "bad-method": 405,
    "slow-body": 408,
    "key-conflict": 409,
    "too-large": 413,
    "bad-host": 421,
    "timeout": 422,
    "rate-limited": 429,
    "internal": 500,
    "damaged": 500,
    "storage": 500,
    "busy": 503,
    "closed": 503,
    "unavailable": 503,
    "outcome-unknown": 503,
    "transaction-lost": 503,
    "disk-full": 507,
}
"""Any other refusal is 400. 429 and 503 are worth sending again."""

FAILURE = KoiniiError("internal", "The server failed; its log says why.")
KIP = ("/kip", "/kip/readonly")
_KIP_CODES = {
    "unauthorized": "Unauthenticated",
    "rate-limited": "RateLimited",
    "timeout": "ExecutionTimeout",
    "outcome-unknown": "OutcomeUnknown",
    "too-deep": "ResourceExhausted",
    "key-conflict": "IdempotencyConflict",
    "internal": "InternalError",
    **dict.fromkeys(("unavailable", "transaction-lost"), "SerializationConflict"),
    **dict.fromkeys(("forbidden", "bad-origin", "bad-host"), "NotAuthorized"),
    **dict.fromkeys(("syntax", "bad-text", "bad-input", "bad-method"), "InvalidRequestEnvelope"),
}


def to_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:
        # An integer over 64 bits, or a lone surrogate quoted from a request.
        return json.dumps(value).encode()


def answer(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    body = value if isinstance(value, bytes) else to_json(value)
    return Response(body, status, headers, "application/json")


def described(error: KoiniiError) -> dict[str, Any]:
    return {"error": {"code": error.code, "message": error.message}}


def refusal(error: KoiniiError, path: str = "") -> Response:
    status, headers = STATUSES.get(error.code, 400), {}
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    elif status in (429, 503):
        headers["Retry-After"] = "1"
    return answer(_failed_envelope(error) if path in KIP else described(error), status, headers)


def _failed_envelope(error: KoiniiError) -> dict[str, Any]:
    from kip_bridge.errors import KipError

    known = KoiniiError(_KIP_CODES.get(error.code, error.code), error.message)
    return {"kip": "2.0", "status": "failed", "results": [], "error": KipError.of(known).to_wire()}

"""The routes that run an operation of the table."""

from collections.abc import Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from contexts.errors import KoiniiError
from koinii.operations import OPERATIONS, Caller, Operation, find
from koinii.operations.results.result import Json
from koinii.operations.results.sentexes import iso
from koinii.server.answers import answer, refusal, to_json
from koinii.server.bodies import fields_in, parameters_of
from koinii.server.sessions import session_of


async def operation(request: Request) -> Response:
    found = find(request.scope["path"].split("/", 2)[2])
    if request.method != "POST":
        response = refusal(KoiniiError("bad-method", "An operation is sent with POST."))
        response.headers["Allow"] = "POST"
        return response
    if request.scope["query_string"]:
        raise KoiniiError("bad-input", "An operation's fields go in the body, as JSON.")
    return await _run(request, found, await _fields(request))


async def kip(request: Request) -> Response:
    read_only = session_of(request).token.read_only
    return await _envelope(request, "kip_readonly" if read_only else "kip")


async def kip_readonly(request: Request) -> Response:
    return await _envelope(request, "kip_readonly")


async def _envelope(request: Request, name: str) -> Response:
    return await _run(request, OPERATIONS[name], {"request": await _fields(request)})


async def temporal(request: Request) -> Response:
    from koinii.temporal.request import read_request

    fields = await _fields(request)
    read_request(fields)
    fields |= parameters_of(request, ("at", "channel"))
    return await _run(request, OPERATIONS["temporal"], fields | {"limit": None}, _whole_output)


def _whole_output(page: Json) -> Json:
    output: Json = page["output"]
    # The protocol has no pages, and a write has been made by now.
    return output | {"truncated": True} if page["truncated"] else output


async def _fields(request: Request) -> dict[str, Any]:
    return fields_in(await request.body(), session_of(request).space.limits.depth)


async def _run(
    request: Request,
    operation: Operation,
    fields: dict[str, Any],
    reshape: Callable[[Json], Json] = lambda result: result,
) -> Response:
    session, headers = session_of(request), {}
    if "limit" in fields and "limit" in operation.arguments:
        limit, most = fields["limit"], session.space.limits.rows
        if limit is None or (type(limit) is int and most < limit < 2**31):
            fields["limit"] = most

    def perform(caller: Caller) -> bytes:
        engine = caller.kb.engine
        result = operation.run(caller, fields)
        if operation.in_snapshot and "as_of" in operation.arguments and result.get("truncated"):
            # With these as `as_of` and `at`, later pages continue this very answer.
            headers["Koinii-Commit"] = str(engine.journal.head)
            headers["Koinii-Time"] = iso(engine.now())
        return to_json(reshape(result))

    if not operation.writes or session.token.read_only:
        body = await session.read(perform, in_snapshot=operation.in_snapshot)
        return answer(body, headers=headers)
    key = request.headers.get("idempotency-key")
    if key is None:
        return answer(await session.write(perform))
    asked = b" ".join(
        (operation.name.encode(), request.scope["query_string"], await request.body())
    )
    once = session.space.replies.once(session.secret, key, asked)
    return answer(await session.write(lambda caller: once(lambda: perform(caller))))

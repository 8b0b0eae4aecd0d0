"""`koinii.temporal.execute`, sent to a server."""

from typing import Any

from contexts.errors import KoiniiError
from koinii.operations import OPERATIONS
from koinii.operations.results.result import Json
from koinii.remote.calls import call, send
from koinii.remote.link import Link
from koinii.remote.plans import Plan
from koinii.temporal.policy import Policy
from koinii.temporal.request import Request, in_row
from koinii.temporal.spelling import value_term


def execute(link: Link, request: Request, policy: Policy, options: Json) -> Plan[Any]:
    if type(policy) is not Policy or any(map(callable, policy.equivalence.values())):
        raise KoiniiError(
            "bad-policy", "A policy's own code cannot be sent to a server; give only settings."
        )
    # JSON would quietly turn a tuple into a list, and a number that is a key into text.
    for number, row in enumerate(request.assertions if request.writes else (), 1):
        with in_row(number):
            value_term(row.value)
    fields = request.model_dump(exclude_unset=True) | options
    fields |= {"policy": policy.model_dump(exclude_unset=True), "limit": None}
    if request.writes:
        return (yield from call(link, "temporal", fields, lambda page: page["output"]))
    page = yield from send(link, OPERATIONS["temporal"], fields)
    if page["truncated"]:
        # Weights decay between two requests, so pages could not be joined into one answer.
        raise KoiniiError(
            "too-large", "The answer is longer than the server's page; select entities to query."
        )
    return page["output"]

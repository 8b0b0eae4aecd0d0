"""The families of operations, in the order in which they are listed."""

from typing import Any

from contexts.errors import KoiniiError, excerpt
from koinii.operations.caller import Caller
from koinii.operations.families import (
    batches,
    beliefs,
    capsules,
    conversation,
    disagreement,
    governance,
    kip,
    membership,
    moves,
    owning,
    settling,
    temporal,
)
from koinii.operations.operation import Operation
from koinii.operations.results.result import Json

FAMILIES = (
    membership.family,
    moves.family,
    conversation.family,
    beliefs.family,
    disagreement.family,
    settling.family,
    owning.family,
    governance.family,
    batches.family,
    temporal.family,
    capsules.family,
    kip.family,
)
OPERATIONS = {operation.name: operation for family in FAMILIES for operation in family.operations}


def find(name: object) -> Operation:
    if isinstance(name, str) and name in OPERATIONS:
        return OPERATIONS[name]
    if name is None:
        raise KoiniiError("bad-input", 'An operation needs an "op", such as "claim".')
    from difflib import get_close_matches

    alike = get_close_matches(excerpt(name).lower(), OPERATIONS, 1)
    cure = f"did you mean {alike[0]}?" if alike else "name one such as claim, query or match."
    raise KoiniiError("unknown-operation", f"There is no operation {excerpt(repr(name))}; {cure}")


def split(body: object) -> tuple[Operation, dict[str, Any]]:
    """The operation that a body names, and a copy of its other fields."""
    if not isinstance(body, dict):
        raise KoiniiError(
            "bad-input", f'An operation is an object with an "op", not {excerpt(repr(body))}.'
        )
    arguments = body.copy()
    return find(arguments.pop("op", None)), arguments


def run(caller: Caller, body: object) -> Json:
    """Check and perform `{"op": "endorse", "agent": "Boreas", "target": 7}`."""
    operation, arguments = split(body)
    return operation.run(caller, arguments)

"""The Temporal Knowledge protocol."""

from typing import Annotated, Any, Literal

from contexts.errors import KoiniiError
from koinii.conversation.pages import check_limit
from koinii.operations.caller import SPEAK, Caller
from koinii.operations.fields import DEFAULT_LIMIT, At, Cursor, Field, Limit
from koinii.operations.operation import Family
from koinii.operations.paging import by_position, position
from koinii.operations.results.result import Json, Result

family = Family("Dated facts")

_LISTS = ("current_assertions", "conflicts", "history")

Action = Annotated[
    Literal["assert", "retract", "corroborate", "query-current", "query-as-of", "query-history"],
    Field("What to do. A later assert by the same source corrects its earlier value."),
]
Assertions = Annotated[
    list[dict[str, Any]],
    Field(
        "Each has entity, attribute, value and source, and may have valid_from and valid_until. "
        "A query selects by entity and attribute; an empty list selects all."
    ),
]


# Reading needs only the permission to read, so the permission to speak is checked inside.
@family.operation(Result("temporal", lambda page, _: page, dict), writes=True)
def temporal(
    caller: Caller,
    operation: Action,
    assertions: Assertions,
    as_of: Annotated[
        str | None, Field("What was known at this ISO time, or transaction such as tx-42.")
    ] = None,
    at: At = None,
    channel: Annotated[str | None, Field("Speak in this channel, and read only it.")] = None,
    policy: Annotated[
        dict[str, Any] | None, Field("Changes to the default policy, such as many_valued.")
    ] = None,
    trends: Annotated[bool, Field("Add each weight's history, and flag fast changes.")] = False,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> Json:
    """Assert, corroborate, retract or query sourced, dated facts.

    `output` is the protocol's output, with each of its lists cut to one page.
    """
    from koinii.temporal.protocol import execute
    from koinii.temporal.request import read_request

    request = read_request({"operation": operation, "assertions": assertions, "as_of": as_of})
    check_limit(limit)
    position(cursor)
    if request.writes:
        caller.permit(SPEAK, "temporal")
        if cursor is not None:
            raise KoiniiError("bad-cursor", f"{operation} takes no cursor; query for more pages.")
    agent = None if caller.agent is None else caller.agent.name
    if agent is not None:
        channel = caller.channel(channel).name
    output = execute(caller.kb, request, policy, at, channel=channel, agent=agent, trends=trends)
    pages = {name: by_position(output[name], limit, cursor) for name in _LISTS}
    return {
        "output": output | {name: list(page) for name, page in pages.items()},
        "truncated": any(page.truncated for page in pages.values()),
        "cursor": str(max(int(page.cursor) for page in pages.values())),
    }

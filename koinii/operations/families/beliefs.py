"""Reading what is believed, and why."""

from typing import Annotated, Unpack

from contexts.patterns import Bindings
from contexts.sentex import Sentex
from koinii.conversation.pages import Page
from koinii.operations.caller import Caller
from koinii.operations.fields import (
    DEFAULT_LIMIT,
    AgentName,
    AsOf,
    Cursor,
    Exact,
    Field,
    Handle,
    Limit,
    Pattern,
    Scope,
    Target,
    Times,
)
from koinii.operations.operation import Family
from koinii.operations.paging import by_handle, by_position
from koinii.operations.results.proofs import PROOF, Step, steps_of
from koinii.operations.results.result import single
from koinii.operations.results.sentexes import BINDINGS, SENTEX, SENTEXES

family = Family("Reading beliefs", plain_reads=True)


@family.operation(SENTEXES, "pattern")
def match(
    caller: Caller,
    pattern: Pattern,
    context: Scope = None,
    exact: Exact = False,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
    **when: Unpack[Times],
) -> Page[Sentex]:
    """List the beliefs that fit a pattern."""
    found = caller.kb.match(pattern, caller.scope(context), exact=exact, **when)
    return by_handle(found, limit, cursor)


@family.operation(BINDINGS, "pattern")
def ask(
    caller: Caller,
    pattern: Pattern,
    context: Scope = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
    **when: Unpack[Times],
) -> Page[Bindings]:
    """List the values for which a pattern holds.

    Unlike match, it takes (and …) and follows genl.
    """
    return by_position(caller.kb.ask(pattern, caller.scope(context), **when), limit, cursor)


@family.operation(PROOF, "handle")
def why(
    caller: Caller,
    handle: Handle,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
    **when: Unpack[Times],
) -> Page[Step]:
    """Show why something is believed, or what defeats it."""
    caller.check_sees([handle])
    return by_position(steps_of(caller.kb.why(handle, **when), caller.sight()), limit, cursor)


@family.operation(SENTEXES, "agent")
def held_by(
    caller: Caller,
    agent: AgentName = None,
    context: Scope = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
    **when: Unpack[Times],
) -> Page[Sentex]:
    """List what an agent has claimed, answered or endorsed.

    What follows from those in its own contexts is listed too.
    """
    holder = caller.name(None) if agent is None else agent
    return by_handle(caller.kb.held_by(holder, caller.scope(context), **when), limit, cursor)


@family.operation(SENTEX, "handle")
def sentex(caller: Caller, handle: Handle, as_of: AsOf = None) -> Sentex | None:
    """Show one stored sentence, believed or not."""
    return caller.sentex(handle, as_of)


@family.operation(single("strength"), "target")
def strength_of(caller: Caller, target: Target, as_of: AsOf = None) -> str | None:
    """Say if a move is believed by default or monotonically."""
    found = caller.sentex(target, as_of)
    return found.strength if found else None


@family.operation(single("sees"), "context other")
def sees(
    caller: Caller,
    context: Annotated[str, Field("The context that looks.")],
    other: Annotated[str, Field("The context that it may see.")],
    as_of: AsOf = None,
) -> bool:
    """Say whether one context sees another."""
    caller.scope(context)
    return caller.kb.sees(context, other, as_of=as_of)

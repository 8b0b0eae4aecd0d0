"""Reading what was said."""

from itertools import islice
from typing import Annotated, Any, Unpack

from contexts.feed import Change
from contexts.sentex import Sentex
from koinii import speech_acts
from koinii.conversation.inbox import Inbox
from koinii.conversation.moves import Move
from koinii.conversation.pages import Page, check_limit
from koinii.operations.caller import Caller
from koinii.operations.fields import (
    DEFAULT_LIMIT,
    AgentName,
    AsOf,
    ChannelName,
    Cursor,
    Exact,
    Field,
    Handle,
    Limit,
    Scope,
    Since,
    Target,
    Times,
    commit_or_time,
)
from koinii.operations.operation import Family
from koinii.operations.paging import by_handle, by_position, items_needed, position
from koinii.operations.results.conversations import INBOX, MOVE_ROWS, THREAD
from koinii.operations.results.result import single
from koinii.operations.results.sentexes import CHANGES, SENTEXES

family = Family("Reading the conversation", plain_reads=True)

FeedPlace = Annotated[
    int | str, Field("Only what came after this commit, cursor or time.", convert=commit_or_time)
]


@family.operation(MOVE_ROWS, resumable=True)
def moves(
    caller: Caller,
    context: Scope = None,
    agent: Annotated[str | None, Field("Only this agent's moves.")] = None,
    since: Since = 0,
    as_of: AsOf = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> Page[dict[str, Any]]:
    """List every move, removed ones included, oldest first."""
    check_limit(limit)
    after, scope = position(cursor), caller.scope(context)
    rows = caller.kb.iter_moves(scope, agent=agent, since=since, as_of=as_of, after=after)
    page = Page(islice(rows, limit))
    page.cursor = page[-1]["handle"] if page else after
    page.truncated = next(rows, None) is not None
    return page


@family.operation(THREAD, "handle")
def thread(
    caller: Caller,
    handle: Handle,
    context: Scope = None,
    as_of: AsOf = None,
    removed: Annotated[bool, Field("Include the moves that have gone.")] = False,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> Page[Move]:
    """Show a move with its replies, and theirs."""
    scope, needed = caller.scope(context), items_needed(limit, cursor)
    found = caller.kb.thread(handle, scope, as_of=as_of, removed=removed, limit=needed)
    return by_position(found, limit, cursor)


@family.operation(INBOX, "agent")
def inbox(
    caller: Caller,
    agent: AgentName = None,
    channel: ChannelName = None,
    since: FeedPlace = 0,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> Inbox:
    """List open questions, and replies to an agent's moves.

    Pass the result's cursor to the next call to get only what is new.
    """
    return caller.member(agent, channel).inbox(cursor or since, limit=limit)


@family.operation(SENTEXES, "words")
def search(
    caller: Caller,
    words: Annotated[
        str, Field("The words, all of which must be there, whatever their case or accents.")
    ],
    context: Scope = None,
    limit: Limit = 20,
    cursor: Cursor = None,
    **when: Unpack[Times],
) -> Page[Sentex]:
    """Find the moves that have some words, newest first."""
    before = None if cursor is None else position(cursor)
    return caller.kb.search(words, caller.scope(context), limit=limit, before=before, **when)


@family.operation(SENTEXES, "target")
def answers_to(
    caller: Caller,
    target: Target,
    context: Scope = None,
    exact: Exact = False,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
    **when: Unpack[Times],
) -> Page[Sentex]:
    """List the answers to a question."""
    found = speech_acts.answers_to(caller.kb, target, caller.scope(context), exact=exact, **when)
    return by_handle(found, limit, cursor)


@family.operation(SENTEXES, "target")
def endorsements_of(
    caller: Caller,
    target: Target,
    context: Scope = None,
    exact: Exact = False,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
    **when: Unpack[Times],
) -> Page[Sentex]:
    """List the endorsements of a move."""
    scope = caller.scope(context)
    found = speech_acts.endorsements_of(caller.kb, target, scope, exact=exact, **when)
    return by_handle(found, limit, cursor)


@family.operation(single("creator"), "target")
def responder_of(caller: Caller, target: Target) -> str | None:
    """Say who made a move, if it still stands."""
    sentex = caller.sentex(target)
    return sentex.creator if sentex else None


@family.operation(CHANGES, "handle")
def history(
    caller: Caller, handle: Handle, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None
) -> Page[Change]:
    """List every change to a claim, through its corrections."""
    caller.check_sees([handle])
    sight = caller.sight()
    found = [c for c in caller.kb.history(handle) if sight is None or c.sentex.context in sight]
    return by_position(found, limit, cursor)


@family.operation(CHANGES, resumable=True)
def changes(
    caller: Caller,
    since: FeedPlace = 0,
    context: Scope = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> Page[Change]:
    """List what was added, changed and removed, in order."""
    return caller.kb.changes(cursor or since, caller.scope(context), limit=limit)


@family.operation(single("head"))
def head(caller: Caller) -> int:
    """Give the number of the latest commit."""
    return caller.kb.head

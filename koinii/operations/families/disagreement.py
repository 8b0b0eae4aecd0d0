"""Reading where agents disagree."""

from typing import TYPE_CHECKING, Annotated, Unpack

from contexts.clashes import Clash
from koinii.adjudication.candidates import ConflictCandidate
from koinii.adjudication.disputes import Dispute
from koinii.adjudication.positions import ContestedConclusion
from koinii.conversation.pages import Page
from koinii.operations.caller import ADMINISTER, Caller
from koinii.operations.fields import (
    DEFAULT_LIMIT,
    ChannelName,
    Cursor,
    Field,
    Limit,
    Scope,
    Sentence,
    Times,
)
from koinii.operations.operation import Family
from koinii.operations.paging import by_position, position
from koinii.operations.results.disputes import CANDIDATES, CLASHES, CONTESTED, DISPUTES, STANDINGS
from koinii.operations.results.result import single

if TYPE_CHECKING:
    from koinii.adjudication.standing import Standing

family = Family("Disagreement", plain_reads=True)


@family.operation(DISPUTES)
def disputes(
    caller: Caller,
    context: Scope = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
    **when: Unpack[Times],
) -> Page[Dispute]:
    """List each disputed sentence, with who is on each side."""
    return caller.kb.disputes(caller.scope(context), limit=limit, after=position(cursor), **when)


@family.operation(STANDINGS, "channel")
def standing(
    caller: Caller,
    channel: ChannelName = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
    **when: Unpack[Times],
) -> "Page[Standing]":
    """Label each claim accepted, rejected or undecided."""
    return by_position(list(caller.channel(channel).standing(**when).values()), limit, cursor)


@family.operation(single("verdict"), "sentence")
def argue(caller: Caller, sentence: Sentence, context: Scope = None, **when: Unpack[Times]) -> str:
    """Weigh a sentence against its negation.

    The verdict is true, false, unknown or contradiction.
    """
    return caller.kb.argue(sentence, caller.scope(context), **when)


@family.operation(single("disputed"), "sentence?")
def disputed(
    caller: Caller,
    sentence: Annotated[str | None, Field("The sentence; by default, any.", "sentence")] = None,
    context: Scope = None,
    **when: Unpack[Times],
) -> bool:
    """Say whether a sentence, or anything, is disputed."""
    return caller.kb.disputed(sentence, caller.scope(context), **when)


@family.operation(CLASHES)
def contradictions(
    caller: Caller,
    context: Scope = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
    **when: Unpack[Times],
) -> Page[Clash]:
    """List each pair of default beliefs that clash."""
    return by_position(caller.kb.contradictions(caller.scope(context), **when), limit, cursor)


@family.operation(CLASHES)
def conflicts(
    caller: Caller,
    context: Scope = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
    **when: Unpack[Times],
) -> Page[Clash]:
    """List each pair of monotonic beliefs that clash."""
    return by_position(caller.kb.conflicts(caller.scope(context), **when), limit, cursor)


@family.operation(CLASHES, "context")
def disputes_in(
    caller: Caller,
    context: Scope = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
    **when: Unpack[Times],
) -> Page[Clash]:
    """List each clashing pair that a context sees."""
    kb, scope = caller.kb, caller.scope(context)
    with kb.engine.reading:
        found = kb.contradictions(scope, **when) + kb.conflicts(scope, **when)
    return by_position(found, limit, cursor)


@family.operation(CANDIDATES, "channel")
def conflict_candidates(
    caller: Caller,
    channel: ChannelName = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
    **when: Unpack[Times],
) -> Page[ConflictCandidate]:
    """List the functional slots that have rival values."""
    return by_position(caller.channel(channel).conflict_candidates(**when), limit, cursor)


@family.operation(CONTESTED, "channel")
def contested_conclusions(
    caller: Caller, channel: ChannelName = None, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None
) -> Page[ContestedConclusion]:
    """List the conclusions that rest on a disputed premise."""
    return by_position(caller.channel(channel).contested_conclusions(), limit, cursor)


@family.operation(DISPUTES, "channels", permission=ADMINISTER, writes=False)
def convene(
    caller: Caller,
    channels: Annotated[list[str], Field("Two or more channels.")],
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> Page[Dispute]:
    """List the disputes that would arise if channels met."""
    return by_position(caller.kb.convene(*channels), limit, cursor)

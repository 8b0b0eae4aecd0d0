"""The speech acts. Each is one commit."""

from typing import Annotated, Literal, Unpack

from contexts.checks import require
from contexts.engine import Retraction
from contexts.errors import KoiniiError
from contexts.reader import read
from contexts.terms import Term
from koinii.conversation.rebuttals import rebuttal_of
from koinii.operations.caller import ADMINISTER, SPEAK, Caller
from koinii.operations.fields import (
    AgentName,
    Details,
    Field,
    IsTerm,
    MoveChannel,
    Sentence,
    Target,
)
from koinii.operations.operation import Family
from koinii.operations.results.conversations import DISPUTE_MOVE
from koinii.operations.results.result import HANDLE
from koinii.operations.results.sentexes import RETRACTION
from koinii.speaker import cite

family = Family("Moves", SPEAK)

Destination = Annotated[str | None, Field("Write this context rather than the agent's own.")]


def _content(text: str | None, term: bool) -> Term:
    return read(text) if term and text is not None else text


@family.operation(HANDLE, "agent sentence")
def claim(
    caller: Caller,
    sentence: Sentence,
    agent: AgentName = None,
    channel: MoveChannel = None,
    context: Destination = None,
    **details: Unpack[Details],
) -> int:
    """Claim a sentence, or state a rule."""
    return caller.speaker(agent, channel, context).claim(sentence, **details)


@family.operation(HANDLE, "agent text")
def say(
    caller: Caller,
    text: Annotated[str, Field("What the agent claims, in plain language.")],
    agent: AgentName = None,
    channel: MoveChannel = None,
    context: Destination = None,
    **details: Unpack[Details],
) -> int:
    """Claim something in plain language."""
    return caller.speaker(agent, channel, context).say(text, **details)


@family.operation(HANDLE, "agent question")
def query(
    caller: Caller,
    question: Annotated[str, Field("The question, as text.", "content")],
    agent: AgentName = None,
    channel: MoveChannel = None,
    context: Destination = None,
    term: IsTerm = False,
    **details: Unpack[Details],
) -> int:
    """Ask a question, which others answer by its handle."""
    return caller.speaker(agent, channel, context).query(_content(question, term), **details)


@family.operation(HANDLE, "agent target content")
def answer(
    caller: Caller,
    target: Target,
    content: Annotated[str, Field("The answer, as text.", "content")],
    agent: AgentName = None,
    channel: MoveChannel = None,
    term: IsTerm = False,
    **details: Unpack[Details],
) -> int:
    """Answer a question."""
    return caller.speaker(agent, channel).answer(target, _content(content, term), **details)


@family.operation(HANDLE, "agent target")
def endorse(
    caller: Caller,
    target: Target,
    agent: AgentName = None,
    channel: MoveChannel = None,
    **details: Unpack[Details],
) -> int:
    """Stand behind a move."""
    return caller.speaker(agent, channel).endorse(target, **details)


@family.operation(HANDLE, "agent target ground?")
def justify(
    caller: Caller,
    target: Target,
    agent: AgentName = None,
    channel: MoveChannel = None,
    ground: Annotated[str | None, Field("The reason, as text.", "content")] = None,
    cites: Annotated[
        list[int] | None,
        Field("In place of a ground, the handles of the moves that it rests on.", "handles"),
    ] = None,
    term: IsTerm = False,
    **details: Unpack[Details],
) -> int:
    """Give a reason for a move.

    A justification goes when its target, or any move that it cites, is retracted.
    """
    if (ground is None) == (not cites):
        raise KoiniiError("bad-input", "justify takes either a ground or the moves that it cites.")
    reason = cite(*cites) if cites else _content(ground, term)
    return caller.speaker(agent, channel).justify(target, reason, **details)


@family.operation(DISPUTE_MOVE, "agent target")
def dispute(
    caller: Caller,
    target: Target,
    agent: AgentName = None,
    channel: MoveChannel = None,
    reason: Annotated[str | None, Field("Why, as text.", "content")] = None,
    term: IsTerm = False,
    **details: Unpack[Details],
) -> tuple[int, int | None]:
    """Challenge a move, and claim its opposite.

    That opposite claim is the rebuttal, and a reason is stored as its justification.
    """
    speaker, engine = caller.speaker(agent, channel), caller.kb.engine
    with caller.kb.transaction():
        handle = speaker.dispute(target, _content(reason, term), **details)
        rebuttal = rebuttal_of(engine.rows, require(engine.present, handle, removed=True))
    return handle, rebuttal.handle if rebuttal else None


@family.operation(HANDLE, "agent target")
def not_understood(
    caller: Caller,
    target: Target,
    agent: AgentName = None,
    channel: MoveChannel = None,
    **details: Unpack[Details],
) -> int:
    """Say that a move made no sense."""
    return caller.speaker(agent, channel).not_understood(target, **details)


@family.operation(HANDLE, "agent target")
def refuse(
    caller: Caller,
    target: Target,
    agent: AgentName = None,
    channel: MoveChannel = None,
    **details: Unpack[Details],
) -> int:
    """Decline to act on a move."""
    return caller.speaker(agent, channel).refuse(target, **details)


@family.operation(HANDLE, "agent target stance")
def vote(
    caller: Caller,
    target: Target,
    stance: Annotated[Literal["for", "against"], Field("For or against the claim.")],
    agent: AgentName = None,
    channel: MoveChannel = None,
    **details: Unpack[Details],
) -> int:
    """Vote for or against a claim.

    Voting both ways spoils the ballot.
    """
    return caller.speaker(agent, channel).vote(target, stance, **details)


@family.operation(HANDLE, "agent target sentence")
def revise(
    caller: Caller,
    target: Target,
    sentence: Sentence,
    agent: AgentName = None,
    channel: MoveChannel = None,
    **details: Unpack[Details],
) -> int:
    """Correct one's own claim.

    The old claim goes, with its replies, and stays in history. The new one keeps the old period
    unless valid_from or valid_until is given.
    """
    return caller.speaker(agent, channel).revise(target, sentence, **details)


@family.operation(HANDLE, "agent target")
def disregard(
    caller: Caller,
    target: Target,
    agent: AgentName = None,
    channel: MoveChannel = None,
    **details: Unpack[Details],
) -> int:
    """Hide one's own statement, keeping its replies.

    Retracting the result shows it again.
    """
    return caller.speaker(agent, channel).disregard(target, **details)


@family.operation(RETRACTION, "target")
def retract(
    caller: Caller,
    target: Target,
    agent: AgentName = None,
    channel: MoveChannel = None,
    by: Annotated[str | None, Field("For the owner: who to record as having retracted it.")] = None,
) -> Retraction:
    """Withdraw a move, and list all that went with it.

    An agent retracts only its own moves. With no agent, the owner retracts any.
    """
    if agent is None and channel is None and (caller.agent is None or by is not None):
        caller.permit(ADMINISTER, "Retracting for another")
        return caller.kb.retract(target, by=by)
    if by is not None:
        raise KoiniiError("bad-input", "Give agent or by, not both.")
    return caller.speaker(agent, channel).retract(target)


@family.operation(RETRACTION, "agent target")
def withdraw_dispute(
    caller: Caller, target: Target, agent: AgentName = None, channel: MoveChannel = None
) -> Retraction:
    """Take back a dispute and its rebuttal.

    The target is the dispute, or the move that it disputes.
    """
    return caller.speaker(agent, channel).withdraw_dispute(target)

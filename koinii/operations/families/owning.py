"""What only the owner may write."""

from typing import Annotated, Literal, Unpack

from contexts.engine import Retraction
from koinii import speech_acts
from koinii.operations.caller import ADMINISTER, Caller
from koinii.operations.fields import Details, Field, Sentence, Since
from koinii.operations.operation import Family
from koinii.operations.results.result import HANDLE, single
from koinii.operations.results.sentexes import RETRACTION

family = Family("The owner's writes", ADMINISTER)


@family.operation(HANDLE, "sentence context")
def assert_(
    caller: Caller,
    sentence: Sentence,
    context: Annotated[str, Field("The context to write, such as CxDeploy.")],
    creator: Annotated[str | None, Field("Who to record as having said it.")] = None,
    strength: Annotated[
        Literal["default", "monotonic"], Field("A monotonic sentence defeats a default one.")
    ] = "default",
    **details: Unpack[Details],
) -> int:
    """Store a fact, rule or declaration in any context."""
    return caller.kb.assert_(sentence, context, creator, strength, **details)


@family.operation(RETRACTION)
def retract_moves(
    caller: Caller,
    agent: Annotated[str | None, Field("Only this agent's moves.")] = None,
    since: Since = 0,
    context: Annotated[str | None, Field("Only the moves that this context sees.")] = None,
) -> Retraction:
    """Withdraw all moves of an agent, a period or a channel."""
    return caller.kb.retract_moves(agent=agent, since=since, context=context)


@family.operation(single("head"))
def load_speech_acts(caller: Caller) -> int:
    """Restore the built-in vocabulary.

    Every knowledge base starts with it, so this changes nothing unless some was retracted.
    """
    return speech_acts.load_speech_acts(caller.kb).head

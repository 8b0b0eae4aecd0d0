"""The speech acts as plain functions, with the owner's rights.

Each move is written in the agent's own context, with the agent as creator, and returns its
handle. Each also takes `confidence`, `valid_from`, `valid_until` and `key`.
"""

from typing import TYPE_CHECKING, Any, TypeAlias, Unpack, cast

from contexts.checks import check_handle
from contexts.commits import AsOf
from contexts.engine import Retraction
from contexts.instants import When
from contexts.names import context_name, writable_context
from contexts.sentences import SentenceLike
from contexts.sentex import Sentex
from contexts.terms import LARGEST_HANDLE, Symbol
from koinii import vocabulary
from koinii.details import Details
from koinii.speaker import Speaker

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

Name: TypeAlias = str | Symbol


def is_remote(kb: object) -> bool:
    """Whether it is on a server, where these calls do what its token allows."""
    return hasattr(kb, "whoami")


def _speaker(kb: Any, agent: Name, context: str | None = None) -> Speaker:
    speaker: Speaker = kb.speaker(agent, context) if is_remote(kb) else Speaker(kb, agent, context)
    return speaker


def _sent(kb: Any, operation: str, **fields: Any) -> Any:
    return kb.call(operation, **fields)


def _anywhere_if_variable(context: Name | None) -> Name | None:
    return None if context is None or str(context).startswith("?") else context


def load_speech_acts(kb: "KnowledgeBase") -> "KnowledgeBase":
    """Load CxCore and CxSpeechActs. `koinii.open` has done so; doing it again changes nothing."""
    if not is_remote(kb):
        vocabulary.load_vocabulary(kb.engine)
    return kb


def speaker_context(kb: "KnowledgeBase", channel: Name, agent: Name) -> str:
    """Put the agent's one context under `channel`, and return that context's name.

    Every channel that it is put under sees all of it. `Channel.join` keeps channels apart.
    """
    if is_remote(kb):
        return cast(str, cast(Any, kb).shared_context(channel, agent))
    with kb.engine.writing:
        return kb.directory.join(context_name(channel), agent, share=True)[1]


def assert_claim(
    kb: "KnowledgeBase",
    agent: Name,
    claim: SentenceLike,
    context: Name | None = None,
    **details: Unpack[Details],
) -> int:
    """Store the sentence itself. Its creator records who claimed it."""
    where = None if context is None else writable_context(context)
    return _speaker(kb, agent, where).claim(claim, **details)


def pose_query(
    kb: "KnowledgeBase",
    agent: Name,
    question: Any,
    context: Name | None = None,
    **details: Unpack[Details],
) -> int:
    """Store `(queries agent question)`."""
    where = None if context is None else writable_context(context)
    return _speaker(kb, agent, where).query(question, **details)


def answer(
    kb: "KnowledgeBase", agent: Name, content: Any, target: int, **details: Unpack[Details]
) -> int:
    """Store `(answers agent content T)`. The target must be a question."""
    return _speaker(kb, agent).answer(target, content, **details)


def endorse(kb: "KnowledgeBase", agent: Name, target: int, **details: Unpack[Details]) -> int:
    """Store `(endorses agent T)`."""
    return _speaker(kb, agent).endorse(target, **details)


def justify(
    kb: "KnowledgeBase", agent: Name, ground: Any, target: int, **details: Unpack[Details]
) -> int:
    """Store `(justifies agent ground T)`."""
    return _speaker(kb, agent).justify(target, ground, **details)


def dispute(
    kb: "KnowledgeBase", agent: Name, target: int, reason: Any = None, **details: Unpack[Details]
) -> int:
    """Store the target's negation and `(disputes agent T)` in one commit; return the second."""
    return _speaker(kb, agent).dispute(target, reason, **details)


def not_understood(
    kb: "KnowledgeBase", agent: Name, target: int, **details: Unpack[Details]
) -> int:
    """Store `(notUnderstood agent T)`. The target may have been retracted."""
    return _speaker(kb, agent).not_understood(target, **details)


def refuse(kb: "KnowledgeBase", agent: Name, target: int, **details: Unpack[Details]) -> int:
    """Store `(refuse agent T)`. The target may have been retracted."""
    return _speaker(kb, agent).refuse(target, **details)


def retract_move(kb: "KnowledgeBase", handle: int) -> Retraction:
    """Retract any move, with its answers, endorsements, disputes and justifications."""
    return kb.retract(handle)


def responder_of(kb: "KnowledgeBase", handle: int) -> str | None:
    """Who made the move; None once it is gone."""
    if is_remote(kb):
        return cast(str | None, _sent(kb, "responder_of", target=check_handle(handle)))
    sentex = kb.sentex(handle)
    return None if sentex is None else sentex.creator


def answers_to(
    kb: "KnowledgeBase",
    target: int,
    context: Name | None = None,
    *,
    exact: bool = False,
    as_of: AsOf | None = None,
    at: When | None = None,
) -> list[Sentex]:
    """The believed answers to a question: anywhere, or among what `context` sees."""
    context = _anywhere_if_variable(context)
    if is_remote(kb):
        fields = {"context": context, "exact": exact, "as_of": as_of, "at": at}
        return cast(list[Sentex], _sent(kb, "answers_to", target=check_handle(target), **fields))
    return replies_to(kb, vocabulary.ANSWERS, target, context, exact, as_of, at)


def endorsements_of(
    kb: "KnowledgeBase",
    target: int,
    context: Name | None = None,
    *,
    exact: bool = False,
    as_of: AsOf | None = None,
    at: When | None = None,
) -> list[Sentex]:
    """The believed endorsements of a claim: anywhere, or among what `context` sees."""
    context = _anywhere_if_variable(context)
    if is_remote(kb):
        fields = {"context": context, "exact": exact, "as_of": as_of, "at": at}
        return cast(
            list[Sentex], _sent(kb, "endorsements_of", target=check_handle(target), **fields)
        )
    return replies_to(kb, vocabulary.ENDORSES, target, context, exact, as_of, at)


def replies_to(
    kb: "KnowledgeBase",
    act: str,
    target: int,
    context: Name | None = None,
    exact: bool = False,
    as_of: AsOf | None = None,
    at: When | None = None,
) -> list[Sentex]:
    """The believed replies whose predicate is `act`."""
    engine = kb.engine
    if type(target) is not int:
        target = check_handle(target)
    if not 0 < target <= LARGEST_HANDLE:
        return []
    if context is None and as_of is None and at is None and engine.principal is None:
        return engine.recent.believed((act, target), engine.rows.replies, act, target)
    with engine.reading:
        view = engine.view(as_of, at)
        where = None if context is None else context_name(context)
        return view.believed(view.rows.replies(act, target), where, exact=exact)

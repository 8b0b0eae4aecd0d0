"""The registry of agents: a display name and a trust for each, which only the owner writes."""

from typing import TYPE_CHECKING, NamedTuple

from contexts.errors import KoiniiError
from contexts.identity import Identity
from contexts.names import REGISTRY
from contexts.sentences import Literal
from contexts.sentex import Sentex
from contexts.terms import List, Symbol, Term
from contexts.view import View
from koinii.details import fraction
from koinii.vocabulary import REGISTERED

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase


class AgentRecord(NamedTuple):
    name: str
    display_name: str
    trust: float | None
    """From 0 to 1; None until the owner gives one."""
    context: str


def _entries(view: View, agent: Term) -> list[Sentex]:
    pattern = List((Symbol(REGISTERED), agent, Symbol("?name"), Symbol("?trust")))
    return view.rows.matching(pattern, False, {REGISTRY})


def record_of(view: View, agent: Identity) -> AgentRecord:
    return _record(agent, next(iter(_entries(view, agent.term)), None))


def _record(agent: Identity, entry: Sentex | None) -> AgentRecord:
    if entry is None:
        return AgentRecord(agent.name, agent.name, None, agent.home)
    return AgentRecord(agent.name, entry.sentence[2], entry.sentence[3], agent.home)


def register(
    kb: "KnowledgeBase", name: str | Symbol, display_name: str | None, trust: float | None
) -> AgentRecord:
    if display_name is not None and not isinstance(display_name, str):
        raise KoiniiError("bad-input", "A display name is text.")
    trust = fraction("trust", trust)
    engine = kb.engine
    with engine.writing:
        agent = kb.directory.enrol(name)
        old = record_of(engine.present, agent)
        entry = List(
            (
                Symbol(REGISTERED),
                agent.term,
                old.display_name if display_name is None else display_name,
                old.trust if trust is None else trust,
            )
        )
        stale = [s for s in _entries(engine.present, agent.term) if s.text != entry.text]
        engine.retract_all(stale, removal="superseded")
        engine.assert_(Literal(entry), REGISTRY)
        return record_of(engine.present, agent)


def agents(kb: "KnowledgeBase") -> list[AgentRecord]:
    with kb.engine.reading:
        engine, known = kb.engine, kb.directory.agents()
        entries = {s.sentence[1]: s for s in reversed(_entries(engine.present, Symbol("?agent")))}
        records = {agent.key: _record(agent, entries.get(agent.term)) for agent in known}
        if engine.principal is None:
            return list(records.values())
        # A principal learns of the agents whose words it can read, and only of those contexts.
        owned = engine.store.rows("SELECT agent, context FROM owners WHERE agent IS NOT NULL")
        readable = {key: own for key, own in sorted(owned, reverse=True) if engine.can_read(own)}
        return [
            record._replace(context=readable[key])
            for key, record in records.items()
            if key in readable
        ]

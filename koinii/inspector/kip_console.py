"""KIP for the console, which must not attach KIP to a knowledge base that has never used it."""

from contexts.errors import KoiniiError
from koinii.inspector.reads.lens import Json
from koinii.knowledge_base import KnowledgeBase
from koinii.opening import open as open_knowledge_base
from koinii.operations import OPERATIONS, Caller

MOST_COPIED = 10_000
"""Sentexes. Attaching mirrors every move, so a larger copy would keep the server waiting."""


def run_kip(caller: Caller, fields: Json) -> Json:
    engine = caller.kb.engine
    with engine.reading:
        attached, size = engine.extension_version("kip"), engine.journal.last_handle
    if not attached:
        if size > MOST_COPIED:
            raise KoiniiError(
                "kip-not-attached",
                "This knowledge base has never used KIP, and attaching it is a write. "
                'Its owner can attach it with: koinii kip "DESCRIBE PRIMER"',
            )
        caller = _on_a_copy(caller)
    return OPERATIONS["kip_readonly"].run(caller, fields)


def _on_a_copy(caller: Caller) -> Caller:
    from kip_bridge import Nexus
    from koinii.formats.copying import copy

    engine = caller.kb.engine
    with engine.reading:
        state = (engine.journal.head, engine.journal.cache_state)
        copied_at, scratch = engine.journal.cache.get(_on_a_copy, (None, None))
    if copied_at != state:
        scratch = open_knowledge_base()
        copy(KnowledgeBase(engine.owner, caller.kb.directory), scratch)
        Nexus(scratch)
        engine.journal.cache[_on_a_copy] = (state, scratch)
    view = scratch if engine.principal is None else scratch.acting_as(engine.principal)
    if caller.agent is None:
        return Caller.owner(view, caller.permissions)
    agent = view.channel(caller.agent.channel.name).agent(caller.agent.name)
    return Caller(view, agent, caller.permissions)

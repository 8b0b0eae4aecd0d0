"""Sources are agents. This says which agent each one is, and where it writes."""

import re
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from contexts.access.permissions import ASSERT
from contexts.errors import KoiniiError, excerpt
from contexts.identity import Identity, agent_key, agent_name
from contexts.names import REGISTRY
from contexts.rows import Rows
from contexts.sentences import Literal, digest
from contexts.store import Store
from contexts.terms import List, Symbol, normal_text
from koinii.temporal.spelling import text_of, text_term

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

DEFAULT_CHANNEL = "CxCommons"
"""Where sources speak when no channel is given."""

_SPELLING = Symbol("sourceSpelling")
_STAND_IN = re.compile(r" #[0-9a-f]{32}\Z")


def name_for(kb: "KnowledgeBase", source: str) -> str:
    """The name of the source's agent: its own, if that would come back exactly as given.

    Agents' names are normalised and bounded, and `Atlas` is `AgentAtlas`. A source that this
    would alter, or merge with another, gets a stand-in name.
    """
    if not source.strip():
        raise KoiniiError("bad-input", "The source is blank; say who makes the assertion.")
    readable = normal_text(source)
    try:
        known = kb.directory.find(source)
        if source == (known.name if known else agent_name(source)) and not _STAND_IN.search(source):
            return source
    except KoiniiError as error:
        if error.code != "naming":
            raise
    return agent_name(f"{excerpt(readable).replace(chr(0), ' ')} {digest(source)}")


def source_of(store: Store, name: str) -> str:
    """The source that an agent is."""
    if _STAND_IN.search(name):
        # Unguarded: it is only the full form of a name that the reader has already been shown.
        pattern = List((_SPELLING, name, Symbol("?source")))
        for entry in Rows(store).matching(pattern, False, {REGISTRY}):
            return text_of(entry.sentence[2]) or name
    return name


class Seats:
    """The agents through which one request's sources write, each joined when first needed."""

    def __init__(self, kb: "KnowledgeBase", channel: str | None, agent: str | None = None) -> None:
        self._kb = kb
        self._channel = channel or DEFAULT_CHANNEL
        self._agent = agent
        self._taken: dict[str, tuple[Identity, str]] = {}

    def writing(self) -> AbstractContextManager[None]:
        """The transaction, for a caller who may make moves in the channel."""
        return self._kb.engine.permitted(ASSERT, self._channel)

    def check(self, source: str) -> None:
        """Refuse a source that the caller may not speak as."""
        name = name_for(self._kb, source)
        if self._kb.engine.principal is not None:
            with self._kb.engine.permitted(ASSERT, self._channel, agent_key(name)):
                pass
        if self._agent is None:
            return
        member = self._kb.channel(self._channel).agent(self._agent)
        if member is None:
            raise KoiniiError(
                "not-a-member", f"{self._agent} is not in {self._channel}; join it first."
            )
        if name != member.name:
            own = source_of(self._kb.engine.store, member.name)
            raise KoiniiError(
                "not-own-source",
                f"{member.name} cannot speak as {excerpt(source)!r}; give {own!r} as the source.",
            )

    def of(self, source: str) -> tuple[Identity, str]:
        """The source's agent, and the context in which it writes."""
        seat = self._taken.get(source)
        if seat is None:
            self.check(source)
            name = name_for(self._kb, source)
            seat = self._taken[source] = self._kb.directory.join(self._channel, name, share=False)
            if name != source:
                spelling = List((_SPELLING, name, text_term(source)))
                self._kb.engine.assert_(Literal(spelling), REGISTRY)
        return seat

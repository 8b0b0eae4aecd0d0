"""Agents: one identity for each name, and contexts that no two of them share."""

import re
from collections.abc import Callable
from hashlib import blake2b
from itertools import count
from typing import NamedTuple

from contexts.engine import Engine
from contexts.errors import KoiniiError, excerpt
from contexts.limits import MAX_NAME_LENGTH
from contexts.names import (
    MAJORITY,
    RECORDS_PREFIX,
    SPEECH_ACTS,
    UNIVERSE,
    cure_for,
    is_built_in,
    is_context_name,
)
from contexts.rows import IN_CONTEXT
from contexts.sentences import Literal
from contexts.sentex import MONOTONIC, Sentex
from contexts.terms import List, Symbol, is_symbol_name, normal_text

SEATING = "seating"
"""The key in the journal's cache of what a layer works out from the seats."""
_word_runs = re.compile(r"[^\W_]+").findall


class Identity(NamedTuple):
    key: str
    name: str
    """As first spelled."""
    home: str
    """The context that is its own outside any one channel."""
    term: Symbol | str
    """How sentences name it: a symbol if its name is one, otherwise a string."""


def agent_name(name: str | Symbol) -> str:
    text = normal_text(str(name)) if isinstance(name, str | Symbol) else ""
    if not text.strip() or len(text) > MAX_NAME_LENGTH or "\0" in text:
        cure = cure_for(name) or f"give text of 1 to {MAX_NAME_LENGTH} characters"
        raise KoiniiError("naming", f"{excerpt(repr(name))} is not a name; {cure}.")
    return text


def agent_key(name: str) -> str:
    """`Atlas` and `AgentAtlas` are one agent; `Agentic` and `ic` are two."""
    rest = name.removeprefix("Agent")
    return rest if rest[:1].isalpha() and not rest[0].islower() else name


def same_agent(one: str | None, other: str | None) -> bool:
    return one is not None and other is not None and agent_key(one) == agent_key(other)


def _identity(key: str, name: str, home: str) -> Identity:
    spellable = is_symbol_name(name) and name[0] != "?"
    return Identity(key, name, home, Symbol(name) if spellable else name)


# No name has the empty key, so an agent called Majority cannot touch the majority's rulings.
THE_MAJORITY = _identity("", "AgentMajority", MAJORITY)


class Directory:
    """Who owns which context. It is kept in tables, since no stored sentence grants anything."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._store = engine.store
        # Rows here never change once committed, so only a rollback can make them stale.
        self._known: dict[object, Identity] = {}
        engine.journal.on_rollback(self._known.clear)
        self.reserved: set[str] = set()
        """Channels that this process has named, though no one may have joined them yet."""

    def find(self, name: str | Symbol) -> Identity | None:
        try:
            return self._known[name]
        except (KeyError, TypeError):
            key = agent_key(agent_name(name))
        for row in self._store.rows("SELECT key, name, home FROM agents WHERE key = ?", (key,)):
            self._known[name] = _identity(*row)
        return self._known.get(name)

    def agents(self) -> list[Identity]:
        rows = self._store.rows("SELECT key, name, home FROM agents ORDER BY key")
        return [_identity(*row) for row in rows]

    def channels(self) -> list[str]:
        rows = self._store.rows("SELECT context FROM owners WHERE agent IS NULL ORDER BY context")
        return [row[0] for row in rows]

    def members(self, channel: str) -> list[tuple[Identity, str]]:
        """Those who have joined, each with the context in which it writes there."""
        rows = self._store.rows(
            "SELECT key, name, home, context FROM seats JOIN agents ON key = agent "
            "WHERE channel = ? ORDER BY key",
            (channel,),
        )
        return [(_identity(*row[:3]), row[3]) for row in rows]

    def contexts_of(self, agent: Identity) -> list[str]:
        rows = self._store.rows("SELECT context FROM owners WHERE agent = ?", (agent.key,))
        return sorted(row[0] for row in rows)

    def owner(self, context: str) -> str | None:
        """The key of the agent whose context this is."""
        rows = self._store.rows("SELECT agent FROM owners WHERE context = ?", (context,))
        return rows[0][0] if rows else None

    def made_by(self, name: str | Symbol) -> Callable[[Sentex], bool]:
        """A test for one agent's sentexes. An agent called Majority is not the majority."""
        spelled, namesakes = agent_name(name), set()
        if same_agent(spelled, THE_MAJORITY.name) and self.find(name):
            namesakes = {THE_MAJORITY.home, *self.contexts_of(THE_MAJORITY)}
        return lambda found: same_agent(found.creator, spelled) and found.context not in namesakes

    def seat(self, agent: Identity, channel: str) -> str | None:
        rows = self._store.rows(
            "SELECT context FROM seats WHERE channel = ? AND agent = ?", (channel, agent.key)
        )
        return rows[0][0] if rows else None

    def only_seat(self, agent: Identity) -> tuple[str, str] | None:
        """The channel that the agent is in and its context there, if there is exactly one."""
        seats = self._store.rows(
            "SELECT channel, seats.context FROM owners CROSS JOIN seats "
            "WHERE owners.agent = ? AND seats.context = owners.context LIMIT 2",
            (agent.key,),
        )
        return (seats[0][0], seats[0][1]) if len(seats) == 1 else None

    def enrol(self, name: str | Symbol) -> Identity:
        """The agent of this name, made if it is new."""
        found = self.find(name)
        if found is None:
            spelled = agent_name(name)
            key = agent_key(spelled)
            found = _identity(key, spelled, self._claim_context(_context_for(key), key))
            self._store.rows("INSERT INTO agents VALUES (?, ?, ?)", found[:3])
        return found

    def check_channel(self, channel: str) -> None:
        if is_built_in(channel) or self.owner(channel) is not None:
            whose = "built in" if is_built_in(channel) else "an agent's own context"
            raise KoiniiError(
                "not-a-channel", f"{channel} is {whose}; give the channel another name."
            )

    def join(self, channel: str, name: str | Symbol, *, share: bool) -> tuple[Identity, str]:
        """Let `channel` see the agent, and return the context in which it writes there."""
        self.open_channel(channel)
        agent = self.enrol(name)
        context = self.take_seat(agent, channel, share=share)
        self.lift(context, SPEECH_ACTS)
        self.lift(channel, context)
        return agent, context

    def open_channel(self, channel: str) -> None:
        self.check_channel(channel)
        self._store.rows("INSERT INTO owners VALUES (?, NULL) ON CONFLICT DO NOTHING", (channel,))

    def take_seat(self, agent: Identity, channel: str, *, share: bool) -> str:
        seated = self.seat(agent, channel)
        context = agent.home if share else seated or self._private(agent, channel)
        if context != seated:
            self._store.rows(
                "INSERT INTO seats VALUES (?, ?, ?) "
                "ON CONFLICT (channel, agent) DO UPDATE SET context = excluded.context",
                (channel, agent.key, context),
            )
            if seated:
                self._engine.journal.cache.pop(SEATING, None)
                self._engine.journal.cache_changed()
        return context

    def lift(self, viewer: str, context: str) -> int:
        edge = List((Symbol("genlCx"), Symbol(viewer), Symbol(context)))
        return self._engine.assert_(Literal(edge), UNIVERSE, level=MONOTONIC)

    def _private(self, agent: Identity, channel: str) -> str:
        """Its home, unless another channel has that; then a new context."""
        lattice = self._engine.present.theory.lattice
        seated = self._store.rows("SELECT 1 FROM seats WHERE context = ? LIMIT 1", (agent.home,))
        if not seated and lattice.viewers_of(agent.home) <= {agent.home} | lattice.viewers_of(
            channel
        ):
            return agent.home
        return self._claim_context(f"{agent.home[:120]}In{channel[2:120]}", agent.key)

    def _claim_context(self, wanted: str, key: str) -> str:
        candidates = (wanted if number == 1 else f"{wanted}{number}" for number in count(1))
        context = next(name for name in candidates if self._is_free(name, key))
        self._store.rows("INSERT INTO owners VALUES (?, ?)", (context, key))
        return context

    def _is_free(self, context: str, key: str) -> bool:
        if is_built_in(context) or context in self.reserved:
            return False
        if self._store.rows("SELECT 1 FROM owners WHERE context = ?", (context,)):
            return False
        # The owner may have made it a hub or a shared context by writing to it directly.
        if self._store.rows(
            f"SELECT 1 FROM sentexes WHERE {IN_CONTEXT} AND removed IS NULL AND stated > 0 "
            "AND coalesce(creator, '') NOT IN (?, ?) LIMIT 1",
            (context, key, "Agent" + key),
        ):
            return False
        lattice = self._engine.present.theory.lattice
        related = (lattice.seen_by(context) | lattice.viewers_of(context)) - {context}
        sql = "SELECT 1 FROM owners WHERE agent IS NOT NULL AND context IN ({})"
        return not self._store.rows_in(sql, related)


def _context_for(key: str) -> str:
    plain = "Cx" + key
    if is_context_name(plain) and len(key) <= 120 and not plain.startswith(RECORDS_PREFIX):
        return plain
    # The digest keeps the name the same whichever of two like-named agents came first.
    letters = "".join(word[0].upper() + word[1:] for word in _word_runs(key))[:40]
    suffix = blake2b(key.encode(), digest_size=3).hexdigest()
    name = normal_text(f"Cx{letters}{suffix}")
    if not letters or not is_context_name(name) or name.startswith(RECORDS_PREFIX):
        name = f"CxAgent{''.join(filter(str.isalnum, normal_text(letters)))}{suffix}"
    return name

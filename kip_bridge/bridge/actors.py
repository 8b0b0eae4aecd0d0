"""Which agent speaks for a Concept, and in what context."""

from itertools import count
from typing import NamedTuple

from contexts.engine import Engine
from contexts.identity import SEATING, Directory, agent_key, agent_name
from contexts.names import RECORDS_PREFIX
from contexts.sentences import digest
from contexts.terms import normal_text
from kip_bridge.bridge.pairs import number_of, source_of
from kip_bridge.errors import KipError
from kip_bridge.store.elements import Element, state_of
from kip_bridge.store.transaction import Transaction

COMMONS = "CxCommons"
_SIDE_MODES = ("hypothetical", "predicted", "imported")
_LONGEST_NAME = 48
_CONCEPTS = "kip concepts of agents"


class Actor(NamedTuple):
    name: str
    context: str


def side_context(assertion: Element) -> str | None:
    """Where a claim goes that its actor does not hold here and now. No channel sees there."""
    mode, scopes = assertion["mode"], assertion.get("context_refs")
    if mode not in _SIDE_MODES and not scopes:
        return None
    kind = mode.title() if mode in _SIDE_MODES else "Scoped"
    within = "".join(f"InC{number_of(scope['id'])}" for scope in scopes or ())
    if len(within) > 100:
        within = "In" + digest(within)[1:]
    return f"{RECORDS_PREFIX}{kind}C{number_of(assertion['asserted_by']['id'])}{within}"


def _base_name(concept: Element) -> str:
    label = concept.get("name") or concept.get("key") or ""
    if "classification" in concept.get("governance", ()):
        label = ""
    label = " ".join(normal_text(label[:_LONGEST_NAME]).split())
    return f"{label if label and label.isprintable() else 'Actor'} ({concept['id']})"


class Actors:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._store = engine.store
        self.directory = Directory(engine)
        engine.journal.on_rollback(lambda: engine.journal.cache.pop(SEATING, None))

    def concept_of(self, name: str) -> str | None:
        key, known = agent_key(name), self._concepts()
        if key not in known:
            rows = self._store.rows("SELECT concept FROM kip_actors WHERE agent = ?", (key,))
            if not rows:
                return None
            known[key] = rows[0][0]
        return known[key]

    def _concepts(self) -> dict[str, str]:
        return self._engine.cached(_CONCEPTS, dict)

    def agents_of(self, concept_id: str) -> list[tuple[str, bool]]:
        """Each name, and whether it was made for the Concept. The one that speaks is first."""
        sql = "SELECT name, made FROM kip_actors WHERE concept = ? ORDER BY made"
        return [(name, bool(made)) for name, made in self._store.rows(sql, (concept_id,))]

    def add(self, name: str, concept_id: str, *, made: bool = False) -> None:
        self._store.rows(
            "INSERT INTO kip_actors VALUES (?, ?, ?, ?) "
            "ON CONFLICT (agent) DO UPDATE SET concept = excluded.concept",
            (agent_key(name), name, concept_id, +made),
        )
        self._seated().pop(concept_id, None)
        self._concepts().pop(agent_key(name), None)
        self._engine.journal.cache_changed()

    def actor_for(self, tx: Transaction, concept_id: str) -> Actor:
        """The agent that speaks for a Concept, and its context in the commons."""
        known = self._seated()
        if concept_id not in known:
            known[concept_id] = self._find_actor(tx, concept_id)
        return known[concept_id]

    def _seated(self) -> dict[str, Actor]:
        return self._engine.cached(SEATING, dict)

    def _find_actor(self, tx: Transaction, concept_id: str) -> Actor:
        rows = self._store.rows(
            "SELECT name, (SELECT context FROM seats WHERE channel = ? AND agent = a.agent) "
            "FROM kip_actors a WHERE concept = ? ORDER BY made",
            (COMMONS, concept_id),
        )
        if rows and rows[0][1]:
            return Actor(*rows[0])
        name = rows[0][0] if rows else self._make_agent(tx.unrestricted().need(concept_id))
        return self.seated(name, self.commons())

    def commons(self) -> str:
        """An agent called Commons may have taken the channel's name."""
        channels = (COMMONS if number == 1 else f"{COMMONS}{number}" for number in count(1))
        return next(each for each in channels if self.directory.owner(each) is None)

    def seated(self, name: str, channel: str) -> Actor:
        """The agent and its context in a channel, which it joins if it must."""
        agent = self.directory.find(name)
        context = agent and self.directory.seat(agent, channel)
        if not (agent and context and self._engine.present.theory.lattice.sees(channel, context)):
            agent, context = self.directory.join(channel, name, share=False)
        return Actor(agent.name, context)

    def made_for(self, concept: Element) -> str:
        """The agent that carries what others attribute to a Concept. It is never a real one."""
        base = _base_name(concept)
        names = (name for name, made in self.agents_of(concept["id"]) if made)
        return next((n for n in names if n.startswith(base)), None) or self._make_agent(concept)

    def _make_agent(self, concept: Element) -> str:
        """The id in its name keeps it apart from any agent that is, or will be, called the same."""
        base = _base_name(concept)
        spellings = (base if number == 1 else f"{base} {number}" for number in count(1))
        name = next(n for n in spellings if not self.directory.find(n) and not self.concept_of(n))
        self.add(name, concept["id"], made=True)
        return name

    def bind(self, tx: Transaction, concept: Element, agent: str) -> None:
        """The Concept that stood for the agent until now is merged in, so that it has one voice."""
        name, concept_id = self.directory.enrol(agent_name(agent)).name, concept["id"]
        for other, made in self.agents_of(concept_id):
            if not made and agent_key(other) != agent_key(name):
                raise KipError("IdentityConflict", f"{concept_id} is bound to {other} already.")
        earlier = self.concept_of(name)
        if earlier == concept_id:
            return
        if earlier and (current := tx.snapshot.canonical(earlier)) != concept_id:
            stand_in = tx.need(current)
            if source_of(stand_in) is None:
                message = f"{name} is bound to {current} already; merge the two Concepts first."
                raise KipError("IdentityConflict", message)
            if state_of(stand_in) == "active":
                draft = tx.edit(current)
                draft["merged_into"] = {"id": concept_id}
                draft["_system"]["state"] = "merged"
        self.add(name, concept_id)
        self._seated().clear()

    def erase(self, concept_id: str) -> None:
        """Unbind a purged Concept, and take its name off the agent that was made for it."""
        for name, made in self.agents_of(concept_id):
            if made and (agent := self.directory.find(name)):
                self._anonymise(agent.key, name, self.directory.contexts_of(agent), concept_id)
        self._store.rows("DELETE FROM kip_actors WHERE concept = ?", (concept_id,))
        self._concepts().clear()

    def names_made_for(self, concept_id: str) -> list[str]:
        """The names of the agent that was made for a Concept, and of its contexts."""
        return [
            each
            for name, made in self.agents_of(concept_id)
            if made and (agent := self.directory.find(name))
            for each in (name, *self.directory.contexts_of(agent))
        ]

    def _anonymise(self, key: str, name: str, contexts: list[str], concept_id: str) -> None:
        run, blank = self._store.rows, f"Purged ({concept_id})"
        for table, column in (
            ("sentexes", "creator"),
            ("sentexes", "removed_by"),
            ("revisions", "creator"),
            ("revisions", "revised_by"),
        ):
            run(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (blank, name))
        for place, context in enumerate(contexts, 1):
            unnamed = f"CxPurgedC{number_of(concept_id)}N{place}"
            run("UPDATE sentexes SET context = ? WHERE context = ?", (unnamed, context))
        for table, column in (
            ("agents", "key"),
            ("owners", "agent"),
            ("seats", "agent"),
            ("grants", "scope"),
        ):
            run(f"DELETE FROM {table} WHERE {column} = ?", (key,))
        run("DELETE FROM retry_keys WHERE scope = ?", (f"agent {key}",))
        run("UPDATE audit SET detail = replace(detail, ?, ?)", (key, blank))
        self._engine.journal.cache.clear()
        self._engine.journal.cache_changed()

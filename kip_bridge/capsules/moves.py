"""The conversation that goes with a Capsule's Assertions: who said what, where, and about what."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from contexts import names
from contexts.access.grants import levels_of
from contexts.access.permissions import LEVELS, UNLABELLED
from contexts.engine import Engine
from contexts.sentences import negate
from contexts.sentex import Sentex
from kip_bridge.bridge.bridge import Bridge
from kip_bridge.bridge.mirrors import is_mirrored
from kip_bridge.bridge.pairs import source_of
from kip_bridge.bridge.predicates import DISPUTES
from kip_bridge.capsules.closure import Closure
from kip_bridge.schema.values import Json, canonical_number
from kip_bridge.store.elements import Element, state_of, status_of

_UNMIRRORED = (
    "SELECT handle FROM sentexes WHERE {} AND stated > 0 AND (creator IS NULL OR predicate = ?) "
    f"AND substr(context, 1, {len(names.RECORDS_PREFIX)}) <> '{names.RECORDS_PREFIX}'"
)


def stands(assertion: Element) -> bool:
    """An archived one does too: its move is hidden, and keeps its replies."""
    return status_of(assertion) == "active"


def mirrors_among(elements: Iterable[Element]) -> dict[int, str]:
    """The handle of each move that one of these Assertions stands for."""
    return {
        handle: element["id"]
        for element in elements
        if "stance" in element and (handle := source_of(element)) and stands(element)
    }


class Moves:
    """Sentexes are read through `engine`, as the principal finds it, and as of `commit`."""

    def __init__(
        self, bridge: Bridge, engine: Engine, commit: int | None, closure: Closure
    ) -> None:
        self._bridge = bridge
        self._engine = engine
        self._commit = commit
        self._rows = engine.rows.at(commit)
        self._closure = closure
        self.carried: dict[int, Sentex] = {}
        self._assertions = mirrors_among(closure.elements.values())
        self._withdrawn: list[int] = []

    def unmirrored_since(self, commit: int) -> list[int]:
        """Disputes and unsigned moves, which have no Assertion, made or removed after a commit."""
        store = self._engine.store
        last = store.rows("SELECT last_handle FROM commits WHERE number = ?", (commit,))
        rows = store.rows(_UNMIRRORED.format("handle > ?"), (last[0][0] if last else 0, DISPUTES))
        rows += store.rows(_UNMIRRORED.format("removed > ?"), (commit, DISPUTES))
        return [row[0] for row in rows]

    def gather(self, others: Collection[int], *, follow: bool, known: bool = False) -> None:
        """Carry the moves of the Assertions, these `others`, and with `follow` what they name.

        `known` says that the reader already has the earlier moves that have mirrors.
        """
        wave = list(self._rows.many(self._assertions).values())
        for sentex in self._rows.many(others, removed=True).values():
            if _is_conversation(sentex) and not is_mirrored(sentex):
                if sentex.removed is None:
                    wave.append(sentex)
                else:
                    self._withdrawn.append(sentex.handle)
        while wave:
            self.carried.update((sentex.handle, sentex) for sentex in wave)
            named = {h for each in wave if follow for h in _named_by(each) if h not in self.carried}
            targets = self._rows.many(named).values()
            wave = [t for t in targets if not (known and is_mirrored(t)) and self._take(t)]
        self._add_disputes()

    def _take(self, target: Sentex) -> bool:
        """Carry the Assertion behind a move that is replied to, if it has one."""
        ids = [pair.assertion for pair in self._bridge.pairs.of_sentex(target.handle)]
        standing = list(filter(stands, self._closure.snapshot.get_many(ids)))
        if standing:
            standing.sort(key=lambda assertion: state_of(assertion) == "active")
            self._assertions[target.handle] = standing[-1]["id"]
            self._closure.add([standing[-1]["id"]])
        return bool(standing) or not (ids or is_mirrored(target))

    def _add_disputes(self) -> None:
        """A dispute goes wherever both its target and its rebuttal do."""
        said = {(sentex.text, sentex.context) for sentex in self.carried.values()}
        for edge in self._rows.where_in("predicate = ? AND target IN ({})", self.carried, DISPUTES):
            target = self.carried[edge.sentence.handles[-1]]
            if not edge.negated and (negate(target.sentence).text, edge.context) in said:
                self.carried[edge.handle] = edge

    def describe(self) -> Json | None:
        """The member of `handling`, or None if there is nothing to say."""
        if not self.carried and not self._withdrawn:
            return None
        store, agents = self._engine.store, self._agents()
        levels = levels_of(store, self.carried)
        quotes = defaultdict(list)
        sql = "SELECT handle, source FROM quotations WHERE handle IN ({})"
        for handle, source in sorted(store.rows_in(sql, self.carried)):
            quotes[handle].append(source)
        moves = []
        for handle, sentex in sorted(self.carried.items()):
            level, confidence = levels.get(handle, UNLABELLED), sentex.confidence
            # What no Assertion holds and no actor can be named for travels unsigned.
            signed = sentex.creator in agents and (handle in self._assertions or _is_edge(sentex))
            move = {
                "handle": handle,
                "sentence": sentex.text,
                "context": sentex.context,
                "agent": sentex.creator if signed else None,
                "assertion": self._assertions.get(handle) if signed else None,
                "confidence": None if confidence is None else canonical_number(confidence),
                "valid_from": sentex.valid_from and sentex.valid_from.isoformat(),
                "valid_until": sentex.valid_until and sentex.valid_until.isoformat(),
                "quotes": quotes.get(handle),
                "classification": LEVELS[level] if level > UNLABELLED else None,
            }
            moves.append({name: value for name, value in move.items() if value is not None})
        contexts = sorted({sentex.context for sentex in self.carried.values()})
        return {
            "moves": moves,
            "agents": agents,
            "channels": {context: self._channels_of(context) for context in contexts},
            "withdrawn": sorted(self._withdrawn),
        }

    def _agents(self) -> dict[str, str]:
        """The Concept of each speaker."""
        agents, elements = {}, self._closure.elements
        for handle, assertion in self._assertions.items():
            if handle in self.carried and (name := self.carried[handle].creator):
                agents[name] = elements[assertion]["asserted_by"]["id"]
        others = {sentex.creator for sentex in self.carried.values() if _is_edge(sentex)}
        for name in sorted(filter(None, others - agents.keys())):
            if concept := self._bridge.actors.concept_of(name):
                agents[name] = concept
                self._closure.name(concept)
        return agents

    def _channels_of(self, context: str) -> list[str]:
        """The channels that see a context, the nearest first."""
        lattice = self._engine.view(self._commit).theory.lattice
        directory = self._bridge.actors.directory
        channels = [
            viewer
            for viewer in (
                [] if names.is_built_in(context) else {context, *lattice.viewers_of(context)}
            )
            if not names.is_built_in(viewer)
            and self._engine.can_read(viewer)
            and directory.owner(viewer) is None
        ]
        return sorted(channels, key=lambda channel: (len(lattice.seen_by(channel)), channel))


def _is_edge(sentex: Sentex) -> bool:
    return sentex.predicate == DISPUTES and not sentex.negated


def _is_conversation(sentex: Sentex) -> bool:
    """The owner's declarations and rulings govern this knowledge base, and stay in it."""
    if sentex.creator is not None:
        return _is_edge(sentex)
    return sentex.is_move and sentex.predicate not in names.THEORY_PREDICATES


def _named_by(sentex: Sentex) -> tuple[int, ...]:
    return sentex.sentence.handles if "(sentexHandle " in sentex.text else ()

"""Making a script's moves in a channel."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

from koinii.agent import Agent
from koinii.channel import Channel
from koinii.formats.aif.dialogue import Dialogue, Force
from koinii.formats.aif.graph import CONFLICT, CONTENT, LOCUTION, Node
from koinii.formats.aif.ledger import Ledger
from koinii.formats.aif.script import Relation, Utterance
from koinii.formats.aif.speakers import UNKNOWN_SPEAKER, split_locution
from koinii.speaker import cite

_CLAIMED, _ASKED = "claimed", "asked"


class Unplayable(Exception):
    """A step that makes no move. The message is the reason that the report gives."""


class Said(NamedTuple):
    handle: int
    speaker: str


class Player:
    def __init__(self, channel: Channel, dialogue: Dialogue) -> None:
        self._channel = channel
        self._dialogue = dialogue
        self._rows = channel.kb.engine.rows
        self._ledger = Ledger(channel.kb.engine.journal, channel.name)
        self._agents: dict[str, Agent] = {}
        self._said: dict[tuple[str, Node], dict[str, Said]] = {}
        self._related: dict[Node, list[Said]] = defaultdict(list)

    def utter(self, utterance: Utterance) -> None:
        content, force, speaker = utterance.content, utterance.force, utterance.speaker
        entry = (utterance.locution.key, force.name, content.key)
        once = partial(self._ledger.once, entry)
        if force in (Force.QUESTIONING, Force.SUPPOSING):
            self._put(_ASKED, content, speaker, entry)
        elif force is Force.ASSERTING or self._is_own_content(utterance):
            self._put(_ASKED if force is Force.CHALLENGING else _CLAIMED, content, speaker, entry)
        elif force is Force.CHALLENGING:
            once(lambda: self._agent(speaker).query(_words(utterance.locution)))
        elif force is Force.DISAGREEING:
            once(lambda: self._agent(speaker).dispute(self._anothers(content, speaker)))
        else:
            once(lambda: self._agent(speaker).endorse(self._anothers(content, speaker)))

    def relate(self, relation: Relation) -> None:
        """Make its move on each target. It is unplayable only if it can make none."""
        if not relation.sources or not relation.targets:
            raise Unplayable(f"it has no {'target' if relation.sources else 'source'}")
        faults = []
        for target in relation.targets:
            try:
                self._related[relation.node].append(self._relate_to(relation, target))
            except Unplayable as fault:
                faults.append(fault)
        if len(faults) == len(relation.targets):
            raise faults[0]

    def sayings(self, node: Node) -> list[Said]:
        """The moves that put a node forward. What no one is known to have said is said now."""
        if node.type not in CONTENT:
            if not self._related[node]:
                raise Unplayable(f"it is about {node.type} node {node.id}, which makes no move")
            return self._related[node]
        if not self._known(node):
            speaker = self._dialogue.speaker(node) if node.type == LOCUTION else UNKNOWN_SPEAKER
            self._put(_CLAIMED, node, speaker, (node.key,))
        return self._known(node)

    def _relate_to(self, relation: Relation, target: Node) -> Said:
        # One entry for each source, so that a map with only some of them adds nothing.
        entries = [(relation.node.key, source.key, target.key) for source in relation.sources]
        earlier = [self._ledger.recall(entry) for entry in entries]
        if earlier[0] is not None and None not in earlier:
            return self._move_at(earlier[0])
        make = self._dispute if relation.node.type == CONFLICT else self._justify
        handle = make(relation, target)
        for entry in entries:
            self._ledger.once(entry, lambda: handle)
        return self._move_at(handle)

    def _dispute(self, relation: Relation, target: Node) -> int:
        grounds = self._grounds(relation)
        attackers = [said.speaker for said in grounds if said.speaker != UNKNOWN_SPEAKER]
        speaker = relation.speaker or UNKNOWN_SPEAKER
        if attackers and speaker not in attackers:
            speaker = attackers[-1]
        attacked = self._anothers(target, speaker)
        reason = cite(*(said.handle for said in grounds))
        return self._agent(speaker).dispute(attacked, reason)

    def _justify(self, relation: Relation, target: Node) -> int:
        grounds = self._grounds(relation)
        speaker = relation.speaker or grounds[-1].speaker
        conclusion = self._preferably_by(speaker, target).handle
        premises = [said.handle for said in grounds if said.handle != conclusion]
        if not premises:
            raise Unplayable("its premise is its conclusion")
        return self._agent(speaker).justify(conclusion, cite(*premises))

    def _grounds(self, relation: Relation) -> list[Said]:
        """In the map's order, which is the same however the files are batched."""
        grounds = (self._preferably_by(relation.speaker, node) for node in relation.sources)
        return list(dict.fromkeys(grounds))

    def _preferably_by(self, speaker: str | None, node: Node) -> Said:
        standing = self._standing(node)
        return next((said for said in standing if said.speaker == speaker), standing[0])

    def _anothers(self, node: Node, speaker: str) -> int:
        """Someone else's move for `node`. Two unknown speakers are taken to be two people."""
        for said in self._standing(node):
            if said.speaker != speaker or speaker == UNKNOWN_SPEAKER:
                return said.handle
        raise Unplayable(f"both sides are {speaker}'s own words")

    def _standing(self, node: Node) -> list[Said]:
        standing = [said for said in self.sayings(node) if self._rows.get(said.handle)]
        if not standing:
            raise Unplayable(f"the move for node {node.id} has been retracted")
        return standing

    def _is_own_content(self, reaction: Utterance) -> bool:
        """Whether its proposition is what the locution says, not what it reacts to."""
        direct = reaction.illocution in reaction.locution.targets
        if not direct or reaction.content not in reaction.illocution.targets:
            return False
        return not self._known(reaction.content)

    def _put(self, how: str, node: Node, speaker: str, entry: object) -> None:
        words = _words(node)
        if not words:
            raise Unplayable(f"node {node.id} has no text")
        make = Agent.say if how == _CLAIMED else Agent.query
        handle = self._ledger.once(entry, lambda: make(self._agent(speaker), words))
        self._said_as(how, node).setdefault(speaker, Said(handle, speaker))
        self._ledger.once((how, node.key), lambda: handle)

    def _known(self, node: Node) -> list[Said]:
        return list((self._said_as(_CLAIMED, node) or self._said_as(_ASKED, node)).values())

    def _said_as(self, how: str, node: Node) -> dict[str, Said]:
        """Who has claimed it, or asked it; first, whoever did in an earlier import."""
        if (how, node) not in self._said:
            handle = self._ledger.recall((how, node.key))
            earlier = [] if handle is None else [self._move_at(handle)]
            self._said[how, node] = {said.speaker: said for said in earlier}
        return self._said[how, node]

    def _move_at(self, handle: int) -> Said:
        sentex = self._rows.ever(handle)
        return Said(handle, (sentex and sentex.creator) or UNKNOWN_SPEAKER)

    def _agent(self, name: str) -> Agent:
        if name not in self._agents:
            self._agents[name] = self._channel.join(name)
        return self._agents[name]


def _words(node: Node) -> str:
    return split_locution(node.text)[1] if node.type == LOCUTION else node.text

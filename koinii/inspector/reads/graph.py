"""The argument graph around one claim, laid out in columns from it."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from contexts.sentex import Sentex
from koinii import vocabulary
from koinii.adjudication.standing.debate import Debate
from koinii.adjudication.standing.grounded import Argument, Position, label_arguments
from koinii.conversation.moves import op_of
from koinii.inspector.reads.cards import card, words_of
from koinii.inspector.reads.lens import Json, Lens
from koinii.inspector.reads.neighbourhood import Neighbourhood

_MOST_NODES, _MOST_CHILDREN, _DEEPEST = 48, 10, 6
_WORDS = 240


class _Link(NamedTuple):
    relation: str
    """supports or attacks."""
    source: Position | Argument
    label: str
    """Whether the link itself stands."""


def argument_graph(lens: Lens, near: Neighbourhood, claim: Sentex) -> Json | None:
    """Nodes by depth, each with its links to earlier ones. None if it takes no part."""
    assert near.view.at is not None
    debate = Debate(near.view, near.channel, near.view.at)
    if claim.handle not in debate.position_of:
        return None
    label_arguments(debate.positions, debate.proofs)
    graph = _Unfolding(lens, debate).tree(debate.position_of[claim.handle])
    for node in graph["nodes"] if near.cut else ():
        for labelled in (node, *node["links"]):
            labelled["label"] = None
    return graph


class _Unfolding:
    def __init__(self, lens: Lens, debate: Debate) -> None:
        self._lens, self._debate, self._proofs = lens, debate, set(debate.proofs)
        self._holders: dict[Position, list[Sentex]] = defaultdict(list)
        for handle, position in debate.position_of.items():
            self._holders[position].append(debate.held.get(handle) or debate.fallen[handle])

    def tree(self, root: Position) -> Json:
        nodes: list[Json] = [self._node(root) | {"depth": 0, "links": []}]
        places: dict[Position | Argument, int] = {root: 0}
        waiting: deque[tuple[Position | Argument, Position | None]] = deque([(root, None)])
        while waiting:
            subject, parent = waiting.popleft()
            place = places[subject]
            depth = nodes[place]["depth"] + 1
            links = [link for link in self._links(subject) if link.source is not parent]
            room = min(_MOST_CHILDREN, _MOST_NODES - len(nodes)) if depth <= _DEEPEST else 0
            nodes[place]["more"] = max(0, len(links) - room)
            for relation, source, label in sorted(links[:room], key=lambda k: k[0] == "attacks"):
                link = {"to": place, "relation": relation, "label": label}
                # A node is shared only within its column, so that every arrow is short.
                if source in places and nodes[places[source]]["depth"] == depth:
                    nodes[places[source]]["links"].append(link)
                    continue
                drawn = {"depth": depth, "links": [link], "repeated": source in places}
                if source not in places:
                    places[source] = len(nodes)
                    waiting.append((source, self._said(subject)))
                nodes.append(self._node(source) | drawn)
        return {"nodes": nodes, "cut": any(node.get("more") for node in nodes)}

    def _said(self, subject: Position | Argument) -> Position:
        """The position that a node puts forward. A justification is one too."""
        if isinstance(subject, Position):
            return subject
        return self._debate.position_of[subject.handle]

    def _links(self, subject: Position | Argument) -> Iterator[_Link]:
        said = self._said(subject)
        if subject not in self._proofs:
            for opponent in said.opponents:
                if opponent in self._holders:
                    yield _Link("attacks", opponent, opponent.label)
        if isinstance(subject, Argument):
            for premise in dict.fromkeys(subject.premises):
                if premise is not said and premise in self._holders:
                    yield _Link("supports", premise, premise.label)
        if subject not in self._proofs:
            yield from self._reasons(said)

    def _reasons(self, position: Position) -> Iterator[_Link]:
        """Reasons in the same words, or from the same premises, are drawn once."""
        drawn: set[object] = set()
        for argument in position.arguments:
            sentex = self._debate.held[argument.handle]
            is_proof = argument in self._proofs
            if not is_proof and self._said(argument) is position:
                continue
            words = "" if is_proof else words_of(sentex)[0]
            grounds = tuple(argument.premises)
            if (key := (is_proof, words, grounds)) in drawn:
                continue
            drawn.add(key)
            # A reason that only points at one claim is drawn as an arrow from that claim.
            said = self._said(argument)
            points = not words and not is_proof and len(said.arguments) == 1 and len(grounds) == 1
            direct = points and grounds[0] in self._holders and grounds[0] is not said
            yield _Link("supports", grounds[0] if direct else argument, argument.label)

    def _node(self, subject: Position | Argument) -> Json:
        if isinstance(subject, Argument):
            sentex = self._debate.held[subject.handle]
            shown = card(self._lens, sentex, _WORDS)
            if subject in self._proofs:
                shown |= {"words": "", "negated": False}
            kind = "proof" if subject in self._proofs else "reason"
            agents = [sentex.creator] if sentex.creator and kind == "reason" else []
        else:
            holders = self._holders[subject]
            # A claim in so many words reads better than a dispute that amounts to it.
            sentex = min(
                holders,
                key=lambda s: (s.predicate == vocabulary.DISPUTES, s.creator is None, s.handle),
            )
            shown, kind = card(self._lens, sentex, _WORDS), op_of(sentex)
            agents = list(dict.fromkeys(s.creator for s in holders if s.creator))
        return {
            "kind": kind,
            "card": shown,
            "label": subject.label,
            "agents": agents[:4],
            "holders": len(agents),
        }

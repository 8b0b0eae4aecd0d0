"""A graph as the steps of a conversation, each after all that it refers to."""

from collections import defaultdict
from typing import NamedTuple

from koinii.formats.aif.dialogue import Dialogue, Force, force_of, illocutions, voiced_by
from koinii.formats.aif.graph import (
    CONFLICT,
    CONTENT,
    INFERENCE,
    LOCUTION,
    PROPOSITION,
    REPHRASE,
    Graph,
    Node,
    of_type,
)

_BEFORE_ALL_SPEECH = -1
_REACTIONS = (Force.AGREEING, Force.CONCEDING, Force.DISAGREEING, Force.CHALLENGING)


class Utterance(NamedTuple):
    """A locution that does something with a proposition."""

    illocution: Node
    locution: Node
    content: Node
    force: Force
    speaker: str


class Relation(NamedTuple):
    """An inference or a conflict."""

    node: Node
    sources: list[Node]
    targets: list[Node]
    speaker: str | None
    """Who drew it, if the map says."""


def write_script(graph: Graph, dialogue: Dialogue) -> list[Utterance | Relation]:
    spoken = sorted(
        (
            (dialogue.turn(locution), act, locution, content)
            for act in illocutions(graph.nodes)
            for locution in voiced_by(act)
            for content in _contents(act)
        ),
        key=lambda step: step[0],
    )
    turns: dict[Node, int] = {}
    # What refers to a proposition waits until it is asserted or, if it never is, asked.
    for forces in ([Force.ASSERTING], [Force.QUESTIONING, Force.SUPPOSING]):
        for turn, act, _, content in spoken:
            if force_of(act) in forces:
                turns.setdefault(content, turn)

    # Within a turn, what is said comes first, then reactions, then relations.
    steps: list[tuple[int, int, Utterance | Relation]] = []
    for turn, act, locution, content in spoken:
        utterance = Utterance(act, locution, content, force_of(act), dialogue.speaker(locution))
        if utterance.force in _REACTIONS:
            steps.append((max(turn, turns.setdefault(content, turn)), 1, utterance))
        else:
            steps.append((turn, 0, utterance))
    for node in _inner_first(of_type(graph.nodes, INFERENCE, CONFLICT)):
        voices = [voice for act in illocutions(node.sources) for voice in voiced_by(act)]
        # An edge from another relation says that it is about this one, not a premise of it.
        sources = [_meant(source) for source in of_type(node.sources, *CONTENT)]
        targets = [_meant(target) for target in node.targets]
        turns[node] = max(
            [turns.get(part, _BEFORE_ALL_SPEECH) for part in sources + targets]
            + [dialogue.turn(voice) for voice in voices],
            default=_BEFORE_ALL_SPEECH,
        )
        speaker = dialogue.speaker(max(voices, key=dialogue.turn)) if voices else None
        steps.append((turns[node], 2, Relation(node, sources, targets, speaker)))
    return [step for _, _, step in sorted(steps, key=lambda step: step[:2])]


def _contents(act: Node) -> list[Node]:
    contents = of_type(act.targets, PROPOSITION)
    force = force_of(act)
    if force in (Force.AGREEING, Force.CONCEDING):
        # One agrees with a proposition by restating it or by arguing for it.
        links = of_type(act.targets, REPHRASE, INFERENCE)
        contents += [node for link in links for node in of_type(link.targets, PROPOSITION)]
        contents += map(_meant, of_type(act.targets, LOCUTION))
    elif force is Force.QUESTIONING and of_type(act.targets, LOCUTION):
        # A question about what someone said has no proposition but its own words.
        contents += voiced_by(act)[:1]
    return contents


def _meant(node: Node) -> Node:
    """A locution stands for the proposition that it puts forward, if it has one."""
    passed = set()
    while node.type == LOCUTION and node not in passed:
        passed.add(node)
        said = [target for act in illocutions(node.targets) for target in act.targets]
        node = next(iter(of_type(said, PROPOSITION) + of_type(said, LOCUTION)), node)
    return node


def _inner_first(relations: list[Node]) -> list[Node]:
    """Each relation after those that it is about. Those in a circle come last."""
    waiting_on = {node: set(of_type(node.targets, INFERENCE, CONFLICT)) for node in relations}
    outer: dict[Node, list[Node]] = defaultdict(list)
    for node in relations:
        for inner in waiting_on[node]:
            outer[inner].append(node)
    ordered = [node for node in relations if not waiting_on[node]]
    for inner in ordered:
        for node in outer[inner]:
            waiting_on[node].remove(inner)
            if not waiting_on[node]:
                ordered.append(node)
    return ordered + [node for node in relations if waiting_on[node]]

"""What a graph holds, counted."""

from koinii.formats.aif.dialogue import Force, force_of, illocutions
from koinii.formats.aif.graph import (
    LOCUTION,
    PREFERENCE,
    PROPOSITION,
    REPHRASE,
    Graph,
    Node,
    of_type,
)
from koinii.formats.aif.speakers import split_locution


def census(graph: Graph) -> dict[str, int]:
    locutions = [node for node in of_type(graph.nodes, LOCUTION) if _has_content(node)]
    labels = {split_locution(node.text)[0] or node.person for node in locutions}
    forces = [force_of(act) for act in illocutions(graph.nodes)]
    return {
        "content locutions": len(locutions),
        "speaker labels": len(labels - {""}),
        "propositions": len(of_type(graph.nodes, PROPOSITION)),
        "questions": forces.count(Force.QUESTIONING),
        "agreements": forces.count(Force.AGREEING),
        "rephrases and preferences left out": len(of_type(graph.nodes, REPHRASE, PREFERENCE)),
    }


def _has_content(locution: Node) -> bool:
    return any(of_type(act.targets, PROPOSITION) for act in illocutions(locution.targets))

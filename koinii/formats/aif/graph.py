"""Several maps as one graph, in which a node that recurs is one node."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from koinii.formats.aif.documents import Document

PROPOSITION, LOCUTION = "I", "L"
INFERENCE, CONFLICT, REPHRASE, PREFERENCE = "RA", "CA", "MA", "PA"
ILLOCUTION, TRANSITION = "YA", "TA"
CONTENT = (PROPOSITION, LOCUTION)
TYPES = (*CONTENT, INFERENCE, CONFLICT, REPHRASE, PREFERENCE, ILLOCUTION, TRANSITION)

NodeKey: TypeAlias = tuple[str, str, str]
"""Its id, type and text."""
_Surroundings: TypeAlias = set[tuple[str, NodeKey]]


@dataclass(eq=False)
class Node:
    id: str
    type: str
    text: str
    file: Path
    """The first that has it."""
    file_number: int
    person: str = ""
    """For a locution, the speaker that the file lists apart from the text."""
    start: str = ""
    """For a locution, when it was spoken, if the file says."""
    # Dictionaries, as sets that keep their order.
    sources: dict["Node", None] = field(default_factory=dict, repr=False)
    targets: dict["Node", None] = field(default_factory=dict, repr=False)

    @property
    def key(self) -> NodeKey:
        return self.id, self.type, self.text

    @property
    def where(self) -> str:
        return f"{self.file}, node {self.id}"


def of_type(nodes: Iterable[Node], *types: str) -> list[Node]:
    return [node for node in nodes if node.type in types]


class Graph:
    """Unrelated maps reuse ids, so an id alone never makes two nodes one.

    Propositions and locutions must have the same text too. The rest all read much alike
    ("Default Inference"), so they must link the same things, or one a part of what the other does.
    """

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._files = 0
        self._content: dict[NodeKey, Node] = {}
        self._surroundings: dict[Node, _Surroundings] = {}
        self._links: dict[tuple[NodeKey, tuple[str, NodeKey]], list[Node]] = defaultdict(list)

    def add(self, path: Path, document: Document) -> None:
        self._files += 1
        local = _nodes_of(path, self._files, document)
        edges = [(local[edge.source], local[edge.target]) for edge in document.edges]
        _connect(edges)
        merged = {node: self._merge(node) for node in local.values()}
        for node in local.values():
            node.sources, node.targets = {}, {}
        self.nodes += [node for node in local.values() if merged[node] is node]
        _connect((merged[source], merged[target]) for source, target in edges)

    def _merge(self, node: Node) -> Node:
        if node.type in CONTENT:
            return self._content.setdefault(node.key, node)
        around = _surroundings(node)
        candidates = (other for near in sorted(around) for other in self._links[node.key, near])
        known = self._surroundings
        same = next((c for c in candidates if known[c] <= around or around <= known[c]), node)
        for near in around - known.setdefault(same, set()):
            self._links[node.key, near].append(same)
        known[same] |= around
        return same


def _nodes_of(path: Path, number: int, document: Document) -> dict[str, Node]:
    people = {p.id: f"{p.firstname} {p.surname}".strip() for p in document.participants if p.id}
    nodes = {}
    for entry in document.nodes:
        text = entry.text
        if not text and entry.type == ILLOCUTION and isinstance(entry.scheme, str):
            text = entry.scheme
        person = people.get(entry.person, "")
        nodes[entry.id] = Node(entry.id, entry.type, text, path, number, person)
    for locution in document.locutions:
        if node := nodes.get(locution.node):
            node.person = people.get(locution.person, node.person)
            node.start = str(locution.start or "")
    return nodes


def _connect(edges: Iterable[tuple[Node, Node]]) -> None:
    for source, target in edges:
        source.targets[target] = target.sources[source] = None


def _surroundings(link: Node) -> _Surroundings:
    """The content that it touches or, if none, that the links beside it touch."""
    for links in ([link], [*link.sources, *link.targets]):
        found = {("from", node.key) for near in links for node in of_type(near.sources, *CONTENT)}
        found |= {("to", node.key) for near in links for node in of_type(near.targets, *CONTENT)}
        if found:
            return found
    return {("alone", link.key)}

import json
from itertools import count

import pytest


class Map:
    """An argument map under construction. Its ids count from 1, as small corpora's do."""

    def __init__(self, folder):
        self.folder = folder
        self.nodes, self.edges = [], []
        self.locution_of = {}
        self._ids = count(1)

    def node(self, kind, text, sources=(), targets=()):
        node = next(self._ids)
        self.nodes.append({"nodeID": node, "type": kind, "text": text})
        self.edges += [{"fromID": source, "toID": node} for source in sources]
        self.edges += [{"fromID": node, "toID": target} for target in targets]
        return node

    def say(self, speaker, text, force="Asserting"):
        proposition = self.node("I", text)
        self.locution_of[proposition] = locution = self.node("L", f"{speaker} : {text}")
        self.node("YA", force, [locution], [proposition])
        return proposition

    def reply(self, earlier, later):
        before, after = self.locution_of[earlier], self.locution_of[later]
        return self.node("TA", "Default Transition", [before], [after])

    def conflict(self, attacker, target):
        return self.node("CA", "Default Conflict", [attacker], [target])

    def inference(self, premises, conclusion):
        return self.node("RA", "Default Inference", premises, [conclusion])

    def save(self, name="map.json", only=None):
        nodes = [node for node in self.nodes if only is None or node["nodeID"] in only]
        kept = {node["nodeID"] for node in nodes}
        edges = [edge for edge in self.edges if {edge["fromID"], edge["toID"]} <= kept]
        path = self.folder / name
        path.write_text(json.dumps({"nodes": nodes, "edges": edges}), encoding="utf-8")
        return path


@pytest.fixture
def new_map(tmp_path):
    folder = tmp_path / "town-hall"
    folder.mkdir()
    return lambda: Map(folder)


@pytest.fixture
def debate(new_map):
    return new_map()


@pytest.fixture
def transcript():
    """A knowledge base's live moves, with each handle replaced by what it names."""

    def read(kb):
        def spell(term):
            if not hasattr(term, "items"):
                return str(term)
            if str(term[0]) == "sentexHandle":
                return spell(kb.sentex(term[1]).sentence)
            parts = [spell(item) for item in term]
            return parts[1] if parts[0] == "statement" else f"({' '.join(parts)})"

        live = [kb.sentex(row["handle"]) for row in kb.moves() if not row["removed"]]
        return [f"{sentex.creator}: {spell(sentex.sentence)}" for sentex in live]

    return read

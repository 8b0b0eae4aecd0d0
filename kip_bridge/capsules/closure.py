"""Which elements a Capsule carries, and which it only names."""

from collections.abc import Collection

from kip_bridge.capsules.references import facet_ids
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import Element, is_id, references_of, state_of
from kip_bridge.store.snapshot import Snapshot

EXTERNAL = "external"
"""The key in `_system`, never shown, of the kind of reference that a stub stands for."""


class Closure:
    def __init__(self, snapshot: Snapshot, *, follow: bool) -> None:
        self.snapshot = snapshot
        self.elements: dict[str, Element] = {}
        self._follow = follow
        self._named: dict[str, None] = {}

    def add(self, wave: Collection[str]) -> list[Element]:
        """Carry these and, if references are followed, all that they name. Returns what is new."""
        snapshot, elements, added = self.snapshot, self.elements, []
        while wave:
            snapshot.load(wave)
            named: list[str] = []
            for element_id in wave:
                if element_id in elements:
                    continue
                element = snapshot.get(element_id)
                if element is None or state_of(element) == "purged":
                    self._named[element_id] = None
                    continue
                elements[element_id] = element
                added.append(element)
                named += references_of(element)
                if "facets" in element:
                    named += [e for e in facet_ids(element) if is_id(e) and snapshot.get(e)]
            if not self._follow:
                self._named.update(dict.fromkeys(named))
                break
            wave = dict.fromkeys(named)
        return added

    def name(self, element_id: str) -> None:
        if self._follow:
            self.add([element_id])
        else:
            self._named[element_id] = None

    def add_provenance(self, depth: int) -> None:
        """Add so many generations of the Activities that produced what is carried."""
        added = list(self.elements.values())
        for _ in range(depth if self.snapshot.has_activities else 0):
            producers = self.snapshot.linking("outputs", [each["id"] for each in added])
            added = self.add([activity["id"] for activity in producers])
            if not added:
                break

    def external(self) -> dict[str, Json]:
        left_out = [each for each in self._named if each not in self.elements]
        self.snapshot.load(left_out)
        get, space_id = self.snapshot.get, self.snapshot.principal.space_id
        return {each: _external(each, get(each), space_id) for each in left_out}


def _external(element_id: str, element: Element | None, space_id: str) -> Json:
    """A reference always names something, so what cannot be read was withheld."""
    if element is None or element["_system"].get(EXTERNAL) == "redacted":
        return {"id": element_id, "kind": "redacted"}
    if state_of(element) == "purged":
        return {"id": element_id, "kind": "unavailable"}
    locator = {"space_id": space_id, "id": element_id}
    return {"id": element_id, "kind": "source_element", "locator": locator}

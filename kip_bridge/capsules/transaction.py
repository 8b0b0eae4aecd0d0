"""The transaction of an import, which can stand stubs in for what a Capsule only names."""

from collections.abc import Iterable

from kip_bridge.capsules.closure import EXTERNAL
from kip_bridge.schema import SYMBOL_TYPE
from kip_bridge.store.changes import Change
from kip_bridge.store.elements import Element
from kip_bridge.store.snapshot import Principal
from kip_bridge.store.space import Space
from kip_bridge.store.transaction import Transaction

CHANNEL = "capsule"


def is_stub(element: Element) -> bool:
    return EXTERNAL in element["_system"]


class ImportTransaction(Transaction):
    """Used inside the engine's open transaction."""

    def __init__(self, space: Space, principal: Principal, import_id: str) -> None:
        super().__init__(space, principal, CHANNEL)
        self.origin["import_id"] = import_id
        self._checking = False

    def add_stubs(self, wanted: Iterable[tuple[str, str]]) -> list[str]:
        """An empty element for each kind and sort of external reference. Call it first of all.

        Readers take it for something purged. No observer is told, since nothing was erased.
        """
        ids = []
        for kind, reference in wanted:
            stub = self.create(kind)
            if kind == "concept":
                self.install(None)
                stub["schema_ref"] = SYMBOL_TYPE
            stub["_system"].update({"state": "purged", EXTERNAL: reference})
            ids.append(stub["id"])
        self._write_drafts()
        return ids

    def fill(self, stub_id: str) -> Element:
        """A stub's draft, emptied for the element that has now arrived."""
        draft = self.edit(stub_id)
        draft.pop("schema_ref", None)
        del draft["_system"][EXTERNAL]
        draft["_system"]["origin"] = self.origin
        return draft

    def get(self, element_id: str) -> Element | None:
        """To the schema a stub is unknown, which is not the same as wrong."""
        element = super().get(element_id)
        return None if self._checking and element and is_stub(element) else element

    def _check(self, drafts: list[Element]) -> None:
        originals, self._checking = self._originals, True
        self._originals = {name: each for name, each in originals.items() if not is_stub(each)}
        try:
            super()._check(drafts)
        finally:
            self._originals, self._checking = originals, False

    def _write(self, op: str, before: Element | None, draft: Element) -> Change:
        change = super()._write(op, before, draft)
        if change.before is None or not is_stub(change.before.element):
            return change
        self.space.engine.remove([change.before.record], self.principal.id, "superseded")
        return Change("create", None, change.after)

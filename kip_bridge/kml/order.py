"""Positions in an ordered structural field."""

from kip_bridge.schema import StructuralField


class Order:
    """One element's ordered field, as all the clauses of a statement edit it together.

    An index is a place in the final order, so it does not matter which clause comes first.
    """

    def __init__(self, field: StructuralField, original: list[str]) -> None:
        self._field, self._original = field, original
        self._added: list[tuple[str, object]] = []
        self._removed: list[str] = []

    def edit(self, added: list[tuple[str, object]], removed: list[str]) -> list[str]:
        self._added += added
        self._removed += removed
        return self._field.edit(self._original, self._added, self._removed, unfinished=True)

    def check(self) -> None:
        """Refuse a gap, once the last clause has been applied."""
        self._field.edit(self._original, self._added, self._removed)

"""What an import did."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

Progress: TypeAlias = Callable[[int, int | None], None]
"""Told how many units are done, and of how many if that is known."""


class Skipped(NamedTuple):
    kind: str
    where: str
    """The file, and the line or node in it."""
    reason: str


@dataclass
class ImportReport:
    files: int = 0
    added: int = 0
    """How many sentexes are new. 0 when an import is repeated."""
    counts: Counter[str] = field(default_factory=Counter)
    """What the files hold and what became of it, by name, in the order to show."""
    skipped: list[Skipped] = field(default_factory=list)

    def merge(self, other: "ImportReport") -> None:
        self.files += other.files
        self.added += other.added
        self.counts.update(other.counts)
        self.skipped += other.skipped

"""Rival values for a functional slot: not contradictions, but worth a look."""

from collections import defaultdict
from dataclasses import dataclass

from contexts.clashes import constrained_by, overlap
from contexts.sentex import Sentex
from contexts.terms import Term, show
from contexts.view import View


@dataclass(frozen=True)
class ConflictCandidate:
    predicate: str
    subject: Term
    claims: list[Sentex]

    @property
    def values(self) -> dict[str, list[str]]:
        """Each value, printed, with who gave it."""
        found: dict[str, list[str]] = {}
        for claim in self.claims:
            givers = found.setdefault(show(claim.sentence.items[2]), [])
            if claim.creator and claim.creator not in givers:
                givers.append(claim.creator)
        return found


def conflict_candidates(view: View, context: str | None) -> list[ConflictCandidate]:
    candidates = []
    for predicate, marks in view.theory.functional.by_key.items():
        declared = view.believed(list(marks.values()), context)
        slots = defaultdict(list)
        for claim in view.believed(constrained_by(view, declared[0]), context) if declared else ():
            slots[show(claim.sentence.items[1])].append(claim)
        for claims in slots.values():
            if len({claim.text for claim in claims}) > 1:
                rivals = [c for c in claims if any(_rivals(view, c, other) for other in claims)]
                if rivals:
                    candidates.append(ConflictCandidate(predicate, rivals[0].sentence[1], rivals))
    return sorted(candidates, key=lambda candidate: candidate.claims[0])


def _rivals(view: View, one: Sentex, other: Sentex) -> bool:
    values = one.sentence.items[2], other.sentence.items[2]
    same_number = all(type(value) in (int, float) for value in values) and values[0] == values[1]
    return one.text != other.text and not same_number and overlap(view, one, other)

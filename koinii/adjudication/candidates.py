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
        seen = None if context is None else view.theory.lattice.seen_by(context)
        facts = constrained_by(view, declared[0], seen) if declared else []
        slots: dict[str, dict[object, list[Sentex]]] = defaultdict(lambda: defaultdict(list))
        for claim in view.believed(facts, context):
            _, subject, value = claim.sentence.items
            # 1 and 1.0 are one number, here as in a clash.
            slots[show(subject)][value if type(value) in (int, float) else show(value)].append(
                claim
            )
        for by_value in slots.values():
            if len(by_value) > 1 and (rivals := _rivals(view, list(by_value.values()))):
                candidates.append(ConflictCandidate(predicate, rivals[0].sentence[1], rivals))
    return sorted(candidates, key=lambda candidate: candidate.claims[0])


def _rivals(view: View, groups: list[list[Sentex]]) -> list[Sentex]:
    """The claims that hold at the same time as a claim of another group."""
    return sorted(
        claim
        for own in groups
        for claim in own
        if any(overlap(view, claim, rival) for g in groups if g is not own for rival in g)
    )

"""A proof as a flat list of steps, so that any depth survives JSON."""

from typing import TYPE_CHECKING, NamedTuple

from koinii.operations.results.result import Json, Replies, Result, paged
from koinii.operations.results.sentexes import read_sentex, write_sentex

if TYPE_CHECKING:
    from contexts.proofs import Proof


class Step(NamedTuple):
    proof: "Proof"
    depth: int
    role: str
    """goal, defeater, rule, premise or record, as in `Proof.walk`."""
    parent: int | None
    """The place in the list of the step that this one supports or defeats."""
    reason: int | None
    """Which of the parent's reasons it belongs to."""


def steps_of(goal: "Proof", sight: frozenset[str] | None) -> list[Step]:
    """In reading order. Defeaters and reasons that reach outside `sight` are left out."""

    def seen(*proofs: "Proof | None") -> bool:
        return sight is None or all(p is None or p.sentex.context in sight for p in proofs)

    steps: list[Step] = []
    waiting = [Step(goal, 0, "goal", None, None)]
    while waiting:
        proof, depth, *_ = step = waiting.pop()
        place = len(steps)
        steps.append(step)
        below = [Step(p, depth + 1, "defeater", place, None) for p in proof.defeated_by if seen(p)]
        for number, reason in enumerate(r for r in proof.reasons if seen(r.rule, *r.premises)):
            if reason.rule is None:
                below += [Step(p, depth + 1, "record", place, number) for p in reason.premises]
            else:
                below.append(Step(reason.rule, depth + 1, "rule", place, number))
                below += [Step(p, depth + 2, "premise", place, number) for p in reason.premises]
        waiting += reversed(below)
    return steps


def _write_steps(steps: list[Step], replies: Replies) -> Json:
    items = [
        {
            "depth": depth,
            "role": role,
            "parent": parent,
            "reason": reason,
            "status": proof.status,
            "repeated": proof.repeated,
            "note": proof.note,
            "sentex": write_sentex(proof.sentex, replies),
        }
        for proof, depth, role, parent, reason in steps
    ]
    return paged(steps, items)


def _read_proof(encoded: Json) -> "Proof":
    """Join the items of all pages first."""
    from contexts.proofs import Proof, Reason

    proofs: list[Proof] = []
    for item in encoded["items"]:
        proof = Proof(read_sentex(item["sentex"]), item["status"], repeated=item["repeated"])
        proofs.append(proof)
        if item["role"] == "defeater":
            proofs[item["parent"]].defeated_by.append(proof)
        elif item["role"] != "goal":
            reasons = proofs[item["parent"]].reasons
            if item["reason"] == len(reasons):
                reasons.append(Reason(None, []))
            if item["role"] == "rule":
                reasons[-1].rule = proof
            else:
                reasons[-1].premises.append(proof)
    return proofs[0]


PROOF = Result("proof", _write_steps, _read_proof)

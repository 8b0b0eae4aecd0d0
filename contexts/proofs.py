"""Why a sentex is believed, down to who said what; or what defeats it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from contexts.clashes import literal_of, monotonic_opponents
from contexts.names import GENL_CX
from contexts.sentex import Sentex
from contexts.spans import both, contains, without
from contexts.supports import supports_of
from contexts.view import View


@dataclass(repr=False, eq=False)
class Reason:
    """One support: a firing of `rule` on `premises` or, with no rule, the records behind it."""

    rule: "Proof | None"
    premises: list["Proof"]


@dataclass(repr=False, eq=False)
class Proof:
    sentex: Sentex
    status: str
    """believed, defeated, unsupported (a premise is not believed), outside-period, or removed."""
    reasons: list[Reason] = field(default_factory=list)
    defeated_by: list["Proof"] = field(default_factory=list)
    repeated: bool = False
    """Whether this sentex is explained elsewhere in the tree."""

    def walk(self) -> Iterator[tuple[int, str, "Proof"]]:
        """Each node in reading order, after its depth and its role.

        The roles are goal, rule, premise, record and defeater. A firing's premises come one
        level below its rule.
        """
        waiting = [(0, "goal", self)]
        while waiting:
            depth, _, proof = step = waiting.pop()
            yield step
            below = [(depth + 1, "defeater", defeater) for defeater in proof.defeated_by]
            for reason in proof.reasons:
                if reason.rule is None:
                    below += [(depth + 1, "record", record) for record in reason.premises]
                else:
                    below.append((depth + 1, "rule", reason.rule))
                    below += [(depth + 2, "premise", premise) for premise in reason.premises]
            waiting += reversed(below)

    @property
    def sources(self) -> list[Sentex]:
        """The asserted sentexes in the tree: who said what."""
        return sorted({proof.sentex for _, _, proof in self.walk() if proof.sentex.stated})

    @property
    def note(self) -> str:
        """Who said it and how it stands, in a few words."""
        sentex = self.sentex
        origin = "derived"
        if sentex.stated or sentex.creator:
            origin = f"said by {sentex.creator}" if sentex.creator else "asserted"
        status = sentex.removal or self.status
        notes = [f"{origin} in {sentex.context}"] + [status] * (status != "believed")
        return ", ".join(notes + ["explained elsewhere"] * self.repeated)

    def __str__(self) -> str:
        lead = {"rule": "by rule ", "defeater": "defeated by ", "record": "by record "}
        return "\n".join(
            f"{'  ' * min(depth, 40)}{lead.get(role, '')}#{proof.sentex.handle} "
            f"{proof.sentex.text}  [{proof.note}]"
            for depth, role, proof in self.walk()
        )

    __repr__ = __str__


def explain(view: View, goal: Sentex) -> Proof:
    """Level by level, so each sentex is explained once, where it is nearest the goal."""
    explained: set[int] = set()
    frontier: list[Proof] = []

    def node(sentex: Sentex) -> Proof:
        defeaters = _defeaters(view, sentex)
        proof = Proof(sentex, _status(view, sentex, defeaters))
        if sentex.handle in explained:
            proof.repeated = not sentex.stated
        elif sentex.removed is None:
            explained.add(sentex.handle)
            frontier.append(proof)
            proof.defeated_by = [node(defeater) for defeater in defeaters]
        return proof

    root = node(goal)
    while frontier:
        level = {proof.sentex.handle: proof for proof in frontier}
        frontier.clear()
        supports = supports_of(view.rows.store, level, view.rows.as_of)
        known = view.rows.many({premise for support in supports for premise in support.premises})
        for support in supports:
            # Who sees whom is the setting of a proof rather than a step in it.
            edges = [handle for handle in support.edges if known[handle].predicate != GENL_CX]
            rule = None if support.rule is None else node(known[support.rule])
            premises = [node(known[handle]) for handle in (*support.facts, *edges)]
            level[support.conclusion].reasons.append(Reason(rule, premises))
    return root


def _defeaters(view: View, sentex: Sentex) -> list[Sentex]:
    if sentex.removed is not None or sentex.held == sentex.period:
        return []
    doubted = without(sentex.period, sentex.held)
    rivals = monotonic_opponents(view, literal_of(sentex.sentence), sentex.context)
    return [other for _, other, during in rivals if both(both(during, other.label[1]), doubted)]


def _status(view: View, sentex: Sentex, defeaters: list[Sentex]) -> str:
    if sentex.removed is not None:
        return "removed"
    if sentex.holds_at(view.at):
        return "believed"
    if view.at is not None and not contains(sentex.period, view.at):
        return "defeated" if defeaters and not sentex.belief else "outside-period"
    return "defeated" if defeaters else "unsupported"

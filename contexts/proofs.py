"""Why a sentex is believed, down to who said what; or what defeats it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from contexts.clashes import literal_of, monotonic_opponents
from contexts.errors import excerpt
from contexts.instants import to_iso
from contexts.names import GENL_CX
from contexts.sentex import MONOTONIC, Sentex
from contexts.spans import both, contains, without
from contexts.supports import supports_of
from contexts.view import View

_DEEPEST_PRINTED = 12


@dataclass(repr=False, eq=False)
class Reason:
    """One support: a firing of `rule` on `premises` or, with no rule, the records behind it."""

    rule: "Proof | None"
    premises: list["Proof"]


@dataclass(repr=False, eq=False)
class Proof:
    sentex: Sentex
    status: str
    """believed, defeated, unsupported (a premise is not believed), blocked (by an exception that
    holds at this time), outside-period, or removed."""
    reasons: list[Reason] = field(default_factory=list)
    defeated_by: list["Proof"] = field(default_factory=list)
    repeated: bool = False
    """Whether this sentex is explained elsewhere in the tree."""

    def walk(self, deepest: int | None = None) -> Iterator[tuple[int, str, "Proof"]]:
        """Each node in reading order, after its depth and its role.

        The roles are goal, rule, premise, record and defeater. A firing's premises come one
        level below its rule. Nodes at `deepest` or below are not opened.
        """
        waiting = [(0, "goal", self)]
        while waiting:
            depth, _, proof = step = waiting.pop()
            yield step
            if deepest is not None and depth >= deepest:
                continue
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
        if sentex.stated or (sentex.creator and not any(r.rule for r in self.reasons)):
            origin = f"said by {sentex.creator}" if sentex.creator else "asserted"
        notes = [f"{origin} in {sentex.context}"]
        if sentex.belief == MONOTONIC and sentex.patches is None:
            notes.append("monotonic")
        for word, moment in (("from", sentex.valid_from), ("until", sentex.valid_until)):
            if moment is not None:
                notes.append(f"{word} {to_iso(moment)}")
        if sentex.removal:
            notes.append(sentex.removal + (f" by {sentex.removed_by}" if sentex.removed_by else ""))
        elif self.status != "believed":
            notes.append(self.status)
        return ", ".join(notes + ["explained elsewhere"] * self.repeated)

    def __str__(self) -> str:
        """A long chain is cut into parts, each of which starts at the margin again."""
        lead = {"rule": "by rule ", "defeater": "defeated by ", "record": "by record "}
        parts, printed = [self], []
        for part in parts:
            lines = []
            for depth, role, proof in part.walk(_DEEPEST_PRINTED):
                note = proof.note
                if depth >= _DEEPEST_PRINTED and (proof.reasons or proof.defeated_by):
                    parts.append(proof)
                    note += ", continued below"
                handle, text = proof.sentex[:2]
                text = excerpt(text) if role == "record" else text
                lines.append(f"{'  ' * depth}{lead.get(role, '')}#{handle} {text}  [{note}]")
            printed.append("\n".join(lines))
        return "\n\n".join(printed)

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
        drawn = set()
        # A support with a premise that the reader may not see is left out.
        for support in (s for s in supports if s.premises <= known.keys()):
            proof = level[support.conclusion]
            in_time = both(support.during, view.window)
            believed = all(known[premise].holds_at(view.at) for premise in support.premises)
            if proof.status == "believed" and not (in_time and believed):
                continue
            if proof.status == "unsupported" and support.rule and believed and not in_time:
                proof.status = "blocked"
            # Who sees whom is the setting of a proof rather than a step in it.
            edges = [handle for handle in support.edges if known[handle].predicate != GENL_CX]
            steps = (*support.facts, *edges)
            if (key := (support.conclusion, support.rule, steps)) not in drawn:
                drawn.add(key)
                rule = None if support.rule is None else node(known[support.rule])
                proof.reasons.append(Reason(rule, [node(known[handle]) for handle in steps]))
    return root


def _defeaters(view: View, sentex: Sentex) -> list[Sentex]:
    """Those that defeat it at the view's time; or, outside its period, at any time."""
    doubted = without(sentex.period, sentex.held)
    if both(sentex.period, view.window):
        doubted = both(doubted, view.window)
    if sentex.removed is not None or not doubted:
        return []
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

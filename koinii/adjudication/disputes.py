"""Disputes as people read them: one for each sentence, with who is on each side."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf

from contexts.clashes import (
    NEGATION,
    Split,
    clash_between,
    declared_clashes,
    negation_batches,
    overlap,
)
from contexts.engine import Engine
from contexts.sentences import Literal
from contexts.sentex import MONOTONIC, Sentex
from contexts.terms import List, Term, handle_of
from contexts.view import View
from koinii.adjudication.marks import Marks
from koinii.conversation.pages import Page
from koinii.shortlists.negations import possibly_opposed
from koinii.vocabulary import ENDORSES, NOTIFIED, STALE

Sides = tuple[str, list[Sentex], list[Sentex]]


@dataclass(frozen=True)
class Dispute:
    sentence: List
    kind: str
    """negation, disjoint or functional."""
    claims: list[Sentex]
    counterclaims: list[Sentex]
    supporters: list[str]
    """Who made or endorsed one of the claims."""
    opponents: list[str]
    state: str
    """stale if any pair of its sides is; open if any is unmarked; otherwise notified."""

    @property
    def pair(self) -> tuple[int, int]:
        """The oldest claim on each side, by which rulings know this dispute."""
        return self.claims[0].handle, self.counterclaims[0].handle

    def __str__(self) -> str:
        rival = "" if self.kind == NEGATION else f" against {self.counterclaims[0].text}"
        pro, con = (", ".join(side) or "no agent" for side in (self.supporters, self.opponents))
        return f"{self.sentence}{rival}: for {pro}; against {con} [{self.state}]"

    @property
    def is_conflict(self) -> bool:
        """Whether both sides are monotonic, so that no further ruling can settle it."""
        sides = (self.claims, self.counterclaims)
        return all(any(sentex.belief == MONOTONIC for sentex in side) for side in sides)


def opposed(
    view: View,
    meet: Callable[[str, str], bool],
    contexts: frozenset[str] | None,
    after: int = 0,
    engine: Engine | None = None,
) -> Iterator[Sides]:
    """The two sides of each disputed sentence, in the order of their oldest counterclaims, from
    the handle `after` on. `meet` says which contexts are set against which.

    Each sentex needs only one opponent to count, so a large split is not tried pair by pair.
    Given the view's `engine`, a read of the present skips the negations that oppose nothing.
    """

    def facing(side: list[Sentex], rivals: list[Sentex]) -> list[Sentex]:
        return [
            sentex
            for sentex in side
            if any(meet(sentex.context, r.context) and overlap(view, sentex, r) for r in rivals)
        ]

    if engine is None or view.rows.as_of is not None:
        keys = view.rows.negated_keys(after)
    else:
        keys = possibly_opposed(engine, contexts, after)
    found = list(_declared(view, contexts))
    for through, splits in negation_batches(view.rows, contexts, keys):
        for positives, negatives in splits:
            positives, negatives = view.believed(positives), view.believed(negatives)
            if claims := facing(positives, negatives):
                found.append((NEGATION, claims, facing(negatives, claims)))
        found.sort(key=lambda sides: (_begun(sides), sides[1][0]))
        ready = bisect_right(found, through, key=_begun)
        yield from found[bisect_right(found, after, key=_begun) : ready]
        del found[:ready]


def meeting_in(view: View, seen: frozenset[str] | None) -> Callable[[str, str], bool]:
    """All that one context sees are set against each other; otherwise, any with a common viewer."""
    return view.theory.lattice.have_common_viewer if seen is None else lambda one, other: True


def _begun(sides: Sides) -> int:
    return sides[2][0].handle


def _declared(view: View, contexts: frozenset[str] | None) -> Iterator[Sides]:
    declared: dict[tuple[str, ...], tuple[set[Sentex], set[Sentex]]] = {}
    for kind, one, other in declared_clashes(view, contexts):
        first, second = (one, other) if one.text < other.text else (other, one)
        sides = declared.setdefault((kind, first.text, second.text), (set(), set()))
        sides[0].add(first)
        sides[1].add(second)
    for (kind, _, _), sides in declared.items():
        older, newer = sorted(map(sorted, sides))
        yield kind, older, newer


def disputes_in(
    view: View,
    context: str | None,
    limit: int | None = None,
    after: int = 0,
    engine: Engine | None = None,
) -> Page[Dispute]:
    seen = None if context is None else view.theory.lattice.seen_by(context)
    groups: list[Sides] = []
    truncated = False
    for sides in opposed(view, meeting_in(view, seen), seen, after, engine):
        # One counterclaim can begin several disputes, and the cursor cannot come between them.
        if truncated := len(groups) >= (limit or inf) and _begun(sides) > _begun(groups[-1]):
            break
        groups.append(sides)
    page = Page(describe(view, groups, seen))
    page.cursor, page.truncated = _begun(groups[-1]) if groups else after, truncated
    return page


def describe(view: View, groups: list[Sides], contexts: frozenset[str] | None) -> list[Dispute]:
    handles = [sentex.handle for _, pro, con in groups for sentex in pro + con]
    endorsers = defaultdict(list)
    for reply in view.rows.where_in("predicate = ? AND target IN ({})", handles, ENDORSES):
        in_sight = contexts is None or reply.context in contexts
        # An endorsement that its author has disregarded lends no name.
        if in_sight and not reply.negated and view.believed([reply], reply.context, exact=True):
            endorsers[handle_of(reply.sentence.items[-1])].append(reply)
    marks = Marks(view.rows, [claim for _, pro, _ in groups for claim in pro])

    def names(side: list[Sentex]) -> list[str]:
        backing = sorted(side + [reply for sentex in side for reply in endorsers[sentex.handle]])
        return list(dict.fromkeys(sentex.creator for sentex in backing if sentex.creator))

    def state(split: Split) -> str:
        return (marks.all and state_of(view, marks, split)) or "open"

    return [
        Dispute(pro[0].sentence, kind, pro, con, names(pro), names(con), state((pro, con)))
        for kind, pro, con in groups
    ]


def state_of(view: View, marks: Marks, split: Split) -> str | None:
    """The most pressing state among the pairs of `split` that clash; None if none does."""

    def clash(one: Sentex, other: Sentex) -> bool:
        if one.negated != other.negated and one.positive == other.positive:
            meet = view.theory.lattice.have_common_viewer(one.context, other.context)
            return meet and overlap(view, one, other)
        return clash_between(view, one, other) is not None

    for state, parts in (
        ("stale", marks.divide(split, STALE, marked=True)),
        ("open", marks.divide(split, NOTIFIED, STALE, marked=False)),
        ("notified", [split]),
    ):
        if any(clash(one, other) for ones, others in parts for one in ones for other in others):
            return state
    return None


def argue(view: View, sentence: Term, context: str | None) -> str:
    """true, false, unknown, or contradiction: whether the sentence holds, and its negation."""
    literal = Literal(sentence)
    holds, fails = (view.holds(literal.positive, sign, context) for sign in (False, True))
    if literal.negated:
        holds, fails = fails, holds
    if holds:
        return "contradiction" if fails else "true"
    return "false" if fails else "unknown"

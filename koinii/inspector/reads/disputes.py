"""Open disputes a page at a time, each found from the newest claim that keeps it open."""

from collections.abc import Iterator
from functools import cache

from contexts.clashes import NEGATION, declared_opponents, literal_of, overlap
from contexts.sentex import Sentex
from koinii import vocabulary
from koinii.adjudication.disputes import Dispute, Sides, describe
from koinii.inspector.reads.cards import card, cards, roll
from koinii.inspector.reads.lens import Json, Lens
from koinii.inspector.reads.neighbourhood import Judge
from koinii.inspector.reads.threads import replies_by
from koinii.inspector.reads.walks import gather, merged, negations, newest

PAGE = 15
_MOST_GROUNDS = 6


def open_disputes(lens: Lens, before: int | None, size: int) -> tuple[list[Dispute], int | None]:
    theory, walk = lens.view.theory, negations(lens, before)
    kinds = {name for kind in theory.disjoint.by_key for name in theory.taxonomy.subtypes(kind)}
    if constrained := kinds | theory.functional.by_key.keys():
        walk = merged(walk, newest(lens, lens.seen, constrained.__contains__, before))
    found, cursor = gather(lens, walk, _Finder(lens).ending_with, size)
    return [describe(lens.view, [sides], lens.seen)[0] for sides in found], cursor


class _Finder:
    def __init__(self, lens: Lens) -> None:
        self._lens, self._view = lens, lens.view
        # A large split meets the same sentence once for each of its holders.
        self._holders = cache(self._find_holders)
        self._negation = cache(self._find_negation)
        self._rivals = cache(self._find_rivals)

    def ending_with(self, sentex: Sentex) -> Iterator[Sides]:
        if sentex.removed is not None or not sentex.holds_at(self._view.at):
            return
        literal = literal_of(sentex.sentence)
        if sentex.negated:
            sides = self._negation(literal.key)
            if sides[2] and sides[2][-1] == sentex:
                yield sides
        elif self._view.theory.constrains(literal):
            for kind, text in self._rivals(sentex):
                facing = {
                    one: self._rivals(one).get((kind, text), [])
                    for one in self._holders(literal.key, False)
                }
                ones = [one for one, rivals in facing.items() if rivals]
                others = sorted({other for rivals in facing.values() for other in rivals})
                if max(ones + others) == sentex:
                    yield kind, min(ones, others), max(ones, others)

    def _find_holders(self, key: str, negated: bool) -> list[Sentex]:
        found = self._view.believed(self._view.rows.with_key(key, negated))
        return [sentex for sentex in found if self._lens.sees(sentex.context)]

    def _find_negation(self, key: str) -> Sides:
        view, lens = self._view, self._lens

        def clash(one: Sentex, other: Sentex) -> bool:
            meet = lens.context or lens.lattice.have_common_viewer(one.context, other.context)
            return bool(meet) and overlap(view, one, other)

        denials = self._holders(key, True)
        claims = [s for s in self._holders(key, False) if any(clash(s, d) for d in denials)]
        return NEGATION, claims, [d for d in denials if any(clash(s, d) for s in claims)]

    def _find_rivals(self, fact: Sentex) -> dict[tuple[str, str], list[Sentex]]:
        found: dict[tuple[str, str], list[Sentex]] = {}
        literal = literal_of(fact.sentence)
        for kind, rival, during in declared_opponents(self._view, literal, fact.context):
            if self._lens.sees(rival.context) and overlap(self._view, fact, rival, during):
                found.setdefault((kind, rival.text), []).append(rival)
        return found


def disputes(lens: Lens, before: int | None = None) -> Json:
    found, cursor = open_disputes(lens, before, PAGE)
    judge = Judge(lens)
    return {"items": [dispute_card(lens, judge, dispute) for dispute in found], "cursor": cursor}


def dispute_card(lens: Lens, judge: Judge, dispute: Dispute) -> Json:
    pro, con = dispute.claims, dispute.counterclaims
    return {
        "kind": dispute.kind,
        "state": dispute.state,
        "conflict": dispute.is_conflict,
        "channel": lens.channel_of(pro[0]),
        "sides": [
            _side(lens, judge, pro, con, dispute.supporters),
            _side(lens, judge, con, pro, dispute.opponents),
        ],
    }


def _side(
    lens: Lens, judge: Judge, claims: list[Sentex], rivals: list[Sentex], agents: list[str]
) -> Json:
    disputing = replies_by(lens, vocabulary.DISPUTES, rivals)
    grounds = replies_by(lens, vocabulary.JUSTIFIES, claims + disputing)
    first = min(claims, key=lambda claim: claim.creator is None)
    return {
        "claim": card(lens, first),
        "standing": judge(first),
        **roll(agents),
        "grounds": cards(lens, grounds[:_MOST_GROUNDS]),
        "more_grounds": len(grounds) > _MOST_GROUNDS,
        "derived": any(not claim.stated and claim.creator is None for claim in claims),
    }

"""Strategies that go by who holds what, and not by evidence."""

from functools import lru_cache
from typing import Any

from pydantic import PositiveInt, validate_call

from contexts.sentences import negate
from contexts.terms import List
from koinii.simulation.board import Heard
from koinii.simulation.settings import Chance
from koinii.simulation.situation import Move, Situation
from koinii.simulation.strategies.speech import Speech, original

# The same few sentences are denied on every turn.
_opposite = lru_cache(maxsize=1024)(negate)


class Conformist:
    """Follows a ruling, or else the side of over `threshold` of the neighbours who have one.

    That side needs `quorum` of them. It endorses them or, with `repeats`, says it in its own
    voice, which then outlives their retractions.
    """

    @validate_call
    def __init__(
        self, *, threshold: Chance = 0.5, quorum: PositiveInt = 1, repeats: bool = False
    ) -> None:
        self._threshold = threshold
        self._quorum = quorum
        self._repeats = repeats

    def __call__(self, me: Situation) -> list[dict[str, Any]]:
        speech = Speech(me)
        for issue in me.issues:
            ruling = me.ruling(issue)
            side = ruling.sentence if ruling else self._majority(me, issue)
            if side is None or speech.has_said(side):
                continue
            if ruling:
                speech.second(ruling)
            elif self._repeats:
                speech.assert_(side)
            else:
                speech.second(original(me.holders(side)))
        return speech.moves

    def _majority(self, me: Situation, issue: List) -> List | None:
        denial = _opposite(issue)
        ayes, noes = me.count(issue), me.count(denial)
        most = max(ayes, noes)
        if ayes == noes or most < self._quorum or most <= self._threshold * (ayes + noes):
            return None
        return issue if ayes > noes else denial


class Voter:
    """The voter model: copies one neighbour, drawn at random.

    With the chance `noise` it changes sides unprompted instead.
    """

    @validate_call
    def __init__(self, *, noise: Chance = 0.0) -> None:
        self._noise = noise

    def __call__(self, me: Situation) -> list[Move]:
        return [move for issue in me.issues if (move := self._update(me, issue))]

    def _update(self, me: Situation, issue: List) -> Move | None:
        own = me.position(issue)
        held = own.sentence if own else None
        if held and self._noise and me.random.random() < self._noise:
            return _change(own, _opposite(held), [])
        model = me.position(issue, me.random.choice(me.neighbours)) if me.neighbours else None
        if model and model.sentence and model.sentence != held:
            return _change(own, model.sentence, [model.handle])
        others = [_opposite(held)] if held else [issue, _opposite(issue)]
        may_change = (held and self._noise) or any(map(me.count, others))
        return {"op": "wait"} if may_change else None


def _change(own: Heard | None, sentence: List, prompted_by: list[int]) -> Move:
    if own is None:
        return {"op": "claim", "sentence": sentence, "prompted_by": prompted_by}
    return {"op": "revise", "target": own.handle, "sentence": sentence, "prompted_by": prompted_by}

"""Strategies that do not say what the evidence shows."""

from typing import Any

from pydantic import validate_call

from contexts.sentences import negate
from contexts.terms import List
from koinii.simulation.settings import Chance
from koinii.simulation.situation import Situation
from koinii.simulation.strategies.evidence import Scales
from koinii.simulation.strategies.reasoners import Reasoner, facts_known
from koinii.simulation.strategies.speech import Speech, evidence_question, unchallenged


class Zealot:
    """Keeps the side that it opened with, or that its own knowledge favours, whatever it hears.

    It disputes the other side, and refuses a request for evidence that it cannot meet.
    """

    @validate_call
    def __init__(self) -> None:
        self._creed: list[List] | None = None

    def __call__(self, me: Situation) -> list[dict[str, Any]]:
        if self._creed is None:
            scales = Scales(me)
            sides = (me.position(issue) or scales.verdict(issue) for issue in me.issues)
            self._creed = [side.sentence for side in sides if side and side.sentence]
        speech = Speech(me)
        questions = [move for move in me.news if move.op == "query"]
        for tenet in self._creed:
            ground = me.note(tenet)
            if not speech.has_said(tenet):
                speech.justify(speech.assert_(tenet, []), ground)
            if rival := unchallenged(me, negate(tenet)):
                speech.add("dispute", target=rival.handle, reason=ground)
            for question in questions:
                if question.content == evidence_question(me, tenet):
                    if ground:
                        speech.add("answer", target=question.handle, content=ground)
                    else:
                        speech.add("refuse", target=question.handle)
        return speech.moves


class Liar(Reasoner):
    """Works out what is true, and says the opposite.

    `boldness` is the chance that it also denies each fact that it knows.
    """

    _PRETEXT = "I checked this myself."

    @validate_call
    def __init__(self, *, boldness: Chance = 1.0) -> None:
        super().__init__()
        self._boldness = boldness

    def prepare(self) -> None:
        draw = self.me.random.random
        self._denied = [fact for fact in facts_known(self.me) if draw() < self._boldness]

    def consider(self, issue: List) -> None:
        if case := self.scales.verdict(issue):
            self._deny(case.sentence)

    def converse(self) -> None:
        for fact in self._denied:
            self._deny(fact)

    def _deny(self, truth: List) -> None:
        speech, lie = self.speech, negate(truth)
        if speech.has_said(lie):
            return
        if rival := unchallenged(self.me, truth):
            speech.withdraw(truth)
            speech.add("dispute", target=rival.handle, reason=self._PRETEXT, prompted_by=[])
        else:
            speech.justify(speech.assert_(lie, []), self._PRETEXT)

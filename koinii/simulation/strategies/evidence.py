"""Weighing evidence: what an agent accepts goes into its mind, where the rules work on it."""

from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import NamedTuple

from contexts import names
from contexts.errors import KoiniiError
from contexts.sentences import negate
from contexts.sentex import Sentex
from contexts.terms import List
from koinii.simulation.board import Heard, issue_of
from koinii.simulation.situation import MIND, Situation


class Case(NamedTuple):
    """The argument for one side of an issue."""

    sentence: List
    weight: float
    """How many separate proofs it has; infinite if the agent saw it for itself."""
    facts: list[List]
    rules: list[List]


class Scales:
    """Others' word is taken on evidence, never on an issue: that has to follow from evidence."""

    def __init__(self, me: Situation, credible: Callable[[list[Heard]], bool] = bool) -> None:
        self._me = me
        self._credible = credible
        self._settled = {issue_of(s) for s in (*me.issues, *me.knows, *me.background)}
        self._accepted: dict[str, tuple[List, int]] = {}
        self._cases: dict[List, Case] = {}

    def listen(self, news: list[Heard]) -> list[List]:
        """Bring the mind up to date, and return the evidence that it no longer accepts."""
        me, mentioned = self._me, {}
        for move in news:
            about = me.move(move.target) if move.op == "justify" and move.target else move
            if about and about.sentence and issue_of(about.sentence) not in self._settled:
                mentioned[issue_of(about.sentence)] = about.sentence
        dropped = []
        for issue, sentence in mentioned.items():
            old, handle = self._accepted.get(issue, (None, 0))
            new = self._better_attested(sentence)
            if new == old:
                continue
            self._cases.clear()
            if old is not None:
                del self._accepted[issue]
                dropped.append(old)
                if (stored := me.mind.sentex(handle)) and stored.stated:
                    me.mind.retract(handle)
            if new is not None:
                # What cannot be squared with what it knows, as by `disjoint`, is not accepted.
                with suppress(KoiniiError):
                    self._accepted[issue] = new, me.mind.assert_(new, MIND)
        return dropped

    def _better_attested(self, sentence: List) -> List | None:
        me, opposite = self._me, negate(sentence)
        if (ruling := me.ruling(sentence)) is not None:
            return ruling.sentence
        one, other = (
            len(holders) if self._credible(holders) else 0
            for holders in (me.holders(sentence), me.holders(opposite))
        )
        return None if one == other else sentence if one > other else opposite

    def accepts(self, sentence: List) -> bool:
        return self._accepted.get(issue_of(sentence), (None,))[0] == sentence

    def verdict(self, issue: List) -> Case | None:
        """The stronger side; None if they weigh the same."""
        pro, con = self.case(issue), self.case(negate(issue))
        return None if pro.weight == con.weight else pro if pro.weight > con.weight else con

    def case(self, sentence: List) -> Case:
        if sentence not in self._cases:
            self._cases[sentence] = self._argue(sentence)
        return self._cases[sentence]

    def _argue(self, sentence: List) -> Case:
        me = self._me
        if not (me.knows or me.background or self._accepted):
            return Case(sentence, 0, [], [])
        found = me.mind.match(sentence, MIND)
        if not found:
            # It may still hold through `genl`, which stores no conclusion.
            return Case(sentence, len(me.mind.ask(sentence, MIND)), [], [])
        if sentence in me.knows or sentence in me.background:
            return Case(sentence, inf, [], [])
        proof = me.mind.why(found[0].handle)
        sound = [
            parts
            for reason in proof.reasons
            if (parts := [*reason.premises, *filter(None, [reason.rule])])
            and all(part.status == "believed" for part in parts)
        ]
        sources: dict[Sentex, None] = {
            source: None for parts in sound for part in parts for source in part.sources
        }
        stated = [source for source in sources if source.believed]
        return Case(
            sentence,
            len(sound) + proof.sentex.asserted,
            [
                source.sentence
                for source in stated
                if source.predicate != names.IMPLIES and source.sentence not in me.background
            ],
            [source.sentence for source in stated if source.predicate == names.IMPLIES],
        )

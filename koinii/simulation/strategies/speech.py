"""Putting a turn's moves together: the idioms that the built-in strategies share."""

from collections.abc import Sequence
from typing import Any

from contexts.sentences import negate
from contexts.terms import List
from koinii.simulation.board import Heard
from koinii.simulation.situation import Situation

Reference = int | str
"""A handle, or the label of an earlier move of this turn."""


def as_prose(clause: str) -> str:
    return clause if clause.startswith("(") else f"{clause[:1].upper()}{clause[1:]}."


def evidence_question(me: Situation, sentence: List) -> str:
    return f"What is the evidence that {me.words(sentence)}?"


def asks_for_evidence(question: Heard) -> bool:
    return str(question.content).startswith("What is the evidence that ")


def original(holders: Sequence[Heard]) -> Heard:
    """The oldest claim among them or, if it heard only endorsements, the oldest of those."""
    return min(holders, key=lambda move: (move.op != "claim", move.handle))


def unchallenged(me: Situation, sentence: List) -> Heard | None:
    """A neighbour's claim of this sentence, unless someone has disputed one already."""
    claims = [move for move in me.holders(sentence) if move.op == "claim"]
    if not claims or me.ruling(sentence) or any(me.replies(c.handle, "dispute") for c in claims):
        return None
    return min(claims)


class Speech:
    def __init__(self, me: Situation) -> None:
        self._me = me
        self.moves: list[dict[str, Any]] = []
        self._presented: dict[List, Reference] = {}

    def add(self, op: str, **fields: Any) -> str:
        """Add a move, and return its label."""
        label = f"move {len(self.moves)}"
        self.moves.append({"op": op, "as": label, **fields})
        return label

    def has_said(self, sentence: List) -> bool:
        position = self._me.position(sentence)
        return sentence in self._presented or bool(position and position.sentence == sentence)

    def present(self, fact: List) -> Reference:
        """See to it that its listeners have a piece of evidence, and return what to cite."""
        if fact not in self._presented:
            self._presented[fact] = self._present(fact)
        return self._presented[fact]

    def _present(self, fact: List) -> Reference:
        me = self._me
        own = [move for move in me.commitments(fact) if move.sentence == fact]
        if not (known := own + me.holders(fact)):
            claim = self.add("claim", sentence=fact)
            self.justify(claim, me.note(fact))
            return claim
        source = original(known).handle
        if not own and (fact in me.knows or not me.all_hear_all):
            self.add("endorse", target=source)
        return source

    def justify(
        self, target: Reference, ground: str | None, cites: Sequence[Reference] = ()
    ) -> None:
        if ground or cites:
            self.add("justify", target=target, ground=ground, cites=cites)

    def withdraw(self, sentence: List, keep: Heard | None = None) -> None:
        """Take back each of its moves that stand behind this sentence."""
        me = self._me
        for move in reversed(me.commitments(sentence)):
            if move.sentence != sentence or move is keep:
                continue
            self.add("retract", target=move.handle)
            if move.op == "endorse" and move.target:
                for ground in me.replies(move.target, "justify"):
                    if ground.agent == me.name:
                        self.add("retract", target=ground.handle)

    def assert_(self, sentence: List, prompted_by: Sequence[Reference] | None = None) -> str:
        """Claim it in its own voice, as a correction if it had claimed the opposite."""
        opposite, old = negate(sentence), self._own_claim(negate(sentence))
        self.withdraw(opposite, keep=old)
        if old:
            return self.add("revise", target=old.handle, sentence=sentence, prompted_by=prompted_by)
        return self.add("claim", sentence=sentence, prompted_by=prompted_by)

    def second(self, move: Heard, prompted_by: Sequence[Reference] | None = None) -> None:
        """Come round to another's position."""
        assert move.sentence is not None
        self.withdraw(negate(move.sentence))
        self.add("endorse", target=move.handle, prompted_by=prompted_by)

    def has_claimed(self, sentence: List) -> bool:
        return self._own_claim(sentence) is not None

    def _own_claim(self, sentence: List) -> Heard | None:
        commitments = self._me.commitments(sentence)
        return next((m for m in commitments if m.op == "claim" and m.sentence == sentence), None)

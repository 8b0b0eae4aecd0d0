"""An index of the moves made so far: who hears each, and who holds what.

The channel sees every agent, and `genlCx` is transitive, so contexts cannot say who hears whom.
Agents read this index instead, which also keeps a turn's cost apart from the length of the run.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from contexts.terms import List, Term, show


class Heard(NamedTuple):
    """A move, as those who hear its speaker get it."""

    handle: int
    round: int
    agent: str
    op: str
    """As in a move, or "swept". That and "retract" say that the move `handle` has gone."""
    sentence: List | None = None
    """What the speaker stands behind by a claim, an endorsement, a dispute or a ruling."""
    target: int | None = None
    content: Term = None
    """The question, answer or ground, or a vote's stance."""

    def as_data(self) -> dict[str, Any]:
        """The fields that it has, with terms printed."""
        return {
            field: value if isinstance(value, str | int) else show(value)
            for field, value in self._asdict().items()
            if value is not None
        }


def issue_of(sentence: List) -> str:
    """The printed sentence less its `not`: what both sides of a disagreement share."""
    text = sentence.text
    return text[5:-1] if text.startswith("(not ") else text


def is_denial(sentence: List) -> bool:
    return sentence.text.startswith("(not ")


class Board:
    """`hears` gives each agent's speakers, or is None when all hear all."""

    def __init__(self, names: Sequence[str], hears: Mapping[str, Sequence[str]] | None) -> None:
        self.names = tuple(names)
        self.hears = hears
        self.round = 0
        self.moves: dict[int, Heard] = {}
        """Every move made, standing or not."""
        self.standing: dict[int, Heard] = {}
        self.by_agent: dict[str, dict[int, Heard]] = defaultdict(dict)
        self.commitments: dict[tuple[str, str], list[Heard]] = {}
        """By agent and issue, oldest first. The last is the agent's position."""
        self.sides: dict[str, dict[str, Heard]] = defaultdict(dict)
        """By printed sentence, the agents whose position it is, each with the move that says so."""
        self.naming: dict[int, list[int]] = {}
        """By handle, the moves that reply to it or cite it."""
        self.rulings: dict[str, Heard] = {}
        self.public: set[int] = set()
        """What all hear whoever said it: rulings, and the claims put to a vote."""
        self.disputed: dict[str, int] = {}
        """The issues with agents on both sides and no ruling, and the round in which each began."""
        self.log: list[Heard] = []
        self._read_to = dict.fromkeys(names, 0)
        self._inboxes: dict[str, list[Heard]] = {name: [] for name in names}
        self._speakers = {name: {name, *heard} for name, heard in (hears or {}).items()}
        self._audience: dict[str, list[str]] = defaultdict(list)
        for listener, speakers in self._speakers.items():
            for speaker in speakers:
                self._audience[speaker].append(listener)

    def reaches(self, move: Heard, listener: str) -> bool:
        if self.hears is None or move.handle in self.public:
            return True
        return move.agent in self._speakers[listener]

    def collect(self, listener: str) -> tuple[list[Heard], slice]:
        """What has reached `listener` since it last collected, its own moves included.

        It is a part of a list, left uncopied because many strategies never read it.
        """
        if self.hears is None:
            start, self._read_to[listener] = self._read_to[listener], len(self.log)
            return self.log, slice(start, len(self.log))
        news, self._inboxes[listener] = self._inboxes[listener], []
        return news, slice(None)

    def add(self, move: Heard, named: Sequence[int] = ()) -> None:
        self.moves[move.handle] = self.standing[move.handle] = move
        self.by_agent[move.agent][move.handle] = move
        for handle in named:
            self.naming.setdefault(handle, []).append(move.handle)
        if move.sentence is not None:
            issue = issue_of(move.sentence)
            if move.op == "rule":
                self.rulings[issue] = move
                self.public.add(move.handle)
                self.disputed.pop(issue, None)
            else:
                self.commitments.setdefault((move.agent, issue), []).append(move)
                self._take_side(move.agent, issue)
        self._announce(move)

    def remove(self, handle: int, op: str) -> None:
        move = self.standing.pop(handle)
        del self.by_agent[move.agent][handle]
        if move.sentence is not None:
            issue = issue_of(move.sentence)
            self.commitments[move.agent, issue].remove(move)
            self._take_side(move.agent, issue)
        self._announce(Heard(handle, self.round, move.agent, op, move.sentence, move.target))

    def position(self, agent: str, issue: str) -> Heard | None:
        commitments = self.commitments.get((agent, issue))
        return commitments[-1] if commitments else None

    def camps(self, issue: str) -> tuple[dict[str, Heard], dict[str, Heard]]:
        """Those who affirm it, and those who deny it."""
        return self.sides[issue], self.sides[f"(not {issue})"]

    def _take_side(self, agent: str, issue: str) -> None:
        ayes, noes = self.camps(issue)
        ayes.pop(agent, None)
        noes.pop(agent, None)
        if commitments := self.commitments[agent, issue]:
            # The first move for its present side is the one that others reply to.
            latest = str(commitments[-1].sentence)
            for move in commitments:
                if str(move.sentence) == latest:
                    self.sides[latest][agent] = move
                    break
        if ayes and noes and issue not in self.rulings:
            self.disputed.setdefault(issue, self.round)
        else:
            self.disputed.pop(issue, None)

    def _announce(self, move: Heard) -> None:
        self.log.append(move)
        if self.hears is None:
            return
        for listener in self.names if move.op == "rule" else self._audience[move.agent]:
            self._inboxes[listener].append(move)

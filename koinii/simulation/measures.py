"""What is measured after each round. Only public positions count."""

from collections.abc import Collection, Sequence
from typing import Any

from contexts.sentences import negate
from contexts.terms import List
from koinii.simulation.board import Board, Heard, issue_of

Row = dict[str, Any]


class Meter:
    """`uncounted` is the arbiter, who is not expected to take sides."""

    def __init__(
        self, board: Board, issues: Sequence[List], truth: Sequence[List], uncounted: str | None
    ) -> None:
        self._board = board
        self._issues = dict.fromkeys(issue.text for issue in issues)
        self._truth = [sentence.text for sentence in dict.fromkeys(truth)]
        self._errors = [negate(sentence).text for sentence in dict.fromkeys(truth)]
        self._uncounted = uncounted
        self._size = max(len(board.names) - (uncounted is not None), 1)
        self._last_side: dict[tuple[str, str], List] = {}
        self._leader: str | None = None
        self._credit = 0
        self.influence = dict.fromkeys(board.names, 0.0)
        self.moves = self._changes = 0

    def changes_mind(self, move: Heard) -> bool:
        """Count a move, and say whether its speaker has taken a new side on an issue by it."""
        self.moves += 1
        if move.sentence is None or (issue := issue_of(move.sentence)) not in self._issues:
            return False
        if self._last_side.get((move.agent, issue)) == move.sentence:
            return False
        self._last_side[move.agent, issue] = move.sentence
        self._changes += 1
        return True

    def credit(self, agents: Collection[str]) -> None:
        """Share one change of mind among those who brought it about."""
        influence = self.influence
        self._credit += bool(agents)
        for agent in agents:
            influence[agent] += 1 / len(agents)
            if self._leader is None or influence[agent] > influence[self._leader]:
                self._leader = agent

    def close_round(self, commit: int) -> Row:
        largest = [max(map(self._heads, self._board.camps(issue))) for issue in self._issues]
        leader, sides = self._leader, self._board.sides
        row = {
            "round": self._board.round,
            "commit": commit,
            "moves": self.moves,
            "changes": self._changes,
            "agreement": self._share(largest),
            "open_disputes": len(self._board.disputed),
            "accuracy": self._share([self._heads(sides[text]) for text in self._truth]),
            "error": self._share([self._heads(sides[text]) for text in self._errors]),
            "top_influencer": leader,
            "influence": round(self.influence[leader] / self._credit, 6) if leader else None,
        }
        self.moves = self._changes = 0
        return row

    def _heads(self, side: Collection[str]) -> int:
        return len(side) - (self._uncounted in side)

    def _share(self, counts: list[int]) -> float | None:
        return round(sum(counts) / (len(counts) * self._size), 6) if counts else None

"""Settling the disputes that have stood long enough, by vote or by arbiter."""

from collections.abc import Iterable, Mapping

from contexts.errors import KoiniiError, excerpt
from contexts.identity import THE_MAJORITY
from contexts.sentences import SentenceLike, negate
from koinii.channel import Channel
from koinii.simulation.board import Board, Heard, is_denial, issue_of
from koinii.simulation.moves import Lapsed, Mouthpiece
from koinii.simulation.settings import Adjudication
from koinii.simulation.situation import sentence_of


class Court:
    def __init__(
        self,
        terms: Adjudication,
        channel: Channel,
        board: Board,
        mouthpieces: Mapping[str, Mouthpiece],
    ) -> None:
        self._terms = terms
        self._channel = channel
        self._board = board
        self._mouthpieces = mouthpieces
        self._docket: dict[str, Heard] = {}
        self._undecided: dict[str, tuple[int, ...]] = {}
        """How things stood when an issue was last heard in vain. It returns once they change."""
        self._proxies: set[int] = set()

    def _waiting(self) -> list[str]:
        if self._terms.by == "none":
            return []
        return [i for i in self._board.disputed if self._undecided.get(i) != self._state(i)]

    @property
    def has_business(self) -> bool:
        return bool(self._waiting())

    def _state(self, issue: str) -> tuple[int, ...]:
        if self._terms.by == "vote":
            return tuple(map(len, self._board.camps(issue)))
        return (len(self._board.moves),)

    def open_round(self) -> None:
        board, self._docket = self._board, {}
        for issue in self._waiting():
            if board.round - board.disputed[issue] < self._terms.after:
                continue
            if claims := self._claims(issue):
                self._docket[issue] = claims[0]
                board.public.add(claims[0].handle)
            else:
                self._undecided[issue] = self._state(issue)

    def docket_for(self, name: str) -> list[Heard]:
        if self._docket and (self._terms.by == "vote" or name == self._terms.arbiter):
            return list(self._docket.values())
        return []

    def rule(self, name: str, sentence: SentenceLike) -> Heard:
        """The arbiter's move."""
        upheld = sentence_of(sentence)
        issue = issue_of(upheld)
        if self._terms.by != "arbiter" or name != self._terms.arbiter or issue not in self._docket:
            raise KoiniiError(
                "not-the-arbiter", f"{name} has not been asked to rule on {excerpt(issue)}."
            )
        if issue not in self._board.disputed or not (claims := self._claims(issue)):
            raise Lapsed
        ruling = self._channel.rule(name, [claim.handle for claim in claims], upheld)
        assert ruling.handle is not None
        heard = Heard(ruling.handle, self._board.round, name, "rule", upheld)
        self._board.add(heard)
        return heard

    def close_round(self) -> int:
        """Hold the votes that are due, and return how many moves that took."""
        moves = 0
        for issue, motion in self._docket.items():
            standing = issue in self._board.disputed and motion.handle in self._board.standing
            if standing and self._terms.by == "vote" and (claims := self._claims(issue)):
                with self._channel.kb.transaction():
                    moves += self._poll(issue, motion) + self._count(motion, claims[1])
            if standing:
                self._undecided[issue] = self._state(issue)
        return moves

    def _poll(self, issue: str, motion: Heard) -> int:
        """Each agent that has not voted for itself votes as it stands, or abstains."""
        board, moves = self._board, 0
        replies = map(board.standing.get, board.naming.get(motion.handle, ()))
        ballots = {move.agent: move for move in replies if move and move.op == "vote"}
        for name, mouthpiece in self._mouthpieces.items():
            position, earlier = board.position(name, issue), ballots.get(name)
            stance = None
            if position and position.sentence:
                stance = "against" if is_denial(position.sentence) else "for"
            if earlier:
                if earlier.handle not in self._proxies or earlier.content == stance:
                    continue
                mouthpiece.make("retract", {"target": earlier.handle})
                moves += 1
            if stance and (ballot := mouthpiece.cast_ballot(motion.handle, stance)):
                self._proxies.add(ballot.handle)
                moves += 1
        return moves

    def _count(self, motion: Heard, counterclaim: Heard) -> int:
        ruling = self._channel.resolve_by_majority(
            motion.handle, (motion.handle, counterclaim.handle)
        )
        if ruling.handle is None or motion.sentence is None:
            return 0
        upheld = motion.sentence if ruling.outcome == "for" else negate(motion.sentence)
        self._board.add(Heard(ruling.handle, self._board.round, THE_MAJORITY.name, "rule", upheld))
        return 1

    def _claims(self, issue: str) -> tuple[Heard, Heard] | None:
        """The oldest claim behind each side."""
        claim, counterclaim = (self._oldest(side.values()) for side in self._board.camps(issue))
        return (claim, counterclaim) if claim and counterclaim else None

    def _oldest(self, moves: Iterable[Heard]) -> Heard | None:
        for move in sorted(moves):
            while move.op == "endorse" and move.target is not None:
                move = self._board.moves[move.target]
            if move.op == "claim":
                return move
        return None

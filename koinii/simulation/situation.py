"""The strategy interface: from what an agent can see, choose moves."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from random import Random
from typing import Any, NamedTuple, TypeAlias

from contexts.sentences import Literal, SentenceLike, as_term
from contexts.terms import List
from koinii.knowledge_base import KnowledgeBase
from koinii.opening import open as open_knowledge_base
from koinii.simulation.board import Board, Heard, is_denial, issue_of

Move: TypeAlias = Mapping[str, Any]
"""Plain data, such as `{"op": "endorse", "target": 7}`. `moves.FIELDS` lists the forms."""

Strategy: TypeAlias = Callable[["Situation"], Iterable[Move] | Move | None]

MIND = "CxMind"
"""The one context of an agent's private knowledge base."""


class Refusal(NamedTuple):
    """An illegal move, which was recorded as `notUnderstood`."""

    round: int
    agent: str
    move: object
    code: str
    message: str


class Briefing(NamedTuple):
    """What an agent is told before the run."""

    issues: tuple[List, ...]
    background: tuple[List, ...]
    knows: tuple[List, ...]
    notes: Mapping[str, str]
    """By printed sentence, the ground that it can give."""
    wording: Mapping[str, str]


def open_mind(briefing: Briefing) -> KnowledgeBase:
    mind = open_knowledge_base()
    with mind.transaction():
        for sentence in briefing.background:
            mind.assert_(sentence, MIND)
        for sentence in briefing.knows:
            mind.assert_(sentence, MIND, strength="monotonic")
    return mind


def sentence_of(sentence: SentenceLike) -> List:
    if type(sentence) is List and not sentence.text.startswith("(not (not "):
        return sentence
    return Literal(as_term(sentence)).sentence


class _Others(Sequence[str]):
    """All names but one, without a copy for each agent."""

    def __init__(self, names: Sequence[str], left_out: str) -> None:
        self._names = names
        self._gap = names.index(left_out)
        self._places = range(len(names) - 1)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[place] for place in self._places[index]]
        place = self._places[index]
        return self._names[place + (place >= self._gap)]

    def __repr__(self) -> str:
        return repr(self[:])


class Situation:
    """All that one agent can see. It gets the same object, brought up to date, on every turn."""

    def __init__(self, name: str, briefing: Briefing, board: Board, seed: int) -> None:
        self.name = name
        self.issues = briefing.issues
        """The sentences at stake, without their truth."""
        self.background = briefing.background
        self.knows = briefing.knows
        """What it has seen for itself. No one else learns of it unless it says so."""
        self.random = Random(f"{seed} agent {name}")
        """Its own seeded generator. Use no other, and the run can be repeated."""
        self.memory: dict[Any, Any] = {}
        """For a strategy's own use between turns."""
        self.docket: list[Heard] = []
        """The claims that it is asked to vote or rule on in this round."""
        self.arbitrates = False
        """Whether it is the one to rule on its docket, rather than to vote."""
        self.refusals: list[Refusal] = []
        """The illegal moves of its last turn."""
        self._briefing = briefing
        self._board = board
        self._delivered: tuple[list[Heard], slice] = [], slice(None)

    def __repr__(self) -> str:
        return f"<Situation of {self.name} in round {self.round}>"

    def begin_turn(self, docket: list[Heard]) -> None:
        """The runner's call, before the strategy's."""
        self._delivered = self._board.collect(self.name)
        self.docket = docket

    def end_run(self) -> None:
        if "mind" in self.__dict__:
            self.mind.close()

    @property
    def round(self) -> int:
        return self._board.round

    @cached_property
    def neighbours(self) -> Sequence[str]:
        """Those whom it hears."""
        if self._board.hears is not None:
            return tuple(self._board.hears[self.name])
        return _Others(self._board.names, self.name)

    @property
    def all_hear_all(self) -> bool:
        return self._board.hears is None

    @cached_property
    def mind(self) -> KnowledgeBase:
        """A knowledge base of its own, with the background and what it knows in `CxMind`."""
        return open_mind(self._briefing)

    @property
    def news(self) -> list[Heard]:
        """What it has heard from others since its last turn, retractions included."""
        name, (moves, part) = self.name, self._delivered
        return [move for move in moves[part] if move.agent != name]

    @property
    def heard(self) -> list[Heard]:
        """Every standing move that it has heard, oldest first."""
        board = self._board
        moves = {move.handle: move for move in board.rulings.values() if move.agent != self.name}
        for speaker in self.neighbours:
            moves |= board.by_agent[speaker]
        return sorted(moves.values())

    @property
    def said(self) -> list[Heard]:
        """Its own standing moves, oldest first."""
        return list(self._board.by_agent[self.name].values())

    def move(self, handle: int) -> Heard | None:
        """The move, if it stands and this agent made or heard it."""
        move = self._board.standing.get(handle)
        return move if move and self._board.reaches(move, self.name) else None

    def replies(self, handle: int, op: str | None = None) -> list[Heard]:
        """The standing replies to a move that it made or heard."""
        found = map(self.move, self._board.naming.get(handle, ()))
        return [move for move in found if move and move.target == handle and op in (None, move.op)]

    def position(self, issue: SentenceLike, agent: str | None = None) -> Heard | None:
        """Its own latest standing move for or against a sentence, or that of one whom it hears."""
        move = self._board.position(agent or self.name, issue_of(sentence_of(issue)))
        return move if move and self._board.reaches(move, self.name) else None

    def commitments(self, issue: SentenceLike) -> list[Heard]:
        """All of its standing moves for or against a sentence, oldest first."""
        return list(self._board.commitments.get((self.name, issue_of(sentence_of(issue))), ()))

    def holders(self, sentence: SentenceLike) -> list[Heard]:
        """One move for each neighbour whose position is this sentence."""
        side = self._board.sides.get(sentence_of(sentence).text)
        if not side:
            return []
        if self._board.hears is None:
            return [move for agent, move in side.items() if agent != self.name]
        return [side[agent] for agent in self.neighbours if agent in side]

    def count(self, sentence: SentenceLike) -> int:
        """How many `holders` there are."""
        if self._board.hears is not None:
            return len(self.holders(sentence))
        side = self._board.sides.get(sentence_of(sentence).text, ())
        return len(side) - (self.name in side)

    def ruling(self, issue: SentenceLike) -> Heard | None:
        return self._board.rulings.get(issue_of(sentence_of(issue)))

    def note(self, sentence: SentenceLike) -> str | None:
        """The `because` that the scenario gave it for a sentence."""
        return self._briefing.notes.get(sentence_of(sentence).text)

    def words(self, sentence: SentenceLike) -> str:
        """A sentence in the scenario's plain words, if it has any, as a clause."""
        sentence, wording = sentence_of(sentence), self._briefing.wording
        if sentence.text in wording:
            return wording[sentence.text]
        if is_denial(sentence) and issue_of(sentence) in wording:
            return f"it is not true that {wording[issue_of(sentence)]}"
        return sentence.text

    def as_data(self) -> dict[str, Any]:
        """Strings, numbers, lists and dicts only: for a strategy in another language."""
        return {
            "name": self.name,
            "round": self.round,
            "neighbours": list(self.neighbours),
            "issues": [issue.text for issue in self.issues],
            "background": [sentence.text for sentence in self.background],
            "knows": [sentence.text for sentence in self.knows],
            "news": [move.as_data() for move in self.news],
            "heard": [move.as_data() for move in self.heard],
            "said": [move.as_data() for move in self.said],
            "arbitrates": self.arbitrates,
            "docket": [move.as_data() for move in self.docket],
        }

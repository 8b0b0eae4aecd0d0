"""Playing a scenario, round by round, into a knowledge base."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from contexts.errors import KoiniiError, excerpt
from contexts.names import is_built_in, is_context_name
from contexts.terms import Keyword, List, Map, Symbol
from koinii.channel import Channel
from koinii.knowledge_base import KnowledgeBase
from koinii.opening import open as open_knowledge_base
from koinii.simulation import strategies
from koinii.simulation.board import Board, Heard
from koinii.simulation.court import Court
from koinii.simulation.limits import MAX_MOVES_PER_TURN
from koinii.simulation.measures import Meter, Row
from koinii.simulation.moves import Lapsed, Mouthpiece, check_form
from koinii.simulation.networks import hearing
from koinii.simulation.results import Result
from koinii.simulation.scenario import Scenario, load
from koinii.simulation.settings import Group
from koinii.simulation.situation import Refusal, Situation, Strategy

_STORAGE_FAULTS = frozenset(
    {"busy", "closed", "damaged", "disk-full", "read-only", "storage", "transaction-lost"}
)


class _Player(NamedTuple):
    group: Group
    strategy: Strategy
    situation: Situation


@dataclass
class _Stage:
    """What exists once the run has a knowledge base."""

    channel: Channel
    announcement: int
    mouthpieces: dict[str, Mouthpiece]
    court: Court


def run(
    scenario: Scenario | str | os.PathLike[str],
    seed: int = 0,
    *,
    kb: KnowledgeBase | None = None,
    channel: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    on_round: Callable[[Row], object] | None = None,
) -> Result:
    """Play a scenario, given by name, file or object, into `kb` or a new one in memory.

    If `kb` already has moves, name a new `channel` for this run. `on_round` gets each round's
    measures as soon as the round is committed.
    """
    simulation = Simulation(load(scenario).with_parameters(**parameters or {}), seed)
    return simulation.play(open_knowledge_base() if kb is None else kb, channel, on_round)


class Simulation:
    """One run. Making it writes nothing."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        if isinstance(seed, bool) or not hasattr(seed, "__index__") or abs(seed) >= 2**64:
            raise KoiniiError(
                "bad-input", f"A seed is a 64-bit integer, not {excerpt(repr(seed))}."
            )
        self._scenario, self._seed = scenario, int(seed)
        settings = scenario.settings
        self._board = board = Board(scenario.names, hearing(scenario, self._seed))
        self._players = [
            _Player(
                group,
                strategies.make(definition, group.options),
                Situation(name, briefing, board, self._seed),
            )
            for group, definition, briefing in scenario.roles
            for name in group.names
        ]
        arbiter = settings.adjudication.arbiter
        for _, _, situation in self._players:
            situation.arbitrates = (
                settings.adjudication.by == "arbiter" and situation.name == arbiter
            )
        self._meter = Meter(
            board, scenario.issues, settings.truth, arbiter if arbiter in scenario.names else None
        )
        self._random = Random(f"{self._seed} order")
        self._refusals: list[Refusal] = []
        self._content: set[str] = set()
        """Those who have had a turn, with nothing to add, since anything last happened."""

    def play(
        self,
        kb: KnowledgeBase,
        channel: str | None = None,
        on_round: Callable[[Row], object] | None = None,
    ) -> Result:
        if not isinstance(kb, KnowledgeBase):
            raise KoiniiError(
                "bad-input",
                "A simulation needs a knowledge base that koinii.open has opened in this process: "
                "a file, PostgreSQL or memory, not a server.",
            )
        board, measures = self._board, []
        try:
            with kb.transaction():
                self._stage = stage = self._set_stage(kb, channel)
                for player in self._players:
                    self._open(player)
            while True:
                measures.append(self._meter.close_round(kb.head))
                if on_round:
                    on_round(measures[-1])
                quiescent = len(self._content) == len(self._players)
                quiescent = quiescent and not stage.court.has_business
                if quiescent or board.round == self._scenario.settings.rounds:
                    break
                board.round += 1
                self._play_round(kb)
        finally:
            for player in self._players:
                player.situation.end_run()
        return Result(
            self._scenario, self._seed, stage.channel, quiescent, measures,
            self._meter.influence, self._refusals, board,
        )  # fmt: skip

    def _set_stage(self, kb: KnowledgeBase, name: str | None) -> _Stage:
        scenario, settings = self._scenario, self._scenario.settings
        channel = _fresh_channel(kb, name, scenario.name)
        mouthpieces = {
            name: Mouthpiece(channel.join(name), name, self._board) for name in scenario.names
        }
        announcement = kb.assert_(_announcement(scenario, self._seed), channel.name)
        for known in settings.background:
            kb.assert_(known.sentence, channel.name)
        court = Court(settings.adjudication, channel, self._board, mouthpieces)
        return _Stage(channel, announcement, mouthpieces, court)

    def _open(self, player: _Player) -> None:
        """Round 0: the questions and claims with which the scenario starts an agent."""
        moves: list[dict[str, Any]] = [{"op": "query", "question": q} for q in player.group.asks]
        for known in player.group.claims:
            moves.append({"op": "claim", "sentence": known.sentence, "as": "it"})
            if known.because:
                moves.append({"op": "justify", "target": "it", "ground": known.because})
        mouthpiece = self._stage.mouthpieces[player.situation.name]
        for move in moves:
            if made := mouthpiece.make(move["op"], move):
                self._meter.changes_mind(made)

    def _play_round(self, kb: KnowledgeBase) -> None:
        order, players, court = self._scenario.settings.order, self._players, self._stage.court
        court.open_round()
        if order == "simultaneous":
            turns = [(player, self._choose(player)) for player in players]
            with kb.transaction():
                for player, moves in turns:
                    self._perform(player.situation, moves)
        else:
            if order == "shuffled":
                players = self._random.sample(players, len(players))
            for player in players:
                # Chosen first, so that a slow strategy keeps no other writer waiting.
                if moves := self._choose(player):
                    with kb.transaction() if len(moves) > 1 else nullcontext():
                        self._perform(player.situation, moves)
        if made := court.close_round():
            self._meter.moves += made
            self._content.clear()

    def _choose(self, player: _Player) -> list[Any]:
        situation, activity = player.situation, player.group.activity
        docket = self._stage.court.docket_for(situation.name)
        if activity < 1 and self._random.random() >= activity and not docket:
            return []
        situation.begin_turn(docket)
        try:
            chosen = player.strategy(situation)
            if isinstance(chosen, dict | str | Mapping):
                moves: list[Any] = [chosen]
            else:
                moves = list(islice(chosen or (), MAX_MOVES_PER_TURN + 1))
        except Exception as error:
            whose = f"{situation.name}'s strategy failed in round {situation.round}"
            if isinstance(error, KoiniiError):
                raise KoiniiError(error.code, f"{whose}: {error.message}") from error
            raise KoiniiError(
                "strategy-failed", f"{whose}: {type(error).__name__}: {error}"
            ) from error
        if len(moves) > MAX_MOVES_PER_TURN:
            raise KoiniiError(
                "too-large",
                f"{situation.name}'s strategy chose over {MAX_MOVES_PER_TURN:,} moves in one "
                "turn; spread them over several.",
            )
        situation.refusals = []
        self._content.add(situation.name)
        return moves

    def _perform(self, situation: Situation, moves: list[Any]) -> None:
        mouthpiece = self._stage.mouthpieces[situation.name]
        mouthpiece.labels.clear()
        for move in moves:
            try:
                self._make(situation, mouthpiece, move)
            except Lapsed:
                self._content.discard(situation.name)
            except KoiniiError as error:
                if error.code in _STORAGE_FAULTS:
                    raise
                self._refuse(situation, mouthpiece, move, error)

    def _make(self, situation: Situation, mouthpiece: Mouthpiece, move: Any) -> None:
        op = check_form(move)
        if op == "wait":
            self._content.discard(situation.name)
            return
        if op == "rule":
            self._stage.court.rule(situation.name, move["sentence"])
            self._meter.moves += 1
            self._content.clear()
            return
        prompts = move.get("prompted_by")
        if prompts is not None:
            prompts = mouthpiece.all_heard(prompts)
        if made := mouthpiece.make(op, move):
            self._content.clear()
            if self._meter.changes_mind(made):
                self._credit(situation, made, prompts)

    def _credit(self, situation: Situation, made: Heard, prompts: list[Heard] | None) -> None:
        if prompts is None and made.target is not None:
            prompts = [self._board.moves[made.target]]
        elif prompts is None and made.sentence is not None:
            prompts = situation.holders(made.sentence)
        others = (move.agent for move in prompts or () if move.agent != made.agent)
        self._meter.credit(dict.fromkeys(name for name in others if name in self._meter.influence))

    def _refuse(
        self, situation: Situation, mouthpiece: Mouthpiece, move: Any, error: KoiniiError
    ) -> None:
        """Record `notUnderstood` about what it replied to, or last heard, or else the run."""
        refusal = Refusal(situation.round, situation.name, move, error.code, error.message)
        self._refusals.append(refusal)
        situation.refusals.append(refusal)
        news = situation.news
        target = news[-1].handle if news else self._stage.announcement
        if isinstance(move, Mapping):
            with suppress(KoiniiError, Lapsed):
                target = mouthpiece.heard(move.get("target")).handle
        if mouthpiece.admit_puzzlement(target):
            self._meter.moves += 1
            self._content.clear()


def _announcement(scenario: Scenario, seed: int) -> List:
    """What repeats the run. Parameters that are text are left out: they may be private."""
    settings, network = scenario.settings, scenario.settings.network
    setup: dict[str, object] = {
        name: value
        for name, value in scenario.parameters.items()
        if name.isidentifier() and isinstance(value, int | float) and abs(value) < 2**63
    }
    setup |= {
        "seed": seed,
        "order": settings.order,
        "rounds": settings.rounds,
        "network": network.kind if network.graph is None else "graph",
        "adjudication": settings.adjudication.by,
    }
    described = Map((Keyword(name), value) for name, value in setup.items())
    return List((Symbol("simulationRun"), scenario.name, described))


def _fresh_channel(kb: KnowledgeBase, name: str | None, scenario: str) -> Channel:
    """A channel in which nothing has happened, so that no two runs are ever mixed."""
    if name is None:
        name = "Cx" + "".join(w[0].upper() + w[1:] for w in re.findall(r"[^\W_]+", scenario))
        name = name if is_context_name(name) and not is_built_in(name) else "CxSimulation"
        if next(kb.iter_moves(), None):
            raise KoiniiError(
                "not-empty",
                "The knowledge base already has moves. Use a new one, or give this run a channel "
                f'of its own: --channel {name}2, or channel="{name}2".',
            )
    channel = kb.channel(name)
    sees_others = len(kb.engine.present.theory.lattice.seen_by(channel.name)) > 1
    if sees_others or next(kb.iter_moves(channel.name), None):
        raise KoiniiError("not-empty", f"{channel.name} is in use; give this run another channel.")
    return channel

"""How a channel's moves become positions and arguments."""

import re
from collections import defaultdict

from contexts import names
from contexts.clashes import literal_of
from contexts.leaves import STRING
from contexts.rows import IN_CONTEXTS
from contexts.sentex import MONOTONIC as MONOTONIC_BELIEF
from contexts.sentex import Sentex
from contexts.spans import contains
from contexts.supports import Support, has_supports, supports_of
from contexts.view import View
from koinii import vocabulary
from koinii.adjudication.standing.declared import declared_oppositions
from koinii.adjudication.standing.grounded import BARE, JUSTIFIED, MONOTONIC, Argument, Position

# Parsing each move would take longer than all the rest, so moves are told by their printed form.
_NOT = f"({names.NOT} "
_DISPUTE = f"({vocabulary.DISPUTES} "
_JUSTIFICATION = f"({vocabulary.JUSTIFIES} "
_ABOUT_A_DISPUTE = (_DISPUTE, _NOT + _DISPUTE)
_ABOUT_A_RULE = (f"({names.IMPLIES} ", f"{_NOT}({names.IMPLIES} ")
_HANDLE = "(sentexHandle "
_handles_outside_strings = re.compile(rf"{STRING}|\(sentexHandle (\d+)\)").findall


class Debate:
    """What a channel sees at the instant `at`, as a framework that is yet to be labelled."""

    def __init__(self, view: View, channel: str, at: int) -> None:
        self._view, self._channel, self._at = view, channel, at
        self._sides: dict[str, Position] = {}
        self._negations: dict[Position, Position] = {}
        self._nothing = Position()
        """It has no argument, so what rests on it falls."""
        self.positions = [self._nothing]
        self._lapsed: set[int] = set()
        """What the channel has but does not hold: hidden, defeated or outside its period."""
        self.held: dict[int, Sentex] = {}
        self.position_of: dict[int, Position] = {}
        self.fallen: dict[int, Sentex] = {}
        """What would hold at the time, but for a defeat of it or of a premise."""
        self.fallen_premises: dict[int, list[int]] = {}
        self.proofs: list[Argument] = []

        seen = view.theory.lattice.seen_by(channel)
        contexts = [c for c in seen if not names.is_built_in(c) or c == names.MAJORITY]
        sentexes = view.rows.where_in(
            f"predicate <> ? AND {IN_CONTEXTS}", contexts, vocabulary.CONTESTED
        )
        handles = [sentex.handle for sentex in sentexes] if has_supports(view.rows.store) else []
        self._supports: dict[int, list[Support]] = defaultdict(list)
        for support in supports_of(view.rows.store, handles, view.rows.as_of):
            if contains(support.during, at):
                self._supports[support.conclusion].append(support)
        self._sort(sentexes)
        self._take_positions()
        self._argue()

    def _sort(self, sentexes: list[Sentex]) -> None:
        view, at, excepts = self._view, self._at, self._view.theory.excepts.by_key
        for sentex in sentexes:
            handle = sentex.handle
            hidden = handle in excepts and contains(view.hidden(handle, self._channel), at)
            if not hidden and sentex.holds_at(at):
                self.held[handle] = sentex
                continue
            if not hidden and contains(sentex.period, at) and self._would_hold(sentex):
                self.fallen[handle] = sentex
            self._lapsed.add(handle)

    def _would_hold(self, sentex: Sentex) -> bool:
        for support in self._supports.get(sentex.handle, ()):
            lapsed = sorted(support.premises & self._lapsed)
            if all(premise in self.fallen for premise in lapsed):
                self.fallen_premises[sentex.handle] = lapsed
                return True
        return sentex.asserted

    def _take_positions(self) -> None:
        position_of = self.position_of
        # Oldest first, so that a dispute finds its target's position.
        present = sorted([*self.held.values(), *self.fallen.values()])
        for sentex in present:
            handle, text = sentex.handle, sentex.text
            if text.startswith(_ABOUT_A_DISPUTE):
                denied = text.startswith(_NOT)
                target = position_of.get(_target(text[:-1] if denied else text))
                if target is not None:
                    position_of[handle] = target if denied else self._opposite(target)
                    continue
            elif text.startswith(_ABOUT_A_RULE):
                rule = literal_of(sentex.sentence)
                text = f"{_NOT}{rule.key})" if rule.negated else rule.key
            position_of[handle] = self._position(text)
        for one, other in declared_oppositions(self._view, present, self._at):
            position_of[one].oppose(position_of[other])

    def _position(self, text: str) -> Position:
        if text.startswith(_NOT):
            return self._opposite(self._position(text[len(_NOT) : -1]))
        position = self._sides.get(text)
        if position is None:
            position = self._sides[text] = Position()
            self.positions.append(position)
        return position

    def _opposite(self, position: Position) -> Position:
        opposite = self._negations.get(position)
        if opposite is None:
            opposite = self._negations[position] = Position()
            self._negations[opposite] = position
            self.positions.append(opposite)
            position.oppose(opposite)
        return opposite

    def _argue(self) -> None:
        for handle, sentex in self.held.items():
            position = self.position_of[handle]
            strong = sentex.belief == MONOTONIC_BELIEF and contains(sentex.label[1], self._at)
            rank = MONOTONIC if strong else BARE
            proved = handle in self._supports and self._prove(handle, max(rank, JUSTIFIED))
            if (sentex.stated or not proved) and (strong or not position.left[BARE]):
                Argument(position, rank, handle)
            if sentex.text.startswith(_JUSTIFICATION):
                self._justify(handle, sentex.text)

    def _prove(self, handle: int, rank: int) -> bool:
        """Add an argument for each proof. False for what a record holds up, as if it were said."""
        supports = self._supports[handle]
        for support in supports:
            if support.rule is not None:
                self.proofs.append(self._resting(handle, rank, handle, sorted(support.premises)))
        return all(support.rule is not None for support in supports)

    def _justify(self, handle: int, text: str) -> None:
        target = _target(text)
        if target not in self.held:
            return
        cited = []
        if text.count(_HANDLE) > 1:
            cited = [int(number) for number in _handles_outside_strings(text) if number][:-1]
        if self.position_of[handle].opponents or not self.held[handle].stated:
            cited.append(handle)
        self._resting(target, JUSTIFIED, handle, cited)

    def _resting(self, target: int, rank: int, handle: int, cited: list[int]) -> Argument:
        """An argument for `target`. What it cites from outside the channel is taken as given."""
        held, position_of = self.held, self.position_of
        if not cited:
            return Argument(position_of[target], rank, handle)
        cited = [number for number in cited if number in held or number in self._lapsed]
        premises = [position_of[number] if number in held else self._nothing for number in cited]
        return Argument(position_of[target], rank, handle, premises, cited)


def _target(text: str) -> int:
    """The handle that is a sentence's last argument; 0 if it ends otherwise."""
    number = text.rpartition(" " + _HANDLE)[2][:-2]
    return int(number) if number.isdecimal() and text.endswith("))") else 0

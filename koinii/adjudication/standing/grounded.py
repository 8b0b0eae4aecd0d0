"""The grounded labelling of a Dung framework whose attacks are given by rule, not one by one.

An argument attacks each argument of an opposed position whose rank is no higher than its own.
It is also attacked, for each premise, by the doubt "that position does not stand", which every
argument for that position attacks. Counting attackers by position keeps the work linear where
listing them would square it.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Final, Literal, TypeAlias

Label: TypeAlias = Literal["accepted", "rejected", "undecided"]
ACCEPTED: Final = "accepted"
REJECTED: Final = "rejected"
UNDECIDED: Final = "undecided"

NO_RANK, BARE, JUSTIFIED, MONOTONIC = -1, 0, 1, 2


class Position:
    """One sentence, whoever holds it."""

    __slots__ = ("arguments", "best_in", "best_left", "dependants", "left", "opponents")

    def __init__(self) -> None:
        self.arguments: list[Argument] = []
        self.opponents: list[Position] = []
        self.dependants: list[Argument] = []
        """The arguments that have it as a premise."""
        self.left = [0, 0, 0]
        """How many of its arguments are not out, by rank."""
        self.best_left = self.best_in = NO_RANK

    @property
    def label(self) -> Label:
        if self.best_in > NO_RANK:
            return ACCEPTED
        return REJECTED if self.best_left == NO_RANK else UNDECIDED

    def oppose(self, other: "Position") -> None:
        self.opponents.append(other)
        other.opponents.append(self)

    def unlink(self) -> None:
        """End its reference cycles, so that it is freed without the garbage collector."""
        del self.arguments, self.opponents, self.dependants


class Argument:
    """Making one adds it to its position. `handle` is the sentex that puts it forward."""

    __slots__ = ("cited", "handle", "label", "position", "premises", "rank", "threats")

    def __init__(
        self,
        position: Position,
        rank: int,
        handle: int,
        premises: Sequence[Position] = (),
        cited: Sequence[int] = (),
    ) -> None:
        self.position = position
        self.rank = rank
        self.handle = handle
        self.premises = premises
        self.cited = cited
        """The handle by which it names each premise."""
        self.label: Label = UNDECIDED
        self.threats = len(premises)
        """How many premises are not yet accepted, and opponents not yet unable to attack it."""
        position.arguments.append(self)
        position.left[rank] += 1
        if rank > position.best_left:
            position.best_left = rank
        for premise in premises:
            premise.dependants.append(self)


def label_arguments(positions: Iterable[Position], proofs: Collection[Argument]) -> None:
    """Label every argument. `proofs` are those that hold only if their premises are founded."""
    decided = []
    for position in positions:
        for argument in position.arguments:
            for opponent in position.opponents:
                argument.threats += opponent.best_left >= argument.rank
            if not argument.threats:
                argument.label = ACCEPTED
                decided.append(argument)
        if not position.arguments:
            _reject(position.dependants, decided)
    while True:
        while decided:
            argument = decided.pop()
            (_spread_in if argument.label is ACCEPTED else _spread_out)(argument, decided)
        proofs = [proof for proof in proofs if proof.label is UNDECIDED]
        _reject(_circular(proofs), decided)
        if not decided:
            return


def _spread_in(argument: Argument, decided: list[Argument]) -> None:
    position, rank = argument.position, argument.rank
    if rank <= position.best_in:
        return
    if position.best_in == NO_RANK and position.dependants:
        _relieve(position.dependants, decided)
    position.best_in = rank
    for opponent in position.opponents:
        _reject([attacked for attacked in opponent.arguments if attacked.rank <= rank], decided)


def _spread_out(argument: Argument, decided: list[Argument]) -> None:
    position = argument.position
    position.left[argument.rank] -= 1
    before = best = position.best_left
    while best > NO_RANK and not position.left[best]:
        best -= 1
    if best == before:
        return
    position.best_left = best
    for opponent in position.opponents:
        _relieve([freed for freed in opponent.arguments if best < freed.rank <= before], decided)
    if best == NO_RANK:
        _reject(position.dependants, decided)


def _relieve(arguments: Iterable[Argument], decided: list[Argument]) -> None:
    for argument in arguments:
        argument.threats -= 1
        if not argument.threats and argument.label is UNDECIDED:
            argument.label = ACCEPTED
            decided.append(argument)


def _reject(arguments: Iterable[Argument], decided: list[Argument]) -> None:
    for argument in arguments:
        if argument.label is UNDECIDED:
            argument.label = REJECTED
            decided.append(argument)


def _circular(proofs: Collection[Argument]) -> list[Argument]:
    """Those of the undecided `proofs` that only a circle of proofs holds up.

    They are steps in no proof tree that is left, so they stand for no argument.
    """
    missing = dict.fromkeys(proofs, 0)
    unfounded = {
        position
        for position in {proof.position for proof in proofs}
        if all(other.label is REJECTED or other in missing for other in position.arguments)
    }
    for proof in proofs:
        missing[proof] = sum(premise in unfounded for premise in proof.premises)
    founded = [proof for proof in proofs if not missing[proof]]
    while founded:
        position = founded.pop().position
        if position in unfounded:
            unfounded.remove(position)
            for dependant in position.dependants:
                if dependant in missing:
                    missing[dependant] -= 1
                    if not missing[dependant]:
                        founded.append(dependant)
    return [proof for proof in proofs if missing[proof]]

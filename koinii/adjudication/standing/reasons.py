"""Why a position has its label, in words and in handles."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TypeAlias

from koinii.adjudication.standing.grounded import (
    ACCEPTED,
    BARE,
    JUSTIFIED,
    MONOTONIC,
    REJECTED,
    UNDECIDED,
    Argument,
    Label,
    Position,
)

Verdict: TypeAlias = tuple[Label, str, tuple[int, ...]]
"""A label, its reason, and the handles behind that."""

_UNOPPOSED: Verdict = (ACCEPTED, "Nobody opposes it.", ())
_MOST_NAMED = 5


def explain(position: Position, proofs: set[Argument]) -> Verdict:
    label = position.label
    if label is ACCEPTED:
        return _why_accepted(position, proofs)
    against = [argument for opponent in position.opponents for argument in opponent.arguments]
    if label is REJECTED:
        return _why_rejected(position, against)
    return _why_undecided(position, against)


def explain_defeat(position: Position, fallen_premises: Sequence[int]) -> Verdict:
    """For a sentex that is not believed, however the others who hold its sentence fare."""
    if defeaters := [
        argument.handle
        for opponent in position.opponents
        for argument in opponent.arguments
        if argument.rank == MONOTONIC
    ]:
        return _say(REJECTED, "Defeated by the monotonic {}.", defeaters)
    if fallen_premises:
        return _say(REJECTED, "It rests on the rejected {}.", fallen_premises)
    return REJECTED, "Defeated by a monotonic claim that this channel does not see.", ()


def _why_accepted(position: Position, proofs: set[Argument]) -> Verdict:
    own, rank = position.arguments, position.best_in
    if rank == BARE:
        if against := [a.handle for opponent in position.opponents for a in opponent.arguments]:
            return _say(ACCEPTED, "It is opposed only by the rejected {}.", against)
        if len(own) == 1:
            return _UNOPPOSED
        doubted = [a.handle for a in own if a.rank > BARE]
        return _say(ACCEPTED, "Nobody opposes it, though it gains nothing from {}.", doubted)
    best = [argument for argument in own if argument.rank == rank and argument.label is ACCEPTED]
    if best[0] in proofs:
        return _say(ACCEPTED, "It follows from the accepted {}.", best[0].cited)
    handles = [argument.handle for argument in best]
    if rank == MONOTONIC:
        return _say(ACCEPTED, "Upheld by the monotonic {}.", handles)
    if position.opponents:
        return _say(ACCEPTED, "Justified by {}, and no reason against it stands.", handles)
    return _say(ACCEPTED, "Justified by {}, and nobody opposes it.", handles)


def _why_rejected(position: Position, against: list[Argument]) -> Verdict:
    winners = [argument for argument in against if argument.label is ACCEPTED]
    if rulings := [argument.handle for argument in winners if argument.rank == MONOTONIC]:
        return _say(REJECTED, "Defeated by the monotonic {}.", rulings)
    reasons = [argument.handle for argument in winners if argument.rank == JUSTIFIED]
    fallen = _premises(position.arguments, REJECTED)
    if not reasons:
        return _say(REJECTED, "It rests on the rejected {}.", fallen)
    if fallen:
        return _say(REJECTED, "Refuted by {}; its own case fell with {}.", reasons, fallen)
    return _say(REJECTED, "Refuted by {}, with no reason given in its defence.", reasons)


def _why_undecided(position: Position, against: list[Argument]) -> Verdict:
    rank = position.best_left
    own = [a for a in position.arguments if a.rank == rank and a.label is UNDECIDED]
    attackers = [a for a in against if a.rank >= rank and a.label is UNDECIDED]
    if not attackers:
        return _say(UNDECIDED, "Its case rests on the undecided {}.", _premises(own, UNDECIDED))
    strongest = max(argument.rank for argument in attackers)
    attackers = [argument for argument in attackers if argument.rank == strongest]
    handles = [argument.handle for argument in attackers]
    if strongest > rank and (doubts := _premises(attackers, UNDECIDED)):
        return _say(
            UNDECIDED, "The case against it, {}, rests on the undecided {}.", handles, doubts
        )
    if strongest == MONOTONIC:
        return _say(UNDECIDED, "The monotonic {} opposes it, and is itself opposed.", handles)
    if strongest > rank:
        return _say(UNDECIDED, "The case against it, {}, is itself opposed.", handles)
    if rank == JUSTIFIED:
        reasons = [argument.handle for argument in own]
        return _say(UNDECIDED, "Both sides give reasons: {} for, {} against.", reasons, handles)
    return _say(UNDECIDED, "A stand-off with {}: neither side has a reason that stands.", handles)


def _premises(arguments: Iterable[Argument], label: Label) -> list[int]:
    return [
        handle
        for argument in arguments
        for handle, premise in zip(argument.cited, argument.premises, strict=True)
        if premise.label is label
    ]


def _say(label: Label, words: str, *groups: Sequence[int]) -> Verdict:
    """`words` with the handles of each group in its place. None is empty; most have just one."""
    if len(handles := tuple(chain(*groups))) == len(groups):
        return label, words.format(*[f"#{handle}" for handle in handles]), handles
    distinct = [sorted(set(group)) for group in groups]
    return label, words.format(*map(_listed, distinct)), tuple(dict.fromkeys(chain(*distinct)))


def _listed(handles: list[int]) -> str:
    named = [f"#{handle}" for handle in handles[:_MOST_NAMED]]
    if len(handles) > _MOST_NAMED:
        named.append(f"{len(handles) - _MOST_NAMED:,} more")
    return " and ".join(filter(None, (", ".join(named[:-1]), *named[-1:])))

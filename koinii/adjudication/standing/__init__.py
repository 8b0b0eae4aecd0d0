"""How each claim stands, by grounded semantics over disputes and justifications.

`debate` turns moves into arguments, `grounded` labels them, and `reasons` says why.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from contexts.errors import KoiniiError
from contexts.sentex import Sentex
from contexts.view import View
from koinii import vocabulary
from koinii.adjudication.standing.debate import Debate
from koinii.adjudication.standing.grounded import Label, Position, label_arguments
from koinii.adjudication.standing.reasons import Verdict, explain, explain_defeat

_NOT_CLAIMS = tuple(f"({act} " for act in vocabulary.OP_OF if act != vocabulary.ANSWERS)


class Standing(NamedTuple):
    sentex: Sentex
    label: Label
    """accepted, rejected or undecided."""
    reason: str
    because: tuple[int, ...]
    """The handles behind the reason."""

    def __str__(self) -> str:
        return f"#{self.sentex.handle} {self.sentex.text} is {self.label}. {self.reason}"


def standing_in(view: View, channel: str) -> dict[int, Standing]:
    """The standing of each claim, answer and conclusion that the channel sees, oldest first."""
    if view.at is None:
        raise KoiniiError(
            "bad-input", 'Claims stand or fall at one instant; give "at" a time, not "any".'
        )
    with _collector_paused():
        return _standings(Debate(view, channel, view.at))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A debate is many small objects that all stay in use. Looking them over doubles the time."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


def _standings(debate: Debate) -> dict[int, Standing]:
    label_arguments(debate.positions, debate.proofs)

    proofs = set(debate.proofs)
    # All who hold a sentence share one verdict, so a large split is explained once.
    verdicts: dict[Position, Verdict] = {}
    defeats: dict[tuple[Position, tuple[int, ...]], Verdict] = {}
    standings = {}
    for handle, position in debate.position_of.items():
        sentex = debate.held.get(handle) or debate.fallen[handle]
        if sentex.text.startswith(_NOT_CLAIMS):
            continue
        if handle in debate.fallen:
            defeat = position, tuple(debate.fallen_premises.get(handle, ()))
            verdict = defeats.get(defeat) or defeats.setdefault(defeat, explain_defeat(*defeat))
        elif position in verdicts:
            verdict = verdicts[position]
        else:
            verdict = verdicts[position] = explain(position, proofs)
        standings[handle] = Standing(sentex, *verdict)
    for position in debate.positions:
        position.unlink()
    return standings

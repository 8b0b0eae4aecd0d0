"""Who spoke each locution, in what order, and with what force."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum, auto

from koinii.formats.aif.graph import ILLOCUTION, LOCUTION, TRANSITION, Graph, Node, of_type
from koinii.formats.aif.speakers import UNKNOWN_SPEAKER, Roster, quoted, split_locution


class Force(Enum):
    ASSERTING = auto()
    QUESTIONING = auto()
    CHALLENGING = auto()
    SUPPOSING = auto()
    AGREEING = auto()
    CONCEDING = auto()
    DISAGREEING = auto()
    ANALYSING = auto()


# The first stem that an illocution's name holds decides. Any other name asserts.
_STEMS = {
    "analy": Force.ANALYSING,
    "question": Force.QUESTIONING,
    "challeng": Force.CHALLENGING,
    "hypothes": Force.SUPPOSING,
    "disagree": Force.DISAGREEING,
    "reject": Force.DISAGREEING,
    "contradict": Force.DISAGREEING,
    "deny": Force.DISAGREEING,
    "agree": Force.AGREEING,
    "accept": Force.CONCEDING,
    "conced": Force.CONCEDING,
}


def force_of(illocution: Node) -> Force:
    name = illocution.text.casefold()
    return next((force for stem, force in _STEMS.items() if stem in name), Force.ASSERTING)


def illocutions(nodes: Iterable[Node]) -> list[Node]:
    """Those of `nodes` that are speech acts, as against an analyst's note of one."""
    return [node for node in of_type(nodes, ILLOCUTION) if force_of(node) is not Force.ANALYSING]


def voiced_by(illocution: Node) -> list[Node]:
    """The locutions that perform it. On a transition, that is the reply."""
    transitions = of_type(illocution.sources, TRANSITION)
    replies = [node for step in transitions for node in of_type(step.targets, LOCUTION)[:1]]
    return of_type(illocution.sources, LOCUTION) or replies


class Dialogue:
    def __init__(self, graph: Graph, roster: Roster) -> None:
        self._roster = roster
        locutions = of_type(graph.nodes, LOCUTION)
        self._reporters = {
            locution: reporter
            for locution in locutions
            for act in illocutions(locution.sources)
            for reporter in of_type(act.sources, LOCUTION)
        }
        self._turns = _in_speech_order(locutions)

    def turn(self, locution: Node) -> int:
        """Its place in the order of speech. What is reported is said when it is reported."""
        return self._turns[self._outermost(locution)]

    def speaker(self, locution: Node) -> str:
        outermost = self._outermost(locution)
        reporter = self._name(outermost) or UNKNOWN_SPEAKER
        return quoted(self._name(locution) or reporter, reporter)

    def _name(self, locution: Node) -> str | None:
        label = split_locution(locution.text)[0] or locution.person
        return self._roster.name_for(label) if label else None

    def _outermost(self, locution: Node) -> Node:
        passed = set()
        while locution in self._reporters and locution not in passed:
            passed.add(locution)
            locution = self._reporters[locution]
        # Shortened, so that a long chain of reports is walked once.
        self._reporters.update(dict.fromkeys(passed - {locution}, locution))
        return locution


def _in_speech_order(locutions: list[Node]) -> dict[Node, int]:
    """Each after all that it replies to. Files, times and ids only break ties and cycles."""
    by_guess = sorted(locutions, key=lambda n: (n.file_number, n.start, len(n.id), n.id))
    guess = {locution: place for place, locution in enumerate(by_guess)}
    replies: dict[Node, list[Node]] = defaultdict(list)
    unspoken = dict.fromkeys(locutions, 0)
    for locution in locutions:
        for step in of_type(locution.targets, TRANSITION):
            for reply in of_type(step.targets, LOCUTION):
                replies[locution].append(reply)
                unspoken[reply] += 1

    turns: dict[Node, int] = {}
    ready = [place for place, locution in enumerate(by_guess) if not unspoken[locution]]
    in_cycles = (locution for locution in by_guess if locution not in turns)
    while len(turns) < len(locutions):
        locution = by_guess[heapq.heappop(ready)] if ready else next(in_cycles)
        turns[locution] = len(turns)
        for reply in replies[locution]:
            unspoken[reply] -= 1
            if not unspoken[reply] and reply not in turns:
                heapq.heappush(ready, guess[reply])
    return turns

"""Solving several patterns together, for `ask` and for the conditions of exceptions."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from contexts.errors import KoiniiError
from contexts.limits import JOIN_STEPS_PER_FIRING, MAX_FIRINGS
from contexts.patterns import Bindings, fill, variables
from contexts.spans import Spans, both
from contexts.terms import List, Symbol, is_ground, show

Solution: TypeAlias = tuple[Bindings, Spans]

_MOST_ROWS = MAX_FIRINGS * JOIN_STEPS_PER_FIRING
_COUNT_AFTER = 20_000
_BOUND = Symbol("bound")


class Goal(NamedTuple):
    positive: List
    negated: bool


def most_bound(patterns: Sequence[List]) -> int:
    """The place of the pattern to look up next: the one that leaves least open."""

    def openness(place: int) -> tuple[bool, int]:
        known = [is_ground(item) for item in patterns[place].items[1:]]
        return bool(known) and not any(known), known.count(False)

    return min(range(len(patterns)), key=openness) if len(patterns) > 1 else 0


class Solver:
    """`answers` looks up one pattern of one sign."""

    def __init__(
        self,
        goals: Sequence[Goal],
        given: Bindings,
        answers: Callable[[List, bool], Iterable[Solution]],
    ) -> None:
        self._given, self._answers = given, answers
        self._steps: list[tuple[Goal, list[str]]] = []
        """The goals in the order of joining, each with the variables that earlier ones bind."""
        self._known: dict[tuple[object, ...], list[Solution]] = {}
        waiting, bound = list(goals), dict(given)
        while len(waiting) > 1 or (waiting and self._steps):
            goal = waiting.pop(most_bound([fill(goal.positive, bound) for goal in waiting]))
            own = list(variables(goal.positive))
            self._steps.append((goal, [n for n in own if n in bound and n not in given]))
            bound = dict.fromkeys(own, _BOUND) | bound
        self._steps += [(goal, []) for goal in waiting]

    def _look_up(self, step: int, bindings: Bindings) -> list[Solution]:
        goal, shared = self._steps[step]
        key = (step, *[show(bindings[name]) for name in shared])
        found = self._known.get(key)
        if found is None:
            found = list(self._answers(fill(goal.positive, bindings), goal.negated))
            self._known[key] = found
        return found

    def solutions(self, during: Spans, exhaustive: bool) -> Iterator[Solution]:
        rows, last = 0, len(self._steps) - 1
        waiting = [(0, self._given, during)]
        while waiting:
            step, bindings, so_far = waiting.pop()
            found = self._look_up(step, bindings)
            rows += len(found) if step else 0
            if exhaustive and rows > _COUNT_AFTER:
                self._count(during)
                exhaustive = False
            _check_rows(rows)
            extended = [
                (bindings | more, overlap)
                for more, spans in found
                if (overlap := both(so_far, spans))
            ]
            if step == last:
                yield from extended
            else:
                waiting += [(step + 1, *solution) for solution in reversed(extended)]

    def _count(self, during: Spans) -> None:
        """Rows that agree on all that later goals need go on alike, so they are counted as one."""
        rows = 0
        kinds: dict[tuple[object, ...], Solution] = {(): (self._given, during)}
        counts = Counter(kinds.keys())
        for step in range(len(self._steps)):
            found = {}
            for kind, (bindings, _) in kinds.items():
                found[kind] = self._look_up(step, bindings)
                rows += counts[kind] * len(found[kind]) if step else 0
                _check_rows(rows)
            if step == len(self._steps) - 1:
                return
            needed = {name for _, shared in self._steps[step + 1 :] for name in shared}
            earlier, kinds, earlier_counts, counts = kinds, {}, counts, Counter()
            for kind, (bindings, so_far) in earlier.items():
                for more, spans in found[kind]:
                    if overlap := both(so_far, spans):
                        joined = bindings | more
                        key = (overlap, *[show(joined[name]) for name in needed if name in joined])
                        kinds.setdefault(key, (joined, overlap))
                        counts[key] += earlier_counts[kind]


def _check_rows(rows: int) -> None:
    if rows > _MOST_ROWS:
        raise KoiniiError(
            "too-large",
            f"The query joins over {_MOST_ROWS:,} rows; give its patterns shared variables or "
            "more constants.",
        )

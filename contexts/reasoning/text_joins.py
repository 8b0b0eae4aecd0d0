"""A rule's join in memory, over facts as tuples of printed arguments."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from contexts.joins import most_bound
from contexts.patterns import fill
from contexts.rules import Rule
from contexts.sentences import Literal
from contexts.terms import Symbol, is_variable, show

Values: TypeAlias = tuple[str, ...]
Row: TypeAlias = tuple[int, Values]
"""The contexts of some facts, a bit for each; and their arguments, or the values of variables."""
_Pick: TypeAlias = Callable[[Values], Values]
_Spend: TypeAlias = Callable[[int], None]
_BOUND = Symbol("bound")


def _picker(places: Sequence[int]) -> _Pick:
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def _arguments(pattern: Literal) -> list[str]:
    return [show(item) for item in pattern.positive.items[1:]]


def _variables(pattern: Literal) -> list[str]:
    return list(dict.fromkeys(show(item) for item in pattern.positive.items if is_variable(item)))


class _Table:
    """The facts that fit one antecedent, indexed in each way that it is asked."""

    def __init__(self, pattern: Literal) -> None:
        self._arguments, self.variables = _arguments(pattern), _variables(pattern)
        self.facts: list[Row] = []
        self._indexes: dict[tuple[str, ...], tuple[dict[Values, list[Row]], int]] = {}

    def pick(self, variables: Iterable[str]) -> _Pick:
        return _picker([self._arguments.index(name) for name in variables])

    def fitting(self, facts: list[Row]) -> list[Row]:
        for place, argument in enumerate(self._arguments):
            if argument not in self.variables:
                facts = [fact for fact in facts if fact[1][place] == argument]
            elif (first := self._arguments.index(argument)) < place:
                facts = [fact for fact in facts if fact[1][place] == fact[1][first]]
        return facts

    def add(self, facts: list[Row]) -> None:
        self.facts += self.fitting(facts)

    def by(self, bound: tuple[str, ...]) -> dict[Values, list[Row]]:
        """The values of its other variables, by those of `bound`."""
        index, done = self._indexes.get(bound) or (defaultdict(list), 0)
        if done < len(self.facts):
            key = self.pick(bound)
            rest = self.pick(name for name in self.variables if name not in bound)
            for contexts, arguments in self.facts[done:]:
                index[key(arguments)].append((contexts, rest(arguments)))
            self._indexes[bound] = index, len(self.facts)
        return index


class _Plan(NamedTuple):
    start: _Pick
    steps: list[tuple[_Table, tuple[str, ...], _Pick]]
    constants: Values
    conclusion: _Pick


class Join:
    """Its matches come as the contexts of their facts, and the arguments that they conclude."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self._tables = [_Table(pattern) for pattern in rule.antecedents]
        self._plans: dict[int, _Plan] = {}

    def add(self, place: int, facts: list[Row]) -> None:
        self._tables[place].add(facts)

    def all_matches(self, spend: _Spend) -> Iterator[Row]:
        place = most_bound([pattern.positive for pattern in self.rule.antecedents])
        return self.matches_using(place, self._tables[place].facts, spend)

    def matches_using(self, place: int, facts: list[Row], spend: _Spend) -> Iterator[Row]:
        """Those with one of `facts` in this place, and facts added so far in the others."""
        plan = self._plans.get(place) or self._plans.setdefault(place, self._plan(place))
        start, steps, constants, conclusion = plan
        fitting = self._tables[place].fitting(facts)
        rows: Iterator[Row] = ((bit, constants + start(arguments)) for bit, arguments in fitting)
        for table, bound, key in steps:
            rows = _extended(rows, table.by(bound), key, spend)
        return ((contexts, conclusion(values)) for contexts, values in rows)

    def _plan(self, first: int) -> _Plan:
        """The antecedents are taken in the order in which `matches.complete` takes them."""
        patterns, conclusion = self.rule.antecedents, self.rule.conclusion
        constants = tuple(a for a in _arguments(conclusion) if a not in _variables(conclusion))
        known = self._tables[first].variables.copy()
        waiting = [place for place in range(len(patterns)) if place != first]
        steps = []
        while waiting:
            filled = [fill(patterns[p].positive, dict.fromkeys(known, _BOUND)) for p in waiting]
            table = self._tables[waiting.pop(most_bound(filled))]
            bound = tuple(name for name in table.variables if name in known)
            steps.append((table, bound, _picker([len(constants) + known.index(n) for n in bound])))
            known += [name for name in table.variables if name not in bound]
        places = [[*constants, *known].index(argument) for argument in _arguments(conclusion)]
        start = self._tables[first]
        return _Plan(start.pick(start.variables), steps, constants, _picker(places))


def _extended(
    rows: Iterator[Row], index: dict[Values, list[Row]], key: _Pick, spend: _Spend
) -> Iterator[Row]:
    for contexts, values in rows:
        if found := index.get(key(values)):
            spend(len(found))
            for more_contexts, more in found:
                yield contexts | more_contexts, values + more

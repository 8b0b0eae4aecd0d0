"""Counting ahead how much a write must derive, so that a runaway is refused early.

Storing a conclusion takes about twenty times as long as working it out on tuples of text. The
count leaves out whatever a defeat, an exception or a period could stop, so it is never too high.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeAlias

from contexts import names
from contexts.limits import JOIN_STEPS_PER_FIRING
from contexts.reasoning.budget import Budget
from contexts.reasoning.firing import places_at_all_times
from contexts.reasoning.text_joins import Join, Row, Values
from contexts.rules import Rule
from contexts.sentences import Literal
from contexts.sentex import MONOTONIC, Sentex
from contexts.terms import List, Symbol, is_ground, is_variable, show
from contexts.theory import Theory
from contexts.view import View

_Relation: TypeAlias = tuple[str, int, bool]
"""A predicate, with the length and the sign of its facts."""
_ANY = Symbol("?x")


def refuse_if_bound_to_run_away(
    view: View, first_new: int, max_firings: int, most_read: int
) -> bool:
    """Follow the rules from the sentexes that are new, which begin at the handle `first_new`.

    Returns False if that would mean reading more than `most_read` stored facts.
    """
    new = view.rows.store.rows(
        "SELECT DISTINCT predicate FROM sentexes WHERE handle >= ?", (first_new,)
    )
    rules = _set_off(_certain_rules(view.theory), [row[0] for row in new], first_new)
    relations = {_relation(pattern) for rule in rules for pattern in _patterns(rule)}
    facts: list[Sentex] = []
    for predicate in {relation[0] for relation in relations}:
        room = most_read - len(facts)
        if view.rows.count_with_predicate(predicate, room + 1) > room:
            return False
        facts += view.rows.with_predicate(predicate) + view.rows.with_predicate(predicate, True)
    _Forecast(view, rules, first_new, Budget(max_firings)).run(facts)
    return True


def _relation(literal: Literal) -> _Relation:
    return literal.predicate, len(literal.positive.items), literal.negated


def _patterns(rule: Rule) -> tuple[Literal, ...]:
    return (*rule.antecedents, rule.conclusion)


def _certain_rules(theory: Theory) -> list[Rule]:
    """Those that fire for every match, on facts that nothing derived can bring into doubt."""
    rulebook = theory.rulebook
    if rulebook.declaring:
        return []
    rules = list(rulebook.rules.values())
    concluded = {_relation(rule.conclusion) for rule in rules}
    shaky: set[str] = set()

    def is_shaky(pattern: Literal) -> bool:
        predicate, length, negated = _relation(pattern)
        return (
            predicate in shaky
            or predicate in names.THEORY_PREDICATES
            or (predicate, length, not negated) in concluded
            or theory.traits(pattern).constrained
        )

    def may_stop(rule: Rule) -> bool:
        handle = rule.sentex.handle
        by_subtype = (
            Literal(List((Symbol(subtype), _ANY)))
            for _, predicate in rule.memberships
            for subtype in theory.taxonomy.subtypes(predicate)
        )
        return (
            handle in rulebook.exemptions
            or handle in theory.excepts.by_key
            or any(map(is_shaky, (*_patterns(rule), *by_subtype)))
        )

    while stopped := {rule.conclusion.predicate for rule in rules if may_stop(rule)} - shaky:
        shaky |= stopped
    return [
        rule for rule in rules if rule.conclusion.predicate not in shaky and _is_flat(theory, rule)
    ]


def _is_flat(theory: Theory, rule: Rule) -> bool:
    """Whether its variables are whole arguments, and each conclusion is sure to be stored."""
    traits = theory.traits(rule.conclusion)
    arguments = (item for pattern in _patterns(rule) for item in pattern.positive.items)
    return (
        rule.sentex.timeless
        and traits.other_arity is None
        and not traits.following
        and all(is_variable(item) or is_ground(item) for item in arguments)
    )


def _set_off(rules: list[Rule], predicates: list[str], first_new: int) -> list[Rule]:
    """The rules that are new or use one of `predicates`, and all that those feed."""
    users = defaultdict(list)
    for rule in rules:
        for pattern in rule.antecedents:
            users[pattern.predicate].append(rule)
    waiting = [rule for rule in rules if rule.sentex.handle >= first_new]
    waiting += [rule for predicate in predicates for rule in users.pop(predicate, ())]
    reached = {}
    while waiting:
        rule = waiting.pop()
        reached[rule.sentex.handle] = rule
        waiting += users.pop(rule.conclusion.predicate, ())
    return list(reached.values())


class _Forecast:
    def __init__(self, view: View, rules: list[Rule], first_new: int, budget: Budget) -> None:
        self._view, self._first_new, self._budget = view, first_new, budget
        self._patience = budget.max_firings * JOIN_STEPS_PER_FIRING
        self._joins = [Join(rule) for rule in rules]
        self._bits: dict[str, int] = {}
        self._places: dict[int, list[int]] = {}
        self._stored: dict[_Relation, set[Row]] = defaultdict(set)
        self._overruled: dict[_Relation, set[Values]] = defaultdict(set)
        self._new: dict[_Relation, list[Row]] = defaultdict(list)

    def _bit(self, context: str) -> int:
        return self._bits.setdefault(context, 1 << len(self._bits))

    def run(self, facts: list[Sentex]) -> None:
        old = self._sort_out(facts)
        users = defaultdict(list)
        for join in self._joins:
            for place, pattern in enumerate(join.rule.antecedents):
                users[_relation(pattern)].append((join, place))
                join.add(place, old[_relation(pattern)])
            if join.rule.sentex.handle >= self._first_new:
                # The real join tries these same facts, and perhaps more.
                self._conclude(join, join.all_matches(self._budget.try_facts))
        # From here on the order of joining is not the real one, so its cost proves nothing.
        with suppress(_TooSlow):
            while self._new:
                relation = next(iter(self._new))
                new = self._new.pop(relation)
                for join, place in users[relation]:
                    self._conclude(join, join.matches_using(place, new, self._spend))
                    join.add(place, new)

    def _spend(self, tried: int) -> None:
        self._patience -= tried
        if self._patience < 0:
            raise _TooSlow

    def _sort_out(self, facts: list[Sentex]) -> dict[_Relation, list[Row]]:
        """Take note of the stored facts, and return those that were there before this write."""
        old: dict[_Relation, list[Row]] = defaultdict(list)
        hidden = self._view.theory.excepts.by_key
        for fact in facts:
            items = fact.positive.items
            relation = (fact.predicate, len(items), fact.negated)
            row = (self._bit(fact.context), tuple(map(show, items[1:])))
            if fact.belief == MONOTONIC:
                self._overruled[fact.predicate, len(items), not fact.negated].add(row[1])
            self._stored[relation].add(row)
            if fact.timeless and fact.handle not in hidden:
                (old if fact.handle < self._first_new else self._new)[relation].append(row)
        return old

    def _conclude(self, join: Join, matches: Iterator[Row]) -> None:
        rule, budget, known_places = join.rule, self._budget, self._places
        relation, own = _relation(rule.conclusion), self._bit(rule.sentex.context)
        stored, overruled, new = self._stored[relation], self._overruled[relation], []
        for contexts, arguments in matches:
            places = known_places.get(contexts | own)
            for place in self._find_places(contexts | own) if places is None else places:
                budget.firings += 1
                if (row := (place, arguments)) not in stored and arguments not in overruled:
                    stored.add(row)
                    new.append(row)
            if budget.firings > budget.max_firings:
                raise budget.too_many_firings(rule.sentex)
        if new:
            self._new[relation] += new

    def _find_places(self, bits: int) -> list[int]:
        needed = frozenset(context for context, bit in self._bits.items() if bit & bits)
        places = self._places[bits] = list(map(self._bit, places_at_all_times(self._view, needed)))
        return places


class _TooSlow(Exception):
    pass

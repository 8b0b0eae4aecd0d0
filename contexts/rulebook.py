"""The stored rules and exceptions, indexed by the facts that concern them."""

from collections.abc import Iterable
from typing import Generic, TypeAlias, TypeVar

from contexts.names import DISJOINT, FUNCTIONAL, GENL, IMPLIES
from contexts.rules import Exemption, Rule, load_exemption, load_rule
from contexts.sentences import Literal
from contexts.sentex import Sentex
from contexts.terms import Symbol, Term, is_ground, show

_Entry = TypeVar("_Entry")
Places: TypeAlias = tuple[int, ...]
"""Where a pattern has constants."""
_Shape: TypeAlias = tuple[int, bool, Places]


def constants_at(items: tuple[Term, ...], places: Places) -> str:
    if len(places) == 1:
        item = items[places[0]]
        return item.text if type(item) is Symbol else show(item)
    return " ".join([show(items[place]) for place in places])


class PatternIndex(Generic[_Entry]):
    """Patterns by predicate, shape and constants, so that a fact meets only those it may fit."""

    def __init__(self) -> None:
        self._slots: dict[str, dict[_Shape, dict[str, dict[tuple[int, int], _Entry]]]] = {}

    @staticmethod
    def _slot(pattern: Literal) -> tuple[_Shape, str]:
        items = pattern.positive.items
        places = tuple(place for place in range(1, len(items)) if is_ground(items[place]))
        return (len(items), pattern.negated, places), constants_at(items, places)

    def add(self, pattern: Literal, key: tuple[int, int], entry: _Entry) -> None:
        shape, constants = self._slot(pattern)
        by_constants = self._slots.setdefault(pattern.predicate, {}).setdefault(shape, {})
        by_constants.setdefault(constants, {})[key] = entry

    def discard(self, pattern: Literal, key: tuple[int, int]) -> None:
        shape, constants = self._slot(pattern)
        by_shape = self._slots[pattern.predicate]
        by_constants = by_shape[shape]
        del by_constants[constants][key]
        # Empty slots go, so that a fact pays nothing for a rule that has gone.
        if not by_constants[constants]:
            del by_constants[constants]
        if not by_constants:
            del by_shape[shape]
        if not by_shape:
            del self._slots[pattern.predicate]

    def __contains__(self, predicate: str) -> bool:
        return predicate in self._slots

    def __bool__(self) -> bool:
        return bool(self._slots)

    def shaped_like(
        self, predicate: str, fact: Literal
    ) -> list[tuple[Places, dict[str, dict[tuple[int, int], _Entry]]]]:
        """The patterns of the fact's length and sign, by their constants."""
        length = len(fact.positive.items)
        return [
            (shape[2], by_constants)
            for shape, by_constants in self._slots.get(predicate, {}).items()
            if shape[0] == length and shape[1] == fact.negated
        ]

    def near(self, predicate: str, fact: Literal) -> list[_Entry]:
        """The entries whose pattern may fit the fact, read as one of `predicate`."""
        found: list[_Entry] = []
        for places, by_constants in self.shaped_like(predicate, fact):
            if entries := by_constants.get(constants_at(fact.positive.items, places)):
                found += entries.values()
        return found

    def all_for(self, predicate: str) -> list[_Entry]:
        return [
            entry
            for by_constants in self._slots.get(predicate, {}).values()
            for entries in by_constants.values()
            for entry in entries.values()
        ]


class Rulebook:
    def __init__(self, sentexes: Iterable[Sentex]) -> None:
        self.rules: dict[int, Rule] = {}
        self.exemptions: dict[int, dict[int, Exemption]] = {}
        """By rule, then by their own handle."""
        self.declaring: set[int] = set()
        """The rules that conclude a `genl`, `disjoint` or `functional`, or deny one."""
        self.antecedents: PatternIndex[tuple[Rule, int]] = PatternIndex()
        self.conditions: PatternIndex[tuple[Exemption, int]] = PatternIndex()
        for sentex in sentexes:
            self.add(sentex)

    def add(self, sentex: Sentex) -> None:
        handle = sentex.handle
        if sentex.predicate == IMPLIES:
            rule = self.rules[handle] = load_rule(sentex)
            if rule.conclusion.predicate in (GENL, DISJOINT, FUNCTIONAL):
                self.declaring.add(handle)
            for place, pattern in enumerate(rule.antecedents):
                self.antecedents.add(pattern, (handle, place), (rule, place))
        else:
            exemption = load_exemption(sentex)
            self.exemptions.setdefault(exemption.rule, {})[handle] = exemption
            for place, pattern in enumerate(exemption.conditions):
                self.conditions.add(pattern, (handle, place), (exemption, place))

    def discard(self, sentex: Sentex) -> None:
        handle = sentex.handle
        if sentex.predicate == IMPLIES:
            self.declaring.discard(handle)
            if rule := self.rules.pop(handle, None):
                for place, pattern in enumerate(rule.antecedents):
                    self.antecedents.discard(pattern, (handle, place))
        else:
            exemption = load_exemption(sentex)
            if self.exemptions.get(exemption.rule, {}).pop(handle, None):
                for place, pattern in enumerate(exemption.conditions):
                    self.conditions.discard(pattern, (handle, place))
                if not self.exemptions[exemption.rule]:
                    del self.exemptions[exemption.rule]

    def predicates_of_length(self, length: int) -> set[str]:
        """Those of the antecedents and exceptions that have so many members."""
        patterns = [pattern for rule in self.rules.values() for pattern in rule.antecedents]
        for exemptions in self.exemptions.values():
            patterns += [pattern for each in exemptions.values() for pattern in each.conditions]
        return {pattern.predicate for pattern in patterns if len(pattern.positive.items) == length}

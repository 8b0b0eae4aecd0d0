"""The stored rules and exceptions, indexed by the facts that concern them."""

from collections.abc import Iterable
from typing import Generic, TypeVar

from contexts.names import DISJOINT, FUNCTIONAL, GENL, IMPLIES
from contexts.rules import Exemption, Rule, load_exemption, load_rule
from contexts.sentences import Literal
from contexts.sentex import Sentex
from contexts.terms import Term, is_ground, show

_Entry = TypeVar("_Entry")


class PatternIndex(Generic[_Entry]):
    """Patterns by predicate and by one constant, so that a fact meets only likely ones."""

    def __init__(self) -> None:
        self._slots: dict[str, dict[int, dict[str, dict[tuple[int, int], _Entry]]]] = {}

    @staticmethod
    def _slot(pattern: Literal) -> tuple[int, str]:
        items = pattern.positive.items
        place = next((n for n in range(1, len(items)) if is_ground(items[n])), 0)
        return place, show(items[place]) if place else ""

    def add(self, pattern: Literal, key: tuple[int, int], entry: _Entry) -> None:
        place, constant = self._slot(pattern)
        by_constant = self._slots.setdefault(pattern.predicate, {}).setdefault(place, {})
        by_constant.setdefault(constant, {})[key] = entry

    def discard(self, pattern: Literal, key: tuple[int, int]) -> None:
        place, constant = self._slot(pattern)
        by_place = self._slots[pattern.predicate]
        by_constant = by_place[place]
        del by_constant[constant][key]
        # Empty slots go, so that a fact pays nothing for a rule that has gone.
        if not by_constant[constant]:
            del by_constant[constant]
        if not by_constant:
            del by_place[place]
        if not by_place:
            del self._slots[pattern.predicate]

    def __contains__(self, predicate: str) -> bool:
        return predicate in self._slots

    def __bool__(self) -> bool:
        return bool(self._slots)

    def near(self, predicate: str, items: tuple[Term, ...]) -> list[_Entry]:
        """The entries whose pattern may fit a fact with these members."""
        found: list[_Entry] = []
        for place, by_constant in self._slots.get(predicate, {}).items():
            if place < len(items) and (
                near := by_constant.get(show(items[place]) if place else "")
            ):
                found += near.values()
        return found

    def all_for(self, predicate: str) -> list[_Entry]:
        return [
            entry
            for by_constant in self._slots.get(predicate, {}).values()
            for entries in by_constant.values()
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

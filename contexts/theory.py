"""The few sentexes that govern the rest, held in memory. Each part loads on first use."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Generic, TypeVar

from contexts import names
from contexts.lattice import Lattice
from contexts.rows import Rows
from contexts.rulebook import Rulebook
from contexts.sentences import Literal
from contexts.sentex import Sentex
from contexts.taxonomy import Taxonomy
from contexts.terms import List, handle_of, show

_Key = TypeVar("_Key")


class Marks(Generic[_Key]):
    """Sentexes of one predicate, by what they are about."""

    def __init__(self, keys: Callable[[List], Iterable[_Key]], marks: Iterable[Sentex]) -> None:
        self._keys = keys
        self.by_key: dict[_Key, dict[int, Sentex]] = {}
        for mark in marks:
            self.add(mark)

    def add(self, mark: Sentex) -> None:
        for key in self._keys(mark.sentence):
            self.by_key.setdefault(key, {})[mark.handle] = mark

    def discard(self, mark: Sentex) -> None:
        for key in self._keys(mark.sentence):
            marks = self.by_key.get(key, {})
            marks.pop(mark.handle, None)
            if not marks:
                self.by_key.pop(key, None)

    def about(self, key: _Key) -> Iterable[Sentex]:
        marks = self.by_key.get(key)
        return marks.values() if marks else ()


def _first(sentence: List) -> list[str]:
    return [show(sentence.items[1])]


def _each(sentence: List) -> list[str]:
    return [show(item) for item in sentence.items[1:]]


def _target(sentence: List) -> list[int]:
    return [handle_of(sentence.items[1]) or 0]


_PART_OF = {
    names.GENL_CX: "lattice",
    names.GENL: "taxonomy",
    names.IMPLIES: "rulebook",
    names.EXCEPT_WHEN: "rulebook",
    names.FOLLOWING: "following",
    names.ARITY: "arities",
    names.FUNCTIONAL: "functional",
    names.DISJOINT: "disjoint",
    names.EXCEPT: "excepts",
}


def governs(sentex: Sentex) -> bool:
    return sentex.predicate in _PART_OF and not sentex.negated


class Theory:
    def __init__(self, rows: Rows) -> None:
        self._load = rows.with_predicate

    @cached_property
    def lattice(self) -> Lattice:
        return Lattice(self._load(names.GENL_CX))

    @cached_property
    def taxonomy(self) -> Taxonomy:
        return Taxonomy(self._load(names.GENL))

    @cached_property
    def rulebook(self) -> Rulebook:
        return Rulebook(self._load(names.IMPLIES) + self._load(names.EXCEPT_WHEN))

    @cached_property
    def following(self) -> Marks[str]:
        return Marks(_first, self._load(names.FOLLOWING))

    @cached_property
    def arities(self) -> Marks[str]:
        return Marks(_first, self._load(names.ARITY))

    @cached_property
    def functional(self) -> Marks[str]:
        return Marks(_first, self._load(names.FUNCTIONAL))

    @cached_property
    def disjoint(self) -> Marks[str]:
        return Marks(_each, self._load(names.DISJOINT))

    @cached_property
    def excepts(self) -> Marks[int]:
        return Marks(_target, self._load(names.EXCEPT))

    def update(self, sentex: Sentex) -> None:
        """Take in the new state of a sentex that `governs`."""
        part = self.__dict__.get(_PART_OF[sentex.predicate])
        if part is None:
            return
        if sentex.removed is None:
            part.add(sentex)
        else:
            part.discard(sentex)

    def read_as(self, literal: Literal) -> list[str]:
        """The predicates that a fact satisfies: its own and, for a membership, its supertypes."""
        if len(literal.positive.items) == 2 and not literal.negated:
            return self.taxonomy.supertypes(literal.predicate)
        return [literal.predicate]

    def concerns_rules(self, literal: Literal) -> bool:
        """Whether a fact may fit an antecedent or an exception."""
        rulebook, items = self.rulebook, literal.positive.items
        for name in self.read_as(literal):
            if name in rulebook.antecedents and rulebook.antecedents.near(name, items):
                return True
            if name in rulebook.conditions and rulebook.conditions.near(name, items):
                return True
        return False

    def constrains(self, literal: Literal) -> bool:
        """Whether `disjoint` or `functional` may set a fact against another."""
        if literal.negated:
            return False
        if len(literal.positive.items) == 2:
            declared = self.disjoint.by_key
            return bool(declared) and any(name in declared for name in self.read_as(literal))
        return literal.predicate in self.functional.by_key

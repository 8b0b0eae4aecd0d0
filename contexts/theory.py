"""The few sentexes that govern the rest, held in memory. Each part loads on first use."""

from collections.abc import Callable, Container, Iterable
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from contexts import names
from contexts.lattice import Lattice
from contexts.rows import Rows
from contexts.rulebook import Places, Rulebook, constants_at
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


class Traits(NamedTuple):
    """What the theory says of all facts with one predicate, length and sign."""

    other_arity: int | None
    """The declared number of arguments, if it is not theirs."""
    following: bool
    constrained: bool
    """Whether `disjoint` or `functional` may set one against another fact."""
    watchers: list[tuple[Places, Container[str]]]
    """The constants of the antecedents and exceptions that they may fit."""

    def concern_rules(self, literal: Literal) -> bool:
        """Whether this one may fit an antecedent or an exception."""
        for places, known in self.watchers:
            if not places or constants_at(literal.positive.items, places) in known:
                return True
        return False


class Theory:
    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._load = rows.with_predicate
        self._traits: dict[tuple[str, int, bool], Traits] = {}
        self.memo: dict[Any, Any] = {}
        """For what follows from the theory alone. It is emptied whenever that changes."""

    @cached_property
    def lattice(self) -> Lattice:
        return Lattice(self._rows)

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
        name = _PART_OF[sentex.predicate]
        if name != "lattice":
            self._traits.clear()
        self.memo.clear()
        part = self.__dict__.get(name)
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

    def traits(self, literal: Literal) -> Traits:
        key = (literal.predicate, len(literal.positive.items), literal.negated)
        return self._traits.get(key) or self._traits.setdefault(key, self._find_traits(literal))

    def _find_traits(self, literal: Literal) -> Traits:
        predicate, count = literal.predicate, len(literal.positive.items) - 1
        satisfied, rulebook = self.read_as(literal), self.rulebook
        if count == 1:
            constrained = any(name in self.disjoint.by_key for name in satisfied)
        else:
            constrained = predicate in self.functional.by_key
        arities = [mark.sentence[2] for mark in self.arities.about(predicate)]
        return Traits(
            next((arity for arity in arities if arity != count), None),
            not literal.negated and predicate in self.following.by_key,
            not literal.negated and constrained,
            [
                watcher
                for index in (rulebook.antecedents, rulebook.conditions)
                for name in satisfied
                for watcher in index.shaped_like(name, literal)
            ],
        )

    def constrains(self, literal: Literal) -> bool:
        return self.traits(literal).constrained

"""Finding the facts that satisfy a rule's antecedents."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from contexts.joins import most_bound
from contexts.patterns import Bindings, fill, unify
from contexts.rules import Rule
from contexts.sentences import Literal
from contexts.sentex import Sentex
from contexts.terms import List
from contexts.view import View


class Match(NamedTuple):
    rule: Rule
    facts: tuple[Sentex, ...]
    """One for each antecedent, in order."""
    bindings: Bindings


def bind(pattern: Literal, fact: Sentex, bindings: Bindings) -> Bindings | None:
    """Fit a fact to a pattern whose predicate it is known to satisfy, perhaps as a subtype."""
    if pattern.negated != fact.negated:
        return None
    positive = fact.positive
    if len(positive.items) == 2 == len(pattern.positive.items):
        return unify(pattern.positive.items[1], positive.items[1], bindings)
    return unify(pattern.positive, positive, bindings)


def rebuild(rule: Rule, facts: tuple[Sentex, ...]) -> Match:
    """The match behind a stored firing."""
    bindings: Bindings = {}
    for pattern, fact in zip(rule.antecedents, facts, strict=True):
        bindings = bind(pattern, fact, bindings) or bindings
    return Match(rule, facts, bindings)


def complete(
    view: View,
    rule: Rule,
    chosen: dict[int, Sentex],
    bindings: Bindings,
    spend: Callable[[int], None],
    contexts: Collection[str] | None = None,
) -> Iterator[Match]:
    """Every match that extends the facts `chosen` so far, by place, over stored facts."""
    patterns = rule.antecedents
    waiting = [(chosen, bindings)]
    while waiting:
        chosen, bindings = waiting.pop()
        if len(chosen) == len(patterns):
            yield Match(rule, tuple(chosen[place] for place in range(len(patterns))), bindings)
            continue
        open_places = [place for place in range(len(patterns)) if place not in chosen]
        filled: list[List] = [fill(patterns[place].positive, bindings) for place in open_places]
        best = most_bound(filled)
        place = open_places[best]
        pattern = patterns[place]
        for variant in view.variants(filled[best], pattern.negated):
            facts = view.rows.matching(variant, pattern.negated, contexts)
            spend(len(facts))
            for fact in reversed(facts):
                if (extended := bind(pattern, fact, bindings)) is not None:
                    waiting.append(({**chosen, place: fact}, extended))

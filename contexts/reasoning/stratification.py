"""Refusing an exception that its own rule can bring about.

"P unless Q, and Q unless P" has two answers, and arrival order would pick one.
"""

from collections.abc import Iterator
from typing import TypeAlias

from contexts import names
from contexts.errors import KoiniiError, excerpt
from contexts.rules import Rule
from contexts.sentex import Sentex
from contexts.terms import handle_of, is_variable, show
from contexts.theory import Theory

_Effect: TypeAlias = tuple[str, bool]
"""A predicate, and whether it is negated."""


def check_stratified(theory: Theory, changed: Sentex) -> None:
    """Refuse a rule, exception, `genl` or `disjoint` that closes a loop through an exception."""
    rulebook = theory.rulebook
    if not rulebook.conditions:
        return
    suspects = rulebook.exemptions.keys() & rulebook.rules.keys()
    # A new loop runs through what changed. Only a concluded declaration can bear on any rule.
    if changed.predicate == names.IMPLIES and not rulebook.declaring:
        suspects &= _downstream(theory, rulebook.rules[changed.handle])[0]
    elif changed.predicate == names.EXCEPT_WHEN and not rulebook.declaring:
        suspects &= {handle_of(changed.sentence.items[2])}
    for handle in sorted(suspects):
        rule = rulebook.rules[handle]
        effects = _downstream(theory, rule)[1]
        for exemption in rulebook.exemptions[handle].values():
            for condition in exemption.conditions:
                if (condition.predicate, condition.negated) in effects:
                    raise KoiniiError(
                        "not-stratified",
                        f"The rule {excerpt(rule.sentex.text)} could change whether its own "
                        f"exception on {condition.predicate} holds, so beliefs would depend on "
                        "the order of writes. Break the loop; if it runs through defeat, wrap the "
                        "rule in set/defaultRule.",
                    )


def _downstream(theory: Theory, start: Rule) -> tuple[set[int], set[_Effect]]:
    """The rules whose firings `start` can change, itself included, and all their effects."""
    reached, effects = {start.sentex.handle}, set()
    waiting = [start]
    while waiting:
        for effect in _effects(theory, waiting.pop()):
            if effect not in effects:
                effects.add(effect)
                for rule in _affected(theory, *effect):
                    if rule.sentex.handle not in reached:
                        reached.add(rule.sentex.handle)
                        waiting.append(rule)
    return reached, effects


def _effects(theory: Theory, rule: Rule) -> Iterator[_Effect]:
    """What a firing can change the truth of: by concluding, by declaring, or by defeating."""
    conclusion = rule.conclusion
    for name in theory.read_as(conclusion):
        yield name, conclusion.negated
    if rule.sentex.handle in theory.rulebook.declaring:
        yield from _declared(theory, rule)
    if rule.sentex.defeasible:
        return
    if conclusion.negated:
        yield from ((name, False) for name in theory.taxonomy.supertypes(conclusion.predicate))
        return
    yield conclusion.predicate, True
    for own_type in theory.read_as(conclusion):
        for mark in theory.disjoint.about(own_type):
            for rival in set(map(show, mark.sentence.items[1:])) - {own_type}:
                yield from _memberships(theory, rival)


def _declared(theory: Theory, rule: Rule) -> Iterator[_Effect]:
    """What a concluded `genl`, `disjoint` or `functional` bears on. A variable may be anything."""
    predicate, subjects = rule.conclusion.predicate, rule.conclusion.positive.items[1:]
    if any(map(is_variable, subjects)):
        length = 3 if predicate == names.FUNCTIONAL else 2
        yield from ((name, False) for name in theory.rulebook.predicates_of_length(length))
        return
    for subject in map(show, subjects):
        yield from _memberships(theory, subject)
        for above in theory.taxonomy.supertypes(subject) if predicate == names.GENL else ():
            for mark in theory.disjoint.about(above):
                for rival in map(show, mark.sentence.items[1:]):
                    yield from _memberships(theory, rival)


def _memberships(theory: Theory, name: str) -> Iterator[_Effect]:
    """All that rests on a membership of `name` or of a subtype."""
    for below in theory.taxonomy.subtypes(name):
        yield from ((above, False) for above in theory.taxonomy.supertypes(below))


def _affected(theory: Theory, predicate: str, negated: bool) -> Iterator[Rule]:
    rulebook = theory.rulebook
    for rule, place in rulebook.antecedents.all_for(predicate):
        if rule.antecedents[place].negated == negated:
            yield rule
    for exemption, place in rulebook.conditions.all_for(predicate):
        if exemption.conditions[place].negated == negated and exemption.rule in rulebook.rules:
            yield rulebook.rules[exemption.rule]

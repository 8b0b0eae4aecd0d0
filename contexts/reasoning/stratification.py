"""Refusing an exception that its own rule can bring about.

"P unless Q, and Q unless P" has two answers, and arrival order would pick one.
"""

from collections.abc import Iterator

from contexts.errors import KoiniiError, excerpt
from contexts.rules import Rule
from contexts.terms import show
from contexts.theory import Theory


def check_stratified(theory: Theory) -> None:
    rulebook = theory.rulebook
    for handle, exemptions in rulebook.exemptions.items():
        rule = rulebook.rules.get(handle)
        if rule is None or not exemptions:
            continue
        watched = {(c.predicate, c.negated) for e in exemptions.values() for c in e.conditions}
        reached = {handle}
        waiting = [rule]
        while waiting:
            for effect in _effects(theory, waiting.pop()):
                if effect in watched:
                    raise KoiniiError(
                        "not-stratified",
                        f"The rule {excerpt(rule.sentex.text)} could change whether its own "
                        f"exception on {effect[0]} holds, so beliefs would depend on the order "
                        "of writes. Break the loop; if it runs through defeat, wrap the rule in "
                        "set/defaultRule.",
                    )
                for other in _affected(theory, *effect):
                    if other.sentex.handle not in reached:
                        reached.add(other.sentex.handle)
                        waiting.append(other)


def _effects(theory: Theory, rule: Rule) -> Iterator[tuple[str, bool]]:
    """The signed predicates whose truth a firing can change: by concluding, or by defeating."""
    conclusion = rule.conclusion
    supertypes = theory.taxonomy.supertypes
    for name in theory.read_as(conclusion):
        yield name, conclusion.negated
    if rule.sentex.defeasible:
        return
    if conclusion.negated:
        yield from ((name, False) for name in supertypes(conclusion.predicate))
        return
    yield conclusion.predicate, True
    for own_type in theory.read_as(conclusion):
        for mark in theory.disjoint.about(own_type):
            for rival in set(map(show, mark.sentence.items[1:])) - {own_type}:
                for below in theory.taxonomy.subtypes(rival):
                    yield from ((name, False) for name in supertypes(below))


def _affected(theory: Theory, predicate: str, negated: bool) -> Iterator[Rule]:
    rulebook = theory.rulebook
    for rule, place in rulebook.antecedents.all_for(predicate):
        if rule.antecedents[place].negated == negated:
            yield rule
    for exemption, place in rulebook.conditions.all_for(predicate):
        if exemption.conditions[place].negated == negated and exemption.rule in rulebook.rules:
            yield rulebook.rules[exemption.rule]

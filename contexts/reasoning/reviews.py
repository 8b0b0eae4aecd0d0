"""Which matches and beliefs need a second look after one sentex changes."""

from collections.abc import Callable, Collection, Iterable, Iterator

from contexts import names
from contexts.clashes import (
    constrained_by,
    defeated_during,
    literal_of,
    members,
    possible_opponents,
)
from contexts.edges import ends_of
from contexts.patterns import variables
from contexts.reasoning.matches import Match, bind, complete, rebuild
from contexts.sentences import Literal
from contexts.sentex import MONOTONIC, Sentex
from contexts.supports import Support
from contexts.terms import handle_of
from contexts.theory import governs
from contexts.view import View

Spend = Callable[[int], None]


def matches_using(view: View, fact: Sentex, literal: Literal, spend: Spend) -> Iterator[Match]:
    antecedents = view.theory.rulebook.antecedents
    for name in view.theory.read_as(literal):
        for rule, place in antecedents.near(name, literal):
            bindings = bind(rule.antecedents[place], fact, {})
            if bindings is not None:
                yield from complete(view, rule, {place: fact}, bindings, spend)


def matches_excepted_by(
    view: View, fact: Sentex, literal: Literal, spend: Spend
) -> Iterator[Match]:
    """The matches whose `exceptWhen` the fact may satisfy, or may have satisfied."""
    rulebook = view.theory.rulebook
    for name in view.theory.read_as(literal):
        for exemption, place in rulebook.conditions.near(name, literal):
            rule = rulebook.rules.get(exemption.rule)
            bindings = bind(exemption.conditions[place], fact, {})
            if rule is not None and bindings is not None:
                shared = {n for pattern in rule.antecedents for n in variables(pattern.positive)}
                bindings = {n: value for n, value in bindings.items() if n in shared}
                yield from complete(view, rule, {}, bindings, spend)


def matches_governed_by(
    view: View, sentex: Sentex, spend: Spend, contexts: Collection[str] | None
) -> Iterator[Match]:
    """Every match of a rule, or of the rule that an exception is about."""
    rulebook = view.theory.rulebook
    handles = []
    if sentex.predicate == names.IMPLIES:
        handles = [sentex.handle]
    elif sentex.predicate == names.EXCEPT_WHEN:
        handles = [handle_of(sentex.sentence.items[2]) or 0]
    elif sentex.predicate == names.GENL:
        # A condition on genl is answered from the closure, which any edge can change.
        handles = [exemption.rule for exemption, _ in rulebook.conditions.all_for(names.GENL)]
        contexts = None
    for handle in handles:
        if rule := rulebook.rules.get(handle):
            yield from complete(view, rule, {}, {}, spend, contexts)


def rules_excepted_through(view: View, edge: Sentex) -> list[Sentex]:
    """The rules with an exception that a fact may satisfy by way of a `genl` edge."""
    rulebook = view.theory.rulebook
    return [
        rulebook.rules[exemption.rule].sentex
        for name in view.theory.taxonomy.supertypes(ends_of(edge)[1])
        for exemption, _ in rulebook.conditions.all_for(name)
        if exemption.rule in rulebook.rules
    ]


def matches_behind(view: View, supports: Iterable[Support]) -> Iterator[Match]:
    """The matches of stored firings, where the rule and the facts are still there."""
    for rule_handle, handles in dict.fromkeys((s.rule, s.facts) for s in supports):
        rule = view.theory.rulebook.rules.get(rule_handle or 0)
        facts = view.rows.many(handles) if rule else {}
        if rule and facts.keys() == set(handles):
            yield rebuild(rule, tuple(facts[handle] for handle in handles))


def facts_governed_by(
    view: View, sentex: Sentex, contexts: Collection[str] | None = None
) -> list[Sentex]:
    """The sentexes whose meaning a `genl`, `except` or constraint changes."""
    if not governs(sentex):
        return []
    theory = view.theory
    match sentex.predicate:
        case names.GENL:
            subtype, supertype = ends_of(sentex)
            watchers = (theory.rulebook.antecedents, theory.rulebook.conditions)
            above = theory.taxonomy.supertypes(supertype)
            if any(
                name in known for name in above for known in (*watchers, theory.disjoint.by_key)
            ):
                return members(view, subtype, contexts)
        case names.DISJOINT | names.FUNCTIONAL:
            return constrained_by(view, sentex, contexts)
        case names.EXCEPT:
            return list(view.rows.many(sentex.sentence.handles).values())
    return []


def defeatable_by(view: View, sentex: Sentex) -> list[int]:
    """The default sentexes that it may defeat, or may have defeated.

    Contexts are ignored, because the change in hand may be to who sees whom.
    """
    rivals = possible_opponents(view, literal_of(sentex.sentence))
    return [rival.handle for rival in rivals if rival.label[1] != rival.period]


def defeatable_with(view: View, sentex: Sentex) -> list[int]:
    """The sentex and its opponents, where a defeat of either by the other could begin or end."""
    found = defeatable_by(view, sentex) if sentex.belief == MONOTONIC else []
    (held, strong), period = sentex.label, sentex.period
    if held != period or (
        strong != period and defeated_during(view, literal_of(sentex.sentence), sentex.context)
    ):
        found.append(sentex.handle)
    return found

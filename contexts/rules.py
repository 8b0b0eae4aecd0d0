"""Rules and their exceptions: reading them, and giving each one identity."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from contexts import names
from contexts.errors import KoiniiError, excerpt
from contexts.limits import MAX_CONJUNCTS
from contexts.patterns import Bindings, fill, variables
from contexts.sentences import Literal, digest, predicate_of
from contexts.sentex import Sentex
from contexts.terms import List, Symbol, Term, handle_of, handle_term, show

_CONNECTIVES = frozenset({names.AND, names.IMPLIES, names.EXCEPT_WHEN, names.DEFAULT_RULE})
# A concluded `except` could hide its own premise, or two could hide each other's.
_ONLY_ASSERTED = frozenset({names.GENL_CX, names.ARITY, names.FOLLOWING, names.EXCEPT})
# Antecedents that look alike are tried in each order, up to this many orders at once.
_MOST_ORDERS = 720

_Renaming: TypeAlias = Bindings


class Rule(NamedTuple):
    sentex: Sentex
    antecedents: tuple[Literal, ...]
    conclusion: Literal
    memberships: tuple[tuple[int, str], ...]
    """The place and predicate of each antecedent that a subtype can satisfy."""


class Exemption(NamedTuple):
    """An `exceptWhen`: while `conditions` hold, the rule does not fire."""

    sentex: Sentex
    rule: int
    conditions: tuple[Literal, ...]


def conjuncts(term: Term) -> tuple[Term, ...]:
    """The parts of `(and …)`, or the term alone."""
    if type(term) is not List or predicate_of(term) != names.AND:
        return (term,)
    parts = tuple(part for item in term.items[1:] for part in conjuncts(item))
    if not parts:
        raise KoiniiError("not-well-formed", "(and) needs at least one sentence.")
    if len(parts) > MAX_CONJUNCTS:
        raise KoiniiError(
            "too-large", f"(and …) may join at most {MAX_CONJUNCTS} sentences; split it."
        )
    return parts


def _literals(term: Term) -> tuple[Literal, ...]:
    return tuple({literal.text: literal for literal in map(_plain, conjuncts(term))}.values())


def _plain(term: Term) -> Literal:
    literal = Literal(term)
    if literal.predicate in _CONNECTIVES:
        raise KoiniiError(
            "not-well-formed",
            f"({literal.predicate} …) cannot stand there inside a rule; write separate rules.",
        )
    return literal


def split_rule(sentence: List) -> tuple[tuple[Literal, ...], Literal]:
    """The antecedents and conclusion of `(implies A C)`, checked."""
    if predicate_of(sentence) != names.IMPLIES or len(sentence.items) != 3:
        raise KoiniiError(
            "not-well-formed",
            f"{excerpt(sentence)} is not a rule; write (implies ANTECEDENT CONCLUSION).",
        )
    antecedents, conclusion = _literals(sentence.items[1]), _plain(sentence.items[2])
    if conclusion.predicate in _ONLY_ASSERTED:
        raise KoiniiError(
            "not-well-formed", f"A rule cannot conclude {conclusion.predicate}; assert it instead."
        )
    bound = {name for literal in antecedents for name in variables(literal.positive)}
    for name in variables(conclusion.positive):
        if name not in bound:
            raise KoiniiError(
                "not-range-restricted",
                f"The conclusion has {name}, which no antecedent binds; add one that does.",
            )
    return antecedents, conclusion


def load_rule(sentex: Sentex) -> Rule:
    antecedents, conclusion = split_rule(sentex.sentence)
    memberships = tuple(
        (place, pattern.predicate)
        for place, pattern in enumerate(antecedents)
        if len(pattern.positive.items) == 2 and not pattern.negated
    )
    return Rule(sentex, antecedents, conclusion, memberships)


def load_exemption(sentex: Sentex) -> Exemption:
    _, conditions, rule = sentex.sentence.items
    return Exemption(sentex, handle_of(rule) or 0, _literals(conditions))


def _number(literal: Literal, renaming: _Renaming) -> tuple[str, _Renaming]:
    """The literal with its variables numbered on from `renaming`."""
    renaming = dict(renaming)
    for name in variables(literal.positive):
        if name not in renaming:
            renaming[name] = Symbol(f"?v{len(renaming)}")
    return fill(literal.sentence, renaming).text, renaming


def _canonical(literals: Iterable[Literal], start: _Renaming) -> tuple[list[str], _Renaming]:
    """The literals in an order and spelling that do not depend on how they were written."""
    texts = []
    orders = [(start, tuple(literals))]
    while orders[0][1]:
        options = [
            (*_number(literal, renaming), rest[:place] + rest[place + 1 :])
            for renaming, rest in orders
            for place, literal in enumerate(rest)
        ]
        least = min(text for text, _, _ in options)
        texts.append(least)
        orders = [option[1:] for option in options if option[0] == least][:_MOST_ORDERS]
    return texts, orders[0][0]


def _identity(sentence: List) -> tuple[str, _Renaming]:
    antecedents, conclusion = split_rule(sentence)
    head, renaming = _number(conclusion, {})
    body, renaming = _canonical(antecedents, renaming)
    return f"({names.IMPLIES} {digest(' '.join([head, *body]))})", renaming


def rule_key(sentence: List) -> str:
    """The same for rules that differ only in variable names and antecedent order."""
    return _identity(sentence)[0]


def exemption_for(conditions: Term, written: List, stored: Sentex) -> Literal:
    """`(exceptWhen Q (sentexHandle rule))`, with Q in the stored rule's variables."""
    literals = _literals(conditions)
    numbered = _identity(written)[1]
    texts, numbered_all = _canonical(literals, numbered)
    stored_name = {show(number): name for name, number in _identity(stored.sentence)[1].items()}
    taken = set(stored_name.values())
    renaming: _Renaming = {}
    for name, number in numbered_all.items():
        spelling = stored_name.get(show(number))
        if spelling is None:
            spelling = name
            while spelling in taken:
                spelling += "_"
            taken.add(spelling)
        renaming[name] = Symbol(spelling)
    parts = [fill(literal.sentence, renaming) for literal in literals]
    body = parts[0] if len(parts) == 1 else List((Symbol(names.AND), *parts))
    exemption = Literal(List((Symbol(names.EXCEPT_WHEN), body, handle_term(stored.handle))))
    exemption.key = f"({names.EXCEPT_WHEN} {digest(' '.join(texts))} {stored.handle})"
    return exemption


def unwrap_rule(literal: Literal) -> tuple[list[Term], Literal, int]:
    """The exceptions around a rule, the rule itself, and whether it is a default rule."""
    conditions = []
    defeasible = 0
    while literal.predicate != names.IMPLIES:
        wrapper, items = literal.predicate, literal.positive.items
        if wrapper == names.EXCEPT_WHEN and len(items) == 3:
            conditions.append(items[1])
        elif wrapper == names.DEFAULT_RULE and len(items) == 2:
            defeasible = 1
        else:
            break
        if type(items[-1]) is not List:
            break
        literal = Literal(items[-1])
    if literal.predicate != names.IMPLIES or (literal.negated and (conditions or defeasible)):
        raise KoiniiError(
            "not-well-formed",
            f"Expected a rule but found {excerpt(literal.text)}; write (set/defaultRule RULE) or "
            "(exceptWhen CONDITION RULE), where RULE is (implies …).",
        )
    literal.key = rule_key(literal.positive)
    return conditions[::-1], literal, defeasible

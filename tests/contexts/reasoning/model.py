"""A naive model of belief: everything is recomputed from the live assertions, at one instant.

It shares no code with the engine. A sentence is a tuple of strings, `("not", sentence)` or a
`Rule`. Nothing is indexed, remembered or incremental.
"""

from itertools import product
from typing import NamedTuple

DEFAULT, MONOTONIC = 1, 2
ALL_TIME = (0, 99)


class Rule(NamedTuple):
    antecedents: tuple
    conclusion: tuple


class Node(NamedTuple):
    """A sentex. `("except", node)` and `("exceptWhen", conditions, node)` name another."""

    sentence: tuple
    context: str
    period: tuple = ALL_TIME


class Firing(NamedTuple):
    rule: Node
    facts: tuple
    edges: tuple
    context: str


class Unsettled(Exception):
    """The assertions have no one meaning."""


def positive(sentence):
    return sentence[1] if sentence[0] == "not" else sentence


def negation(sentence):
    return sentence[1] if sentence[0] == "not" else ("not", sentence)


def is_membership(sentence):
    return type(sentence) is tuple and len(sentence) == 2 and sentence[0] not in ("not", "except")


def substitute(pattern, bindings):
    return tuple(
        substitute(part, bindings) if type(part) is tuple else bindings.get(part, part)
        for part in pattern
    )


def unify(pattern, term, bindings):
    if type(pattern) is str:
        if pattern.startswith("?"):
            return {**bindings, pattern: term} if bindings.get(pattern, term) == term else None
        return bindings if pattern == term else None
    if type(term) is not tuple or len(term) != len(pattern):
        return None
    for inner_pattern, inner_term in zip(pattern, term, strict=True):
        if (bindings := unify(inner_pattern, inner_term, bindings)) is None:
            return None
    return bindings


class Lattice:
    def __init__(self, contexts, asserted):
        self.contexts = contexts
        self.sight = {(context, context): MONOTONIC for context in contexts}
        """For each viewer and what it sees, the best path's weakest edge."""
        edges = [(n.sentence, level) for n, level in asserted.items() if n.sentence[0] == "genlCx"]
        for _, ((_, viewer, seen), level), far in product(contexts, edges, contexts):
            through = min(level, self.sight.get((seen, far), 0))
            if through > self.sight.get((viewer, far), 0):
                self.sight[viewer, far] = through

    def sees(self, viewer, *others):
        return all((viewer, other) in self.sight for other in others)

    def most_general(self, contexts):
        return [c for c in contexts if all(self.sees(o, c) for o in contexts if self.sees(c, o))]

    def placements(self, needed):
        return self.most_general([c for c in self.contexts if self.sees(c, *needed)])


class Beliefs:
    """`levels` holds the strength of each believed node."""

    def __init__(self, lattice, levels):
        self.lattice = lattice
        self.levels = levels

    def with_head(self, head):
        return [node for node in self.levels if node.sentence[0] == head]

    def hidden(self, node, context):
        return node.sentence[0] != "genlCx" and any(
            mark.sentence[1] == node and self.lattice.sees(context, mark.context)
            for mark in self.with_head("except")
        )

    def shown(self, node, context):
        return self.lattice.sees(context, node.context) and not self.hidden(node, context)

    def chains(self, subtype, supertype, passed=()):
        """Every way up through believed genl edges."""
        if subtype == supertype:
            return [()]
        return [
            (edge, *rest)
            for edge in self.with_head("genl")
            if edge.sentence[1] == subtype and edge not in passed
            for rest in self.chains(edge.sentence[2], supertype, (*passed, edge))
        ]

    def solutions(self, patterns, bindings):
        """Each (bindings, facts, genl edges) that satisfies the patterns, in any contexts."""
        if not patterns:
            yield bindings, (), ()
            return
        pattern = patterns[0]
        for node in list(self.levels):
            sentence, chains = node.sentence, [()]
            if is_membership(pattern) and is_membership(sentence):
                chains = self.chains(sentence[0], pattern[0])
                sentence = (pattern[0], sentence[1])
            if chains and (bound := unify(pattern, sentence, bindings)) is not None:
                for (found, facts, edges), chain in product(
                    self.solutions(patterns[1:], bound), chains
                ):
                    yield found, (node, *facts), chain + edges

    def ask(self, patterns, context, bindings=()):
        return {
            frozenset(found.items())
            for found, facts, edges in self.solutions(patterns, dict(bindings))
            if all(self.shown(node, context) for node in facts + edges)
        }

    def opposition(self, one, other):
        """The kind of clash between two nodes, if there is one."""
        lattice = self.lattice
        if one.sentence == negation(other.sentence):
            met = any(lattice.sees(c, one.context, other.context) for c in lattice.contexts)
            return "negation" if met else None
        return self.declared_against(one, other) or self.declared_against(other, one)

    def declared_against(self, node, other):
        """The declaration by which the context of `node` sets it against `other`."""
        one, two = node.sentence, other.sentence

        def sees(*nodes):
            return self.lattice.sees(node.context, *(seen.context for seen in nodes))

        if one == two or not sees(other):
            return None
        if is_membership(one) and is_membership(two) and one[1] == two[1]:
            for mark in filter(sees, self.with_head("disjoint")):
                for first, second in (mark.sentence[1:], mark.sentence[:0:-1]):
                    ways = product(self.chains(one[0], first), self.chains(two[0], second))
                    if any(sees(*up, *other_up) for up, other_up in ways):
                        return "disjoint"
        if len(one) == len(two) == 3 and one[:2] == two[:2]:
            for mark in filter(sees, self.with_head("functional")):
                if mark.sentence[1] == one[0]:
                    return "functional"
        return None

    def defeats(self, node):
        return any(
            level == MONOTONIC and self.opposition(node, other)
            for other, level in self.levels.items()
        )

    def blocks(self, firing, bindings):
        context = firing.context
        return any(
            self.hidden(node, context) for node in (firing.rule, *firing.facts, *firing.edges)
        ) or any(
            exception.sentence[2] == firing.rule
            and self.shown(exception, context)
            and self.ask(exception.sentence[1], context, bindings)
            for exception in self.with_head("exceptWhen")
        )

    def places(self, rule, facts):
        """R2, and R4 where the facts need genl edges."""
        lattice = self.lattice
        needed = [node.context for node in (rule, *facts)]

        def sees_edges(context):
            return all(
                any(
                    all(self.shown(edge, context) for edge in chain)
                    for chain in self.chains(fact.sentence[0], pattern[0])
                )
                for fact, pattern in zip(facts, rule.sentence.antecedents, strict=True)
            )

        return list(filter(sees_edges, lattice.placements(needed))) or lattice.most_general(
            [c for c in lattice.contexts if lattice.sees(c, *needed) and sees_edges(c)]
        )

    def strengths(self):
        """The best strength of each sentence in each context, whatever its period."""
        ranked = sorted(self.levels.items(), key=lambda item: item[1])
        return {(node.sentence, node.context): level for node, level in ranked}

    def clashes(self):
        return {
            (kind, frozenset({(one.sentence, one.context), (other.sentence, other.context)}))
            for one, other in product(self.levels, repeat=2)
            if (kind := self.opposition(one, other))
        }


def believe(contexts, asserted, strict, instant, kept=()):
    """What follows from `asserted`, a level for each node; `strict` holds the strict rules.

    `kept` lists earlier firings. R3 lets each stand while its context sees the proper place.
    What is absent can only be judged against a guess, so this guesses until it guesses right.
    """
    holding = {n: level for n, level in asserted.items() if n.period[0] <= instant < n.period[1]}
    guess = Beliefs(Lattice(contexts, asserted), holding)
    by_match = {}
    for firing in kept:
        by_match.setdefault(firing[:2], []).append(firing)
    for _ in range(30):
        found = _least_beliefs(holding, strict, by_match, guess)
        if found.levels == guess.levels:
            return found
        guess = found
    raise Unsettled


def _least_beliefs(holding, strict, kept, guess):
    beliefs = Beliefs(guess.lattice, {})
    levels = beliefs.levels
    offers = list(holding.items())
    while True:
        before = dict(levels)
        for node, level in offers:
            if level > levels.get(node, 0) and (level == MONOTONIC or not guess.defeats(node)):
                levels[node] = level
        if levels == before:
            return beliefs
        offers = list(_conclusions(beliefs, strict, kept, guess))


def _conclusions(beliefs, strict, kept, guess):
    lattice, levels = beliefs.lattice, beliefs.levels
    for rule in [node for node in levels if type(node.sentence) is Rule]:
        for bindings, facts, chain in beliefs.solutions(rule.sentence.antecedents, {}):
            places = guess.places(rule, facts)
            needed = [node.context for node in (rule, *facts, *chain)]
            firings = [
                (Firing(rule, facts, chain, place), min(lattice.sight[place, c] for c in needed))
                for place in places
                if lattice.sees(place, *needed)
            ] + [
                (earlier, MONOTONIC)
                for earlier in kept.get((rule, facts), ())
                if set(chain) <= set(earlier.edges) <= levels.keys()
                and lattice.sees(earlier.context, *needed)
                and any(lattice.sees(earlier.context, place) for place in places)
            ]
            for firing, sight in firings:
                if not guess.blocks(firing, bindings):
                    premises = (*facts, *firing.edges)
                    starts, ends = zip(*(node.period for node in (rule, *premises)), strict=True)
                    sentence = substitute(rule.sentence.conclusion, bindings)
                    level = min(sight, *map(levels.get, premises)) if rule in strict else DEFAULT
                    yield Node(sentence, firing.context, (max(starts), min(ends))), level

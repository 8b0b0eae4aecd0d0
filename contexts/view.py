"""Reads: what is believed, as one context sees it, at one point on each time axis."""

from collections.abc import Iterator, Sequence
from functools import partial

from contexts.joins import Goal, Solver
from contexts.names import GENL
from contexts.patterns import Bindings, unify
from contexts.rows import Rows
from contexts.rules import conjuncts
from contexts.sentences import not_a_sentence, predicate_of, strip_negation
from contexts.sentex import Sentex
from contexts.spans import ALWAYS, NEVER, Spans, both, either, without
from contexts.taxonomy import Route
from contexts.terms import List, Symbol, Term, is_variable, show
from contexts.theory import Theory


def to_goal(term: Term) -> Goal:
    positive, negated = strip_negation(term)
    if type(positive) is not List or not positive.items or type(positive.items[0]) is not Symbol:
        raise not_a_sentence(term)
    return Goal(positive, negated)


class View:
    """`at` is an instant of world time, or None for any time."""

    def __init__(self, rows: Rows, theory: Theory, at: int | None = None) -> None:
        self.rows = rows
        self.theory = theory
        self.at = at

    def hidden(self, handle: int, context: str) -> Spans:
        """When an `except` hides the sentex from `context`."""
        spans = NEVER
        for mark in self.theory.excepts.about(handle):
            if self.theory.lattice.sees(context, mark.context):
                spans = either(spans, mark.held)
        return spans

    def shown(self, sentex: Sentex, context: str) -> Spans:
        """When `context` sees the sentex as believed."""
        if not self.theory.lattice.sees(context, sentex.context):
            return NEVER
        return without(sentex.held, self.hidden(sentex.handle, context))

    @property
    def window(self) -> Spans:
        return ALWAYS if self.at is None else (self.at, self.at + 1)

    def believed(
        self, sentexes: list[Sentex], context: str | None = None, *, exact: bool = False
    ) -> list[Sentex]:
        """Those that hold now, and that `context`, if given, sees."""
        at = self.at
        found = [sentex for sentex in sentexes if sentex.holds_at(at)]
        if context is None or not found:
            return found
        seen = (context,) if exact else self.theory.lattice.seen_by(context)
        excepts = self.theory.excepts.by_key
        return [
            sentex
            for sentex in found
            if sentex.context in seen
            and (sentex.handle not in excepts or both(self.shown(sentex, context), self.window))
        ]

    def match(
        self, pattern: Term, context: str | None = None, *, exact: bool = False
    ) -> list[Sentex]:
        """The believed sentexes that fit `pattern`. A lone variable fits all, of either sign."""
        positive, negated = strip_negation(pattern)
        if not is_variable(positive):
            to_goal(pattern)
        contexts = None
        if context is not None:
            contexts = {context} if exact else self.theory.lattice.seen_by(context)
        found = self.rows.matching(positive, negated, contexts)
        if is_variable(pattern):
            found = sorted(found + self.rows.matching(positive, True, contexts))
        return self.believed(found, context, exact=exact)

    def ask(self, query: Term, context: str | None) -> list[Bindings]:
        """The distinct ways in which `query`, one pattern or `(and …)`, holds in `context`."""
        goals = [to_goal(part) for part in conjuncts(query)]
        distinct = {}
        # Every solution binds its variables in the same order.
        for bindings, _ in self.solve(goals, context, {}, self.window, exhaustive=True):
            distinct[tuple(map(show, bindings.values()))] = bindings
        return list(distinct.values())

    def holds(self, positive: List, negated: bool, context: str | None) -> bool:
        """Whether `ask` would find anything for one pattern."""
        window = self.window
        return any(both(spans, window) for _, spans in self._answers(positive, negated, context))

    def solve(
        self,
        goals: Sequence[Goal],
        context: str | None,
        bindings: Bindings,
        during: Spans,
        *,
        exhaustive: bool = False,
    ) -> Iterator[tuple[Bindings, Spans]]:
        """Each way to satisfy all of `goals`, with the part of `during` in which it does.

        For a caller who will take them all, a large join is counted before it is made.
        """
        return Solver(goals, bindings, partial(self._answers, context=context)).solutions(
            during, exhaustive
        )

    def _answers(
        self, pattern: List, negated: bool, context: str | None
    ) -> Iterator[tuple[Bindings, Spans]]:
        predicate = predicate_of(pattern)
        if predicate == GENL and pattern.ground and len(pattern.items) == 3 and not negated:
            for route in self.routes(str(pattern.items[1]), str(pattern.items[2]), context):
                yield {}, route.held
            return
        seen = None if context is None else self.theory.lattice.seen_by(context)
        for variant in self.variants(pattern, negated):
            climb = ALWAYS
            if variant is not pattern:
                climb = self.subsumed(str(variant.items[0]), str(predicate), context)
            for sentex in self.rows.matching(variant, negated, seen) if climb else ():
                spans = sentex.held if context is None else self.shown(sentex, context)
                yield unify(variant, sentex.positive, {}) or {}, both(climb, spans)

    def variants(self, pattern: List, negated: bool) -> list[List]:
        """`pattern` and, for a membership, the same for each subtype."""
        predicate = predicate_of(pattern)
        if negated or predicate is None or len(pattern.items) != 2:
            return [pattern]
        below = self.theory.taxonomy.subtypes(predicate)[1:]
        return [pattern, *(List((Symbol(name), pattern.items[1])) for name in below)]

    def routes(self, subtype: str, supertype: str, context: str | None) -> list[Route]:
        """The best `genl` chains among the edges that `context` sees, or among all."""
        if context is None:
            return self.theory.taxonomy.routes(subtype, supertype, lambda edge: edge.held)
        return self.theory.taxonomy.routes(subtype, supertype, lambda e: self.shown(e, context))

    def subsumed(self, subtype: str, supertype: str, context: str | None) -> Spans:
        """When `context` takes `subtype` for a kind of `supertype`."""
        spans = NEVER
        for route in self.routes(subtype, supertype, context):
            spans = either(spans, route.held)
        return spans

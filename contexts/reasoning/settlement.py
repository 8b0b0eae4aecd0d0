"""The loop that follows one write through to all of its consequences."""

from collections.abc import Collection, Iterable

from contexts import names
from contexts.checks import fits_vocabulary
from contexts.clashes import defeated_during
from contexts.errors import KoiniiError
from contexts.journal import Journal
from contexts.lattice import ends_of
from contexts.limits import JOIN_STEPS_PER_FIRING
from contexts.patterns import fill
from contexts.reasoning import reviews
from contexts.reasoning.firing import firings, unblocked
from contexts.reasoning.grounding import groundless, region_from
from contexts.reasoning.labels import after_defeat, join, relabel, support_label
from contexts.reasoning.matches import Match
from contexts.reasoning.stratification import check_stratified
from contexts.sentences import Literal
from contexts.sentex import MONOTONIC, NONE, UNBELIEVED, Label, Sentex, encode_label, keep_parsed
from contexts.spans import Spans, both
from contexts.supports import SupportTable
from contexts.table import SentexTable
from contexts.theory import governs
from contexts.view import View

_EDGES = (names.GENL_CX, names.GENL)
_CAN_CLOSE_A_LOOP = (names.IMPLIES, names.EXCEPT_WHEN, names.GENL, names.DISJOINT)
_MOST_FLIPS = 100


class Settlement:
    """The work left over by one write. Beliefs settle before any rule fires on them."""

    def __init__(
        self,
        journal: Journal,
        view: View,
        table: SentexTable,
        supports: SupportTable,
        max_firings: int,
        by: str | None,
    ) -> None:
        self._journal = journal
        self._view = view
        self._table = table
        self._supports = supports
        self._max_firings = max_firings
        self._by = by
        self._firings = self._steps = 0
        self._flips: dict[int, int] = {}
        self.dirty: set[int] = set()
        """Sentexes whose belief may be out of date."""
        self.doubtful: set[int] = set()
        """Sentexes that lost a reason to be stored."""
        self._agenda: dict[int, tuple[Sentex, Collection[str] | None]] = {}
        self.removed: list[Sentex] = []

    def run(self) -> None:
        while True:
            if self.dirty:
                self._relabel()
            elif self._agenda:
                self._review(*self._agenda.popitem()[1])
            elif self.doubtful:
                self.sweep(self.prune())
            else:
                return

    # Taking note of changes

    def changed(self, old: Sentex | None, new: Sentex) -> None:
        """Queue what follows from a sentex arriving, changing or going."""
        view = self._view
        if new.removed:
            self.dirty.discard(new.handle)
        if new.belief == MONOTONIC or (old and old.belief == MONOTONIC):
            before = UNBELIEVED if old is None else old.label
            after = UNBELIEVED if new.removed else new.label
            if before[1] != after[1]:
                self.dirty.update(reviews.defeatable_with(view, new))
        if governs(new):
            self._journal.cache_changed()
            if new.predicate == names.GENL_CX:
                self._lattice_changed(old, new)
                return
            view.theory.update(new)
            if new.predicate in _CAN_CLOSE_A_LOOP and not new.removed:
                check_stratified(view.theory)
        elif new.removed:
            self._agenda.pop(new.handle, None)
            if not view.theory.rulebook.conditions:
                return
        self._agenda[new.handle] = (new, None)

    def _lattice_changed(self, old: Sentex | None, edge: Sentex) -> None:
        """Reconsider the contexts that came into sight or went out of it, or changed strength."""
        view, lattice = self._view, self._view.theory.lattice
        viewer, seen = ends_of(edge)
        lattice.discard(edge)
        affected = lattice.seen_by(seen)
        if old is None:
            affected = frozenset(
                context
                for context in affected
                if not lattice.sees(viewer, context)
                or any(step.belief < edge.belief for step in lattice.route(viewer, context))
            )
        viewers = lattice.viewers_of(viewer)
        view.theory.update(edge)
        self._agenda[edge.handle] = (edge, None)
        stored = view.rows.in_contexts(affected)
        if not stored:
            return
        # A rule among them can newly meet only what these viewers see.
        in_sight = affected.union(*map(lattice.seen_by, viewers))
        for sentex in stored:
            self._reconsider(sentex, in_sight)
        if edge.removed:
            # A viewer that lost sight of a conclusion may now be the place for it.
            supports = self._supports.of([sentex.handle for sentex in stored])
            self._reconcile_all(reviews.matches_behind(view, supports))

    def _reconsider(self, sentex: Sentex, contexts: Collection[str] | None = None) -> None:
        self.dirty.update(reviews.defeatable_with(self._view, sentex))
        if sentex.handle in self._agenda:
            contexts = None
        self._agenda[sentex.handle] = (sentex, contexts)

    # Belief

    def _relabel(self) -> None:
        region = region_from(self._view.rows, self._supports, self.dirty, past_assertions=True)
        self.dirty = set()
        revised = []
        for handle, label in relabel(self._view, region).items():
            old = region.sentexes[handle]
            if label != old.label:
                belief, patches = encode_label(label, old.period)
                new = old._replace(belief=belief, patches=patches)
                revised.append((old, self._table.revise(old, new, self._by)))
                self._flips[handle] = flips = self._flips.get(handle, 0) + 1
                if flips > _MOST_FLIPS and not old.patches:
                    raise KoiniiError(
                        "not-stratified",
                        f"Belief in {old.text} never settles, because it leads to its own "
                        "defeat; remove a rule from that loop.",
                    )
        for old, new in revised:
            self.changed(old, new)

    # Rules

    def _review(self, sentex: Sentex, contexts: Collection[str] | None) -> None:
        view, spend = self._view, self._spend
        literal = Literal(sentex.sentence)
        if sentex.removed is None:
            self._reconcile_all(reviews.matches_using(view, sentex, literal, spend))
        if view.theory.rulebook.conditions:
            self._reconcile_all(reviews.matches_excepted_by(view, sentex, literal, spend))
        if governs(sentex):
            self._reconcile_all(reviews.matches_governed_by(view, sentex, spend, contexts))
            for fact in reviews.facts_governed_by(view, sentex):
                self._reconsider(fact)
                if sentex.predicate == names.EXCEPT:
                    resting = self._supports.resting_on([fact.handle])
                    self._reconcile_all(reviews.matches_behind(view, resting))

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > self._max_firings * JOIN_STEPS_PER_FIRING:
            raise self._runaway(f"try over {self._max_firings * JOIN_STEPS_PER_FIRING:,} facts")

    def _runaway(self, what: str) -> KoiniiError:
        return KoiniiError(
            "runaway-rule",
            f"This write would make the rules {what}, so it was rolled back. Narrow the rule, "
            "or raise max_firings when opening the knowledge base.",
        )

    def _reconcile_all(self, matches: Iterable[Match], *, rerouting: bool = False) -> None:
        for match in matches:
            self._reconcile(match, rerouting)

    def _reconcile(self, match: Match, rerouting: bool) -> None:
        """Make the stored firings of one match agree with what should fire now."""
        view, rule = self._view, match.rule.sentex
        facts = tuple(fact.handle for fact in match.facts)
        standing = set()
        for support in self._supports.firings(rule.handle, facts):
            known = view.rows.many((support.conclusion, *support.edges))
            conclusion = known[support.conclusion]
            standing.add((conclusion.context, support.edges))
            during = unblocked(
                view, match, conclusion.context, map(known.__getitem__, support.edges)
            )
            if during != support.during:
                self._supports.close([support])
                self.dirty.add(conclusion.handle)
                if both(during, conclusion.period):
                    self._supports.add(conclusion.handle, rule.handle, facts, support.edges, during)
                else:
                    self.doubtful.add(conclusion.handle)
        # What is not believed fires nothing new, but keeps what it had when an edge is rerouted.
        if not rerouting and not all(premise.belief for premise in (rule, *match.facts)):
            return
        for context, edges in firings(view, match):
            if (context, tuple(edge.handle for edge in edges)) not in standing:
                self._fire(match, context, edges, rerouting)

    def _fire(self, match: Match, context: str, edges: tuple[Sentex, ...], rerouting: bool) -> None:
        view, rule = self._view, match.rule.sentex
        period = rule.period
        for premise in (*match.facts, *edges):
            period = both(period, premise.period)
        during = unblocked(view, match, context, edges) if period else ()
        labels = (premise.label for premise in (*match.facts, *edges))
        label = support_label(during, rule.label, not rule.defeasible, labels)
        if not (both(during, period) if rerouting else label[0]):
            return
        self._firings += 1
        if self._firings > self._max_firings:
            raise self._runaway(f"fire over {self._max_firings:,} times")
        try:
            literal = Literal(fill(match.rule.conclusion.sentence, match.bindings))
        except KoiniiError as error:
            raise KoiniiError(
                "runaway-rule",
                f"The rule {rule.text} builds ever larger terms, so the write was rolled back. "
                f"{error.message}",
            ) from None
        if fits_vocabulary(view, literal):
            conclusion = self.hold(literal, context, period, label)
            facts = tuple(fact.handle for fact in match.facts)
            self._supports.add(
                conclusion, rule.handle, facts, tuple(e.handle for e in edges), during
            )

    def hold(
        self,
        literal: Literal,
        context: str,
        period: Spans,
        label: Label,
        creator: str | None = None,
        confidence: float | None = None,
    ) -> int:
        """The sentex to which the caller is adding a support that lends `label`."""
        handle, negated_strongly = self._table.find(literal, context, period)
        if handle is None:
            theory = self._view.theory
            if negated_strongly or theory.constrains(literal):
                label = after_defeat(label, defeated_during(self._view, literal, context))
            new = self._table.insert(literal, context, period, label, NONE, creator, confidence)
            if (
                label[1]
                or literal.predicate in names.THEORY_PREDICATES
                or theory.concerns_rules(literal)
            ):
                keep_parsed(literal.positive)
                self.changed(None, new)
            return new.handle
        old = self._view.rows.get(handle)
        assert old is not None
        if join(old.label, label) != old.label:
            self.dirty.add(handle)
        return handle

    # Removal

    def withdraw(self, sentexes: Collection[Sentex], removal: str) -> int:
        """Take back assertions and settle. Returns how many sentexes the first sweep removed."""
        handles = [sentex.handle for sentex in sentexes]
        derived = {support.conclusion for support in self._supports.of(handles)}
        for sentex in sentexes:
            if sentex.handle in derived:
                new = self._table.revise(sentex, sentex._replace(stated=NONE), self._by)
                if governs(new):
                    self.changed(sentex, new)
        self.dirty |= derived
        self.doubtful |= derived
        gone = self.remove([s for s in sentexes if s.handle not in derived], removal)
        gone += self.prune()
        self.sweep(gone)
        self.run()
        return len(gone)

    def prune(self) -> list[Sentex]:
        """Remove the doubtful sentexes that nothing well-founded supports, and return them."""
        gone: list[Sentex] = []
        rows = self._view.rows
        while self.doubtful:
            region = region_from(rows, self._supports, self.doubtful, past_assertions=False)
            lost = groundless(region)
            # Edges go first: what rested on one keeps its handle if another route is left.
            if edges := [s for s in lost if s.predicate in _EDGES and not s.negated]:
                gone += self.remove(edges, "unsupported")
            else:
                gone += self.remove(lost, "unsupported")
                self.doubtful.clear()
        return gone

    def remove(self, sentexes: list[Sentex], removal: str) -> list[Sentex]:
        if not sentexes:
            return []
        handles = [sentex.handle for sentex in sentexes]
        ending = self._supports.touching(handles)
        closed = self._table.close(sentexes, self._by, removal)
        self.removed += closed
        for old, new in zip(sentexes, closed, strict=True):
            self.changed(old, new)
        if ending:
            self._supports.close(ending)
            going = set(handles)
            conclusions = {support.conclusion for support in ending} - going
            self.dirty |= conclusions
            self.doubtful |= conclusions
            rerouted = [support for support in ending if not going.isdisjoint(support.edges)]
            self._reconcile_all(reviews.matches_behind(self._view, rerouted), rerouting=True)
        return closed

    def sweep(self, gone: list[Sentex]) -> None:
        """Take away the replies to what has gone, and theirs, to any depth."""
        while gone:
            marked = self._view.theory.following.by_key
            replies = [
                sentex
                for sentex in self._view.rows.mentioning([sentex.handle for sentex in gone])
                if sentex.predicate in marked and not sentex.negated
            ]
            gone = self.remove(replies, "swept")
            gone += self.prune()

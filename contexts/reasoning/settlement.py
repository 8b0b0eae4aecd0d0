"""The loop that follows one write through to all of its consequences."""

from collections.abc import Collection, Iterable
from itertools import islice
from math import inf

from contexts import names
from contexts.checks import traits_if_storable
from contexts.clashes import defeated_during
from contexts.errors import KoiniiError, excerpt
from contexts.journal import Journal
from contexts.limits import JOIN_STEPS_PER_FIRING
from contexts.patterns import fill
from contexts.reasoning import reviews, sight
from contexts.reasoning.budget import Budget
from contexts.reasoning.firing import Placement, Site, allowed, placement
from contexts.reasoning.grounding import groundless, plainly_held, region_from
from contexts.reasoning.labels import after_defeat, join, relabel
from contexts.reasoning.matches import Match
from contexts.reasoning.stratification import check_stratified
from contexts.sentences import Literal
from contexts.sentex import MONOTONIC, NONE, UNBELIEVED, Label, Sentex, encode_label, keep_parsed
from contexts.spans import NEVER, Spans, both
from contexts.supports import Support, SupportTable
from contexts.table import SentexTable
from contexts.theory import Traits, governs
from contexts.view import View

_EDGES = (names.GENL_CX, names.GENL)
_CONTEXT_EDGE = f"({names.GENL_CX} "
_CAN_CLOSE_A_LOOP = (names.IMPLIES, names.EXCEPT_WHEN, names.GENL, names.DISJOINT)
_REACHING_THROUGH_TYPES = (names.GENL, names.DISJOINT)
# A new rule that fires this often has its matches counted, which is much quicker than firing.
_COUNT_AFTER = 10_000
# A write that has done this much is followed ahead, in memory, to see whether it runs away.
_FORECAST_AFTER = 4000
_MOST_CHECKED_ALONE = 64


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
        self._budget = Budget(max_firings)
        self._by = by
        self._forecast_after: float = _FORECAST_AFTER
        self._first_new = journal.last_handle + 1
        self._fired: set[tuple[int, tuple[int, ...]]] = set()
        """A match with a new premise has no stored firing unless it is here."""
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
                gone = self.prune()
                for sentex in gone:
                    self._budget.visit(sentex)
                self.sweep(gone)
            else:
                self._supports.flush()
                return

    # Taking note of changes

    def changed(self, old: Sentex | None, new: Sentex) -> None:
        """Queue what follows from a sentex arriving, changing or going."""
        view = self._view
        if old is None:
            self._first_new = min(self._first_new, new.handle)
        elif new.removed:
            self.dirty.discard(new.handle)
        if new.belief == MONOTONIC or (old and old.belief == MONOTONIC):
            before = UNBELIEVED if old is None else old.label
            after = UNBELIEVED if new.removed else new.label
            if before[1] != after[1]:
                self.dirty.update(reviews.defeatable_by(view, new))
        if governs(new):
            self._journal.cache_changed()
            if new.predicate == names.GENL_CX:
                self._lattice_changed(new)
                return
            view.theory.update(new)
            if new.predicate in _CAN_CLOSE_A_LOOP and not new.removed:
                check_stratified(view.theory, new)
        elif new.removed:
            self._agenda.pop(new.handle, None)
            if not view.theory.rulebook.conditions:
                return
        self._agenda[new.handle] = (new, None)

    def _lattice_changed(self, edge: Sentex) -> None:
        theory = self._view.theory
        theory.lattice.discard(edge)
        affected = sight.affected_by(self._view, edge)
        theory.update(edge)
        self._agenda[edge.handle] = (edge, None)
        for sentex, contexts in affected:
            self._reconsider(sentex, contexts)

    def _before_changing(self, sentexes: Collection[Sentex]) -> None:
        """What parts or meets by way of two edges is only found if they change in turn."""
        if len(sentexes) > 1 and sum(each.text.startswith(_CONTEXT_EDGE) for each in sentexes) > 1:
            self._view.theory.lattice.pin()

    def _reconsider(self, sentex: Sentex, contexts: Collection[str] | None = None) -> None:
        self.dirty.update(reviews.defeatable_with(self._view, sentex))
        if sentex.handle in self._agenda:
            contexts = None
        self._agenda[sentex.handle] = (sentex, contexts)

    # Belief

    def _relabel(self) -> None:
        region = region_from(self._view.rows, self._supports, self.dirty, past_assertions=True)
        self.dirty = set()
        self._before_changing(region.sentexes.values())
        revised = []
        for handle, label in relabel(self._view, region).items():
            old = region.sentexes[handle]
            if label != old.label:
                belief, patches = encode_label(label, old.period)
                new = old._replace(belief=belief, patches=patches)
                revised.append((old, self._table.revise(old, new, self._by)))
                self._budget.visit(new)
        for old, new in revised:
            self.changed(old, new)

    # Rules

    def _review(self, sentex: Sentex, contexts: Collection[str] | None) -> None:
        view, spend = self._view, self._try_facts
        literal = Literal(sentex.sentence)
        if sentex.removed is None:
            self._reconcile_all(reviews.matches_using(view, sentex, literal, spend))
        if view.theory.rulebook.conditions:
            self._reconcile_all(reviews.matches_excepted_by(view, sentex, literal, spend))
        if literal.predicate in names.THEORY_PREDICATES and not literal.negated:
            matches = reviews.matches_governed_by(view, sentex, spend, contexts)
            self._reconcile_all(islice(matches, _COUNT_AFTER))
            if self._budget.firings >= _COUNT_AFTER and sentex.handle >= self._first_new:
                self._refuse_if_too_wide(sentex)
            self._reconcile_all(matches)
            for fact in reviews.facts_governed_by(view, sentex, contexts):
                self._reconsider(fact)
                if sentex.predicate == names.EXCEPT:
                    resting = self._supports.resting_on([fact.handle])
                    self._reconcile_all(reviews.matches_behind(view, resting))

    def _try_facts(self, count: int) -> None:
        self._budget.try_facts(count)
        if self._budget.steps >= self._forecast_after * JOIN_STEPS_PER_FIRING:
            self._forecast()

    def _forecast(self) -> None:
        if self.dirty or self.doubtful:
            return
        # Loaded here, so that a process which derives little does not pay for it at its start.
        from contexts.reasoning.forecast import refuse_if_bound_to_run_away

        effort, most = int(self._forecast_after), self._budget.max_firings
        # Reading a fact costs a tenth of a firing, so the forecast waits until that is affordable.
        finished = refuse_if_bound_to_run_away(self._view, self._first_new, most, 4 * effort)
        self._forecast_after = inf if finished else 2 * effort

    def _refuse_if_too_wide(self, rule: Sentex) -> None:
        view, most = self._view, self._budget.max_firings
        if rule.predicate != names.IMPLIES:
            return
        certain = (
            site
            for match in reviews.matches_governed_by(view, rule, Budget(most).try_facts, None)
            if all(fact.timeless for fact in match.facts)
            for where in [placement(view, match)]
            for site in where.sites
            if allowed(view, match, where, site.context, site.edges)
        )
        if rule.timeless and next(islice(certain, most, None), None):
            raise self._budget.too_many_firings(rule)

    def _reconcile_all(self, matches: Iterable[Match], *, rerouting: bool = False) -> None:
        for match in matches:
            self._reconcile(match, rerouting)

    def _reconcile(self, match: Match, rerouting: bool) -> None:
        """Make the stored firings of one match agree with what should fire now."""
        rule = match.rule.sentex
        facts = tuple([fact.handle for fact in match.facts])
        where = placement(self._view, match)
        standing: Collection[tuple[str, tuple[int, ...]]] = ()
        if max(rule.handle, *facts) < self._first_new or (rule.handle, facts) in self._fired:
            standing = self._recheck(match, facts, where)
        for site in where.sites:
            if (site.context, site.handles) not in standing:
                self._fire(match, facts, where, site, rerouting)

    def _recheck(
        self, match: Match, facts: tuple[int, ...], where: Placement
    ) -> set[tuple[str, tuple[int, ...]]]:
        """Bring up to date when each stored firing counts, and return their contexts and edges."""
        view, rule = self._view, match.rule.sentex
        standing = set()
        for support in self._supports.firings(rule.handle, facts):
            known = view.rows.many((support.conclusion, *support.edges))
            conclusion = known[support.conclusion]
            standing.add((conclusion.context, support.edges))
            edges = map(known.__getitem__, support.edges)
            during = allowed(view, match, where, conclusion.context, edges)
            if during != support.during:
                self._supports.close([support])
                self.dirty.add(conclusion.handle)
                if both(during, conclusion.period):
                    self._supports.add(conclusion.handle, rule.handle, facts, support.edges, during)
                else:
                    self.doubtful.add(conclusion.handle)
        return standing

    def _fire(
        self, match: Match, facts: tuple[int, ...], where: Placement, site: Site, rerouting: bool
    ) -> None:
        view, rule = self._view, match.rule.sentex
        period, (held, strong) = both(site.period, rule.period), site.label
        held = both(held, rule.held)
        for fact in match.facts:
            if not fact.timeless:
                period, held = both(period, fact.period), both(held, fact.held)
            if strong:
                strong = both(strong, fact.label[1])
        # What is not believed fires nothing new, but keeps what it had when an edge is rerouted.
        if not (period if rerouting else held):
            return
        during = allowed(view, match, where, site.context, site.edges)
        held = both(held, during)
        if not (both(during, period) if rerouting else held):
            return
        try:
            literal = Literal(fill(match.rule.conclusion.sentence, match.bindings))
        except KoiniiError as error:
            raise KoiniiError(
                "runaway-rule",
                f"The rule {excerpt(rule.text)} builds ever larger terms, so the write was rolled "
                f"back. {error.message}",
            ) from None
        self._budget.fire(rule, literal.positive.text)
        if traits := traits_if_storable(view, literal):
            label = (held, NEVER if rule.defeasible else both(held, strong))
            conclusion = self.hold(literal, traits, site.context, period, label)
            self._supports.add(conclusion, rule.handle, facts, site.handles, during)
            self._fired.add((rule.handle, facts))
            if self._budget.firings >= self._forecast_after:
                self._forecast()

    def hold(
        self,
        literal: Literal,
        traits: Traits,
        context: str,
        period: Spans,
        label: Label,
        creator: str | None = None,
        confidence: float | None = None,
    ) -> int:
        """The sentex to which the caller is adding a support that lends `label`."""
        handle, negated_strongly = self._table.find(literal, context, period)
        if handle is None:
            if negated_strongly or traits.constrained:
                label = after_defeat(label, defeated_during(self._view, literal, context))
            new = self._table.insert(literal, context, period, label, NONE, creator, confidence)
            if (
                label[1]
                or literal.predicate in names.THEORY_PREDICATES
                or (traits.watchers and traits.concern_rules(literal))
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
        touching = self._supports.touching(handles)
        if derived := {support.conclusion for support in touching}.intersection(handles):
            for sentex in sentexes:
                if sentex.handle in derived:
                    new = self._table.revise(sentex, sentex._replace(stated=NONE), self._by)
                    if governs(new):
                        self.changed(sentex, new)
            self.dirty |= derived
            self.doubtful |= derived
            gone = self.remove([s for s in sentexes if s.handle not in derived], removal)
        else:
            gone = self.remove(list(sentexes), removal, touching)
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

    def remove(
        self, sentexes: list[Sentex], removal: str, ending: list[Support] | None = None
    ) -> list[Sentex]:
        """`ending` is the supports that touch them, if the caller has just read those."""
        if not sentexes:
            return []
        handles = [sentex.handle for sentex in sentexes]
        if any(sentex.predicate in _REACHING_THROUGH_TYPES for sentex in sentexes):
            self._before_types_go(sentexes)
        self._before_changing(sentexes)
        if ending is None:
            ending = self._supports.touching(handles)
        closed = self._table.close(sentexes, self._by, removal)
        self.removed += closed
        for old, new in zip(sentexes, closed, strict=True):
            self.changed(old, new)
        if ending:
            self._supports.close(ending)
            going = set(handles)
            conclusions = {support.conclusion for support in ending} - going
            if len(conclusions) <= _MOST_CHECKED_ALONE:
                rows = self._view.rows
                conclusions = {c for c in conclusions if not plainly_held(rows, self._supports, c)}
            self.dirty |= conclusions
            self.doubtful |= conclusions
            rerouted = [support for support in ending if not going.isdisjoint(support.edges)]
            self._reconcile_all(reviews.matches_behind(self._view, rerouted), rerouting=True)
        return closed

    def _before_types_go(self, sentexes: list[Sentex]) -> None:
        """Once an edge has gone, no walk finds what it joined; so look while it is there."""
        view = self._view
        for sentex in sentexes:
            self.dirty.update(reviews.defeatable_with(view, sentex))
            for fact in reviews.facts_governed_by(view, sentex):
                self._reconsider(fact)
            if sentex.predicate == names.GENL and not sentex.negated:
                for rule in reviews.rules_excepted_through(view, sentex):
                    self._reconsider(rule)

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

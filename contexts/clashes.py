"""Which sentexes cannot both be right: by negation, by `disjoint`, or by `functional`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import reduce
from typing import NamedTuple

from contexts import names
from contexts.rows import Rows
from contexts.rules import rule_key
from contexts.sentences import Literal, key_of, key_prefix
from contexts.sentex import MONOTONIC, Sentex
from contexts.spans import ALWAYS, NEVER, Spans, both, either
from contexts.terms import LARGEST_HANDLE, List, Symbol, Term, show
from contexts.theory import Theory
from contexts.view import View

NEGATION = "negation"
Split = tuple[list[Sentex], list[Sentex]]
"""Two sides, which stand for every pair of one sentex from each."""
_ANY, _OTHER = Symbol("?x"), Symbol("?y")


class Opponent(NamedTuple):
    kind: str
    sentex: Sentex
    during: Spans
    """When the declarations that oppose the two hold."""


class Clash(NamedTuple):
    """Two believed sentexes that oppose each other. For a negation, `first` is the positive."""

    kind: str
    first: Sentex
    second: Sentex

    @property
    def is_conflict(self) -> bool:
        """Whether both sides are monotonic."""
        return self.first.belief == self.second.belief == MONOTONIC


def literal_of(sentence: List) -> Literal:
    """A sentence with the key under which it is stored."""
    literal = Literal(sentence)
    if literal.predicate == names.IMPLIES:
        literal.key = rule_key(literal.positive)
    return literal


def opponents(view: View, literal: Literal, context: str) -> list[Opponent]:
    """All that clashes with a sentence in `context`, believed or not."""
    negations = view.rows.with_key(literal.key, not literal.negated)
    return _negating(view, negations, context) + declared_opponents(view, literal, context)


def possible_opponents(view: View, literal: Literal) -> list[Sentex]:
    """All that would clash with a sentence if every context saw every other."""
    found = view.rows.with_key(literal.key, not literal.negated)
    if view.theory.constrains(literal):
        found += [rival for _, rival, _, _ in _declared_rivals(view, literal)]
    return found


def monotonic_opponents(view: View, literal: Literal, context: str) -> list[Opponent]:
    """The opponents that can defeat it."""
    negations = view.rows.where(
        "lookup = ? AND negated + 0 <> ?" + (" AND belief = 2" if view.rows.as_of is None else ""),
        (literal.key, +literal.negated),
    )
    found = _negating(view, [s for s in negations if s.belief == MONOTONIC], context)
    if view.theory.constrains(literal):
        declared = declared_opponents(view, literal, context)
        found += [opponent for opponent in declared if opponent.sentex.belief == MONOTONIC]
    return found


def defeated_during(view: View, literal: Literal, context: str) -> Spans:
    """When a default sentence in `context` is overruled. An edge of the lattice never is."""
    spans = NEVER
    if literal.predicate != names.GENL_CX or literal.negated:
        for opponent in monotonic_opponents(view, literal, context):
            spans = either(spans, both(opponent.during, opponent.sentex.label[1]))
    return spans


def _negating(view: View, sentexes: Iterable[Sentex], context: str) -> list[Opponent]:
    return [
        Opponent(NEGATION, sentex, ALWAYS)
        for sentex in sentexes
        if view.theory.lattice.have_common_viewer(context, sentex.context)
    ]


def declared_opponents(
    view: View, literal: Literal, context: str, *, from_below: bool = True
) -> list[Opponent]:
    """Opponents by `disjoint` and `functional`.

    One of the two contexts must see the other and the declaration. Without `from_below`, it
    must be `context` that does.
    """
    if not view.theory.constrains(literal):
        return []
    sees = view.theory.lattice.sees
    found: dict[tuple[str, int], Opponent] = {}
    for kind, other, mark, climbs in _declared_rivals(view, literal):
        pairs = [(context, other.context), (other.context, context)]
        for viewer, seen in pairs if from_below else pairs[:1]:
            if not (sees(viewer, seen) and sees(viewer, mark.context)):
                continue
            during = mark.held
            for subtype, supertype in climbs:
                during = both(during, _subsumed(view, subtype, supertype, viewer))
            if earlier := found.get((kind, other.handle)):
                during = either(during, earlier.during)
            if during:
                found[kind, other.handle] = Opponent(kind, other, during)
    return list(found.values())


def _subsumed(view: View, subtype: str, supertype: str, viewer: str) -> Spans:
    """As `View.subsumed`, but an `except` hides nothing from a clash."""
    seen = view.theory.lattice.seen_by(viewer)
    routes = view.theory.taxonomy.routes(
        subtype, supertype, lambda edge: edge.held if edge.context in seen else NEVER
    )
    return reduce(either, (route.held for route in routes), NEVER)


def _declared_rivals(
    view: View, literal: Literal
) -> Iterator[tuple[str, Sentex, Sentex, list[tuple[str, str]]]]:
    """The kind, the rival, the declaration, and the subtype steps that set the two apart."""
    theory, items = view.theory, literal.positive.items
    if len(items) == 2:
        for own_type in theory.read_as(literal):
            for mark in theory.disjoint.about(own_type):
                one, other = map(show, mark.sentence.items[1:])
                rival_type = other if one == own_type else one
                ending = key_of(items[1]) + ")"
                keys = [start + ending for start in _key_starts(theory, rival_type)]
                for rival in view.rows.where_in("lookup IN ({}) AND negated + 0 = 0", keys):
                    if rival.predicate != literal.predicate:
                        climbs = [(literal.predicate, own_type), (rival.predicate, rival_type)]
                        yield names.DISJOINT, rival, mark, climbs
    elif len(items) == 3 and _is_number(items[2]):
        for rival in view.rows.matching(List((*items[:2], _ANY)), False):
            value = rival.sentence.items[2]
            if _is_number(value) and value != items[2]:
                for mark in theory.functional.about(literal.predicate):
                    yield names.FUNCTIONAL, rival, mark, []


def _key_starts(theory: Theory, name: str) -> list[str]:
    """How the keys begin of the memberships of a type and its subtypes, which may be thousands."""
    starts: list[str] | None = theory.memo.get(name)
    if starts is None:
        below = theory.taxonomy.subtypes(name)
        starts = theory.memo[name] = [key_prefix((Symbol(subtype),)) for subtype in below]
    return starts


def _is_number(term: Term) -> bool:
    return type(term) in (int, float)


def constrained_by(
    view: View, mark: Sentex, contexts: Collection[str] | None = None
) -> list[Sentex]:
    """The facts that a `disjoint` or `functional` declaration bears on."""
    subjects = mark.sentence.items[1:]
    if mark.predicate == names.FUNCTIONAL:
        return view.rows.matching(List((subjects[0], _ANY, _OTHER)), False, contexts)
    return [fact for subject in subjects for fact in members(view, show(subject), contexts)]


def members(view: View, type_name: str, contexts: Collection[str] | None = None) -> list[Sentex]:
    """The stored memberships of a type and of its subtypes."""
    patterns = view.variants(List((Symbol(type_name), _ANY)), False)
    return [fact for pattern in patterns for fact in view.rows.matching(pattern, False, contexts)]


def negation_batches(
    rows: Rows, contexts: Collection[str] | None, batches: Iterable[tuple[int, set[str]]]
) -> Iterator[tuple[int, list[Split]]]:
    """For each sentence that is stored with its negation: those for it, and those against.

    `batches` has their keys, as `Rows.negated_keys` gives them.
    """
    done: set[str] = set()
    for through, keys in batches:
        sides: dict[str, Split] = {}
        for key, sentex in rows.with_denied_keys(keys - done):
            if contexts is None or sentex.context in contexts:
                sides.setdefault(key, ([], []))[sentex.negated].append(sentex)
        done |= keys
        yield through, [pair for pair in sides.values() if pair[0] and pair[1]]


def overlap(view: View, one: Sentex, other: Sentex, during: Spans = ALWAYS) -> bool:
    """Whether both are believed together at the view's time."""
    return bool(both(both(one.held, other.held), both(during, view.window)))


def declared_clashes(view: View, contexts: Collection[str] | None = None) -> list[Clash]:
    """The clashes by `disjoint` and `functional`; given `contexts`, those with both sides there."""
    marks = {
        mark.handle: mark
        for declared in (view.theory.disjoint, view.theory.functional)
        for about in declared.by_key.values()
        for mark in about.values()
    }
    suspects: set[Sentex] = set()
    for mark in marks.values():
        by_subject: dict[str, dict[str, list[Sentex]]] = defaultdict(lambda: defaultdict(list))
        for fact in view.believed(constrained_by(view, mark, contexts)):
            by_subject[show(fact.sentence.items[1])][fact.context].append(fact)
        # A clash needs two different things said of one subject, one in sight of the other.
        for by_context in by_subject.values():
            for context in by_context:
                seen = by_context.keys() & view.theory.lattice.seen_by(context)
                facts = [fact for other in seen for fact in by_context[other]]
                if any(fact.text != facts[0].text for fact in facts):
                    suspects.update(facts)
    return [
        Clash(kind, fact, other)
        for fact in sorted(suspects)
        for kind, other, during in declared_opponents(view, Literal(fact.sentence), fact.context)
        if fact.handle < other.handle and other in suspects and overlap(view, fact, other, during)
    ]


def clashes(view: View, context: str | None = None) -> list[Clash]:
    """Every pair that clashes; given a context, those whose two sides it sees."""
    return _clashes(view, context, view.rows.negated_keys(0))


def conflicts(view: View, context: str | None = None) -> list[Clash]:
    """The clashes in which both sides are monotonic. Few negations are, and they have an index."""
    if view.rows.as_of is None:
        found = view.rows.store.rows(
            "SELECT lookup FROM sentexes WHERE belief = 2 AND removed IS NULL AND negated + 0 = 1"
        )
        candidates = _clashes(view, context, [(LARGEST_HANDLE, {row[0] for row in found})])
    else:
        candidates = clashes(view, context)
    return [clash for clash in candidates if clash.is_conflict]


def _clashes(view: View, context: str | None, keys: Iterable[tuple[int, set[str]]]) -> list[Clash]:
    lattice = view.theory.lattice
    seen = None if context is None else lattice.seen_by(context)
    found = [
        Clash(NEGATION, positive, negative)
        for _, splits in negation_batches(view.rows, seen, keys)
        for positives, negatives in splits
        for positive in positives
        for negative in negatives
        if overlap(view, positive, negative)
        and lattice.have_common_viewer(positive.context, negative.context)
    ] + declared_clashes(view, seen)
    return sorted(found, key=lambda clash: (clash.first.handle, clash.second.handle))


def clash_between(view: View, one: Sentex, other: Sentex) -> Clash | None:
    for kind, opponent, during in opponents(view, literal_of(one.sentence), one.context):
        if opponent.handle == other.handle and overlap(view, one, other, during):
            first, second = sorted((one, other), key=lambda side: (side.negated, side.handle))
            return Clash(kind, first, second)
    return None

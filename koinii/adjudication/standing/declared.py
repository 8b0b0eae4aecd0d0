"""Which sentences a `disjoint` or `functional` declaration sets against each other."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from contexts.clashes import declared_opponents
from contexts.sentences import Literal
from contexts.sentex import Sentex
from contexts.spans import contains
from contexts.terms import show
from contexts.view import View


def declared_oppositions(
    view: View, sentexes: Iterable[Sentex], at: int
) -> Iterator[tuple[int, int]]:
    """One pair of handles for each pair of sentences that clash at the instant `at`.

    The engine is asked only about a fact whose context sees a rival not yet known to oppose it,
    so that a large split is not tried pair by pair.
    """
    opposed: dict[str, set[str]] = defaultdict(set)
    for facts in _by_subject(view, sentexes):
        handles = {fact.handle for fact in facts}
        said: dict[str, set[str]] = defaultdict(set)
        for fact in facts:
            said[fact.context].add(fact.text)
        for fact in facts:
            in_sight = said.keys() & view.theory.lattice.seen_by(fact.context)
            rivals = opposed[fact.text]
            if all(text == fact.text or text in rivals for c in in_sight for text in said[c]):
                continue
            literal = Literal(fact.sentence)
            for _, rival, during in declared_opponents(
                view, literal, fact.context, from_below=False
            ):
                if rival.handle in handles and rival.text not in rivals and contains(during, at):
                    rivals.add(rival.text)
                    opposed[rival.text].add(fact.text)
                    yield fact.handle, rival.handle


def _by_subject(view: View, sentexes: Iterable[Sentex]) -> list[list[Sentex]]:
    """The groups of facts, not all alike, that fill one slot or give types to one thing."""
    theory = view.theory
    types = {name for kind in theory.disjoint.by_key for name in theory.taxonomy.subtypes(kind)}
    constrained = types | theory.functional.by_key.keys()
    groups: dict[tuple[str, str], list[Sentex]] = defaultdict(list)
    for sentex in sentexes if constrained else ():
        if sentex.predicate in constrained and not sentex.negated:
            items = sentex.sentence.items
            if len(items) in (2, 3):
                slot = sentex.predicate if len(items) == 3 else ""
                groups[slot, show(items[1])].append(sentex)
    return [facts for facts in groups.values() if any(f.text != facts[0].text for f in facts)]

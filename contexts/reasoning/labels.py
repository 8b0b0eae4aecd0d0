"""Belief: when each sentex is held, and when it is monotonic."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping

from contexts.clashes import defeated_during, literal_of
from contexts.reasoning.grounding import Region
from contexts.sentex import MONOTONIC, UNBELIEVED, Label, Sentex
from contexts.spans import NEVER, Spans, both, either, without
from contexts.view import View


def support_label(
    during: Spans, rule: Label | None, strict: bool, others: Iterable[Label]
) -> Label:
    """What one support lends. A rule must be believed, but its own strength plays no part."""
    held = during if rule is None else both(during, rule[0])
    strong = held if strict else NEVER
    for other_held, other_strong in others:
        held, strong = both(held, other_held), both(strong, other_strong)
    return held, strong


def join(one: Label, other: Label) -> Label:
    return either(one[0], other[0]), either(one[1], other[1])


def after_defeat(label: Label, defeated: Spans) -> Label:
    held, strong = label
    return either(strong, without(held, defeated)), strong


def relabel(view: View, region: Region) -> Mapping[int, Label]:
    """The least labels of a region that its assertions and supports bear out.

    Starting from nothing is what keeps a cycle from holding itself up. Defeat is read from the
    stored opponents; when one of them changes strength, the settlement asks again.
    """
    inside = region.sentexes
    premises = {premise for support in region.supports for premise in support.premises}
    known = {**view.rows.many(premises - inside.keys()), **inside}
    labels = {handle: sentex.label for handle, sentex in known.items() if handle not in inside}
    defeat: dict[int, Spans] = {}

    def lend(sentex: Sentex, lent: Label) -> bool:
        before = labels.get(sentex.handle, UNBELIEVED)
        if lent[0] != lent[1]:
            if sentex.handle not in defeat:
                literal = literal_of(sentex.sentence)
                defeat[sentex.handle] = defeated_during(view, literal, sentex.context)
            lent = after_defeat(lent, defeat[sentex.handle])
        labels[sentex.handle] = join(before, lent)
        return labels[sentex.handle] != before

    for sentex in inside.values():
        period = sentex.period if sentex.stated else NEVER
        lend(sentex, (period, period if sentex.stated == MONOTONIC else NEVER))

    dependants = defaultdict(list)
    for support in region.supports:
        for premise in support.premises:
            dependants[premise].append(support)
    waiting = deque(region.supports)
    while waiting:
        support = waiting.popleft()
        conclusion, rule = inside[support.conclusion], support.rule
        lent = support_label(
            both(support.during, conclusion.period),
            None if rule is None else labels[rule],
            rule is not None and not known[rule].defeasible,
            (labels[premise] for premise in (*support.facts, *support.edges)),
        )
        if lend(conclusion, lent):
            waiting += dependants[conclusion.handle]
    return {handle: labels[handle] for handle in inside}

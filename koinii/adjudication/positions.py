"""What one agent holds, where two groups would differ, and what hangs on a dispute."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from contexts.errors import KoiniiError
from contexts.names import RECORDS_PREFIX, context_name
from contexts.reasoning.grounding import Region, groundless, region_from
from contexts.sentex import Sentex
from contexts.spans import both
from contexts.supports import has_supports
from contexts.view import View
from koinii.adjudication.disputes import Dispute, describe, meeting_in, opposed
from koinii.conversation.moves import op_of, target_of
from koinii.conversation.preview import rolled_back
from koinii.vocabulary import CONTESTED

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

_MEETING = RECORDS_PREFIX + "Meeting"


def held_in(view: View, contexts: Collection[str]) -> list[Sentex]:
    """The believed claims and conclusions of an agent's contexts, and what it endorsed there."""
    own = [
        sentex
        for context in contexts
        for sentex in view.believed(view.rows.in_contexts([context]), context, exact=True)
    ]
    endorsed = view.rows.many(target_of(s) or 0 for s in own if op_of(s) == "endorse")
    claims = [s for s in own if op_of(s) in ("claim", "answer") and s.predicate != CONTESTED]
    return sorted({*claims, *view.believed(list(endorsed.values()))})


def convene(kb: "KnowledgeBase", channels: Iterable[str]) -> list[Dispute]:
    """The disputes that would arise if the channels met, and that none of them has alone.

    Their rules meet each other's facts too, so a side may be a conclusion that is not stored.
    """
    names = {context_name(channel) for channel in channels}
    if len(names) < 2:
        raise KoiniiError("bad-input", "Name at least two channels or contexts to convene.")
    engine = kb.engine
    with rolled_back(engine):
        views = [engine.present.theory.lattice.seen_by(name) for name in names]
        everything = frozenset({_MEETING}).union(*views)

        def apart(one: str, other: str) -> bool:
            return not any(one in seen and other in seen for seen in views)

        def differences() -> dict[tuple[str, str], Dispute]:
            view = engine.view()
            found = [
                (kind, pro, con)
                for kind, pro, con in opposed(view, apart, everything, engine=engine)
                if any(apart(one.context, other.context) for one in pro for other in con)
            ]
            return {(d.kind, d.sentence.text): d for d in describe(view, found, everything)}

        # Before the meeting as well, since there a monotonic side would silence the other.
        before = differences()
        for name in sorted(filter(engine.can_read, names)):
            kb.directory.lift(_MEETING, name)
        return sorted((differences() | before).values(), key=lambda dispute: dispute.pair)


@dataclass(frozen=True)
class ContestedConclusion:
    conclusion: Sentex
    premises: list[Sentex]
    """The disputed sentexes that it rests on."""


def contested_conclusions(kb: "KnowledgeBase", context: str | None) -> list[ContestedConclusion]:
    """The believed conclusions that have no proof free of a disputed premise."""
    engine = kb.engine
    with engine.reading:
        view = engine.view()
        if not has_supports(engine.store):
            return []
        seen = None if context is None else view.theory.lattice.seen_by(context)
        disputes = opposed(view, meeting_in(view, seen), seen, engine=engine)
        sides = {sentex.handle: sentex for _, pro, con in disputes for sentex in pro + con}
        seeds = {support.conclusion for support in engine.supports.resting_on(sides)}
        region = region_from(view.rows, engine.supports, seeds, past_assertions=False)
        premises = view.rows.many({p for support in region.supports for p in support.premises})
        sound = [
            support
            for support in region.supports
            if both(support.during, view.window)
            and support.premises <= premises.keys()
            and all(p not in sides and premises[p].holds_at(view.at) for p in support.premises)
        ]
        shaky = {s.handle: s for s in groundless(Region(region.sentexes, sound))}

        resting: dict[int, list[int]] = {}
        for support in region.supports:
            for premise in support.premises if support.conclusion in shaky else ():
                resting.setdefault(premise, []).append(support.conclusion)
        blame: dict[int, dict[int, Sentex]] = {handle: {} for handle in shaky}
        for handle, side in sorted(sides.items()):
            waiting = list(resting.get(handle, ()))
            while waiting:
                conclusion = waiting.pop()
                if handle not in blame[conclusion]:
                    blame[conclusion][handle] = side
                    waiting += resting.get(conclusion, ())
        return [
            ContestedConclusion(sentex, list(blame[sentex.handle].values()))
            for sentex in view.believed(sorted(shaky.values()), context)
            if blame[sentex.handle]
        ]

"""Each stored belief is the least that assertions, supports and defeat bear out.

Sentexes are labelled again a page at a time, trusting what is stored for those outside the page.
Only one that needs a later page can be holding itself up through that trust, so those alone are
labelled together with all that rests on them.
"""

from collections.abc import Iterator
from functools import cache

from contexts.engine import Engine
from contexts.integrity.findings import Finding, batches
from contexts.reasoning.grounding import Region, groundless, region_from
from contexts.reasoning.labels import relabel
from contexts.sentex import DEFAULT, MONOTONIC, Sentex
from contexts.supports import Support
from contexts.view import View

_LIVE = (
    "SELECT handle, predicate, stated = 0 OR stated <> belief OR patches IS NOT NULL "
    "OR EXISTS (SELECT 1 FROM supports WHERE conclusion = s.handle AND removed IS NULL) "
    "OR EXISTS (SELECT 1 FROM direct_supports WHERE conclusion = s.handle AND removed = 0) "
    "OR EXISTS (SELECT 1 FROM sentexes o WHERE o.lookup = s.lookup AND o.belief = 2 "
    "AND o.removed IS NULL AND o.negated + 0 <> s.negated) "
    "FROM sentexes s WHERE removed IS NULL ORDER BY handle"
)


def beliefs(engine: Engine) -> Iterator[Finding]:
    view = engine.present
    tangled: set[int] = set()
    for handles in batches(_in_doubt(engine, view)):
        page = Region(view.rows.many(handles), _with_premises(view, engine.supports.of(handles)))
        wrong = _faults(view, page)
        yield from wrong.values()
        later = {premise for s in page.supports for premise in s.premises if premise > handles[-1]}
        unsure = {h for h, sentex in view.rows.many(later).items() if not _stands_alone(sentex)}
        if unsure:
            early = [support for support in page.supports if unsure.isdisjoint(support.premises)]
            tangled.update(_faults(view, page._replace(supports=early)).keys() - wrong.keys())
    region = region_from(view.rows, engine.supports, tangled, past_assertions=True)
    wrong = _faults(view, region._replace(supports=_with_premises(view, region.supports)))
    yield from (wrong[handle] for handle in sorted(tangled.intersection(wrong)))


def _in_doubt(engine: Engine, view: View) -> Iterator[int]:
    """All but the plain assertions that nothing can defeat, which are most."""
    theory = view.theory

    @cache
    def constrained(predicate: str) -> bool:
        types = theory.taxonomy.supertypes(predicate)
        return predicate in theory.functional.by_key or any(map(theory.disjoint.about, types))

    for handle, predicate, doubted in engine.store.stream(_LIVE):
        if doubted or constrained(predicate):
            yield handle


def _stands_alone(sentex: Sentex) -> bool:
    return sentex.stated == MONOTONIC or sentex.stated == sentex.belief == DEFAULT


def _with_premises(view: View, supports: list[Support]) -> list[Support]:
    """One whose premise has gone lends nothing. The check of supports names it."""
    live = view.rows.many({premise for support in supports for premise in support.premises})
    return [support for support in supports if support.premises <= live.keys()]


def _faults(view: View, region: Region) -> dict[int, Finding]:
    sentexes = region.sentexes
    faults = {
        handle: Finding("belief", f"The belief in handle {handle} differs from its reasons.")
        for handle, label in relabel(view, region).items()
        if label != sentexes[handle].label or bool(label[0]) != sentexes[handle].believed
    }
    derived = {handle: sentex for handle, sentex in sentexes.items() if not sentex.stated}
    supports = [support for support in region.supports if support.conclusion in derived]
    for sentex in groundless(Region(derived, supports)):
        message = f"Handle {sentex.handle} is not asserted and has no well-founded support."
        faults[sentex.handle] = Finding("belief", message)
    return faults

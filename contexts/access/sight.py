"""The one check on reads: which sentexes a principal may see.

A sentex is readable if its context is, its level is within the clearance, all that it names or
quotes is readable, and, unless it is asserted, one of its supports is. This is worked out when
it is read, so a change of grants or classification applies at once, to the past too.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from contexts import names
from contexts.access.grants import levels_of
from contexts.access.permissions import EVERYWHERE, UNLABELLED
from contexts.edges import ends_of
from contexts.engine import Engine
from contexts.identity import agent_key
from contexts.sentex import Sentex
from contexts.supports import supports_of

_VOCABULARY = (names.CORE, names.SPEECH_ACTS)
_MOST_REMEMBERED = 200_000
_CLASSIFIED_EDGES = (
    "SELECT handle FROM classifications c "
    "WHERE level > ? AND (SELECT predicate FROM sentexes WHERE handle = c.handle) = ?"
)


class Sight:
    """Shared by the principals with the same channels and clearance, until governance changes."""

    def __init__(self, engine: Engine, channels: frozenset[str], clearance: int) -> None:
        self._engine = engine
        self.clearance = clearance
        self._settled: dict[int, bool] = {}
        self.views: dict[Any, Any] = {}
        self.contexts: frozenset[str] | None = None
        """The contexts that it may read; None for all."""
        if EVERYWHERE not in channels:
            seen_by = engine.present.theory.lattice.seen_by
            self.contexts = frozenset[str]().union(*map(seen_by, channels))
        above = engine.store.rows(
            "SELECT 1 FROM classifications WHERE level > ? LIMIT 1", (clearance,)
        )
        self.by_level = bool(above) or clearance < UNLABELLED
        """Whether anything at all is above its clearance."""
        # An agent's context is as secret as the edge that makes it one.
        edges = engine.store.rows(_CLASSIFIED_EDGES, (clearance, names.GENL_CX)) if above else []
        ends = map(ends_of, engine.rows.many(row[0] for row in edges).values())
        self._closed = {context for context, seen in ends if seen == names.SPEECH_ACTS}

    @property
    def complete(self) -> bool:
        return self.contexts is None and not self.by_level

    def reaches(self, context: str) -> bool:
        return (self.contexts is None or context in self.contexts) and context not in self._closed

    def permitted(self, sentexes: list[Sentex]) -> list[Sentex]:
        """Those that it may read. The records of other layers are read through those layers."""
        shown = [s for s in sentexes if not s.context.startswith(names.RECORDS_PREFIX)]
        if self.complete or not shown:
            return shown
        readable = self.readable(shown)
        return [sentex for sentex in shown if sentex.handle in readable]

    def readable(self, sentexes: Iterable[Sentex]) -> set[int]:
        """The handles of those that pass the check. A record passes if its layer says so."""
        given = {sentex.handle: sentex for sentex in sentexes}
        verdicts = {h: self._settled[h] for h in given if h in self._settled}
        if len(verdicts) < len(given):
            self._decide([s for handle, s in given.items() if handle not in verdicts], verdicts)
        return {handle for handle in given if verdicts.get(handle)}

    def is_settled(self, handle: int) -> bool:
        """Whether the verdict just given on a sentex holds for as long as this Sight does."""
        return handle in self._settled

    def _decide(self, frontier: list[Sentex], verdicts: dict[int, bool]) -> None:
        """Gather what these depend on, then pass each one whose needs have all passed."""
        rows, settled = self._engine.rows, self._settled
        ways: dict[int, list[set[int]]] = {}
        fleeting: list[int] = []
        while frontier:
            found = self._ways_to_read(frontier)
            ways |= found
            # Supports come and go, and an uncommitted handle may be given out again.
            head = self._engine.journal.head
            fleeting += [
                s.handle for s in frontier if not s.stated or s.added > head or _is_record(s)
            ]
            needed = {
                h for options in found.values() for needs in options for h in needs
            } - ways.keys()
            verdicts |= {handle: settled[handle] for handle in needed if handle in settled}
            frontier = list(rows.many(needed - verdicts.keys(), removed=True).values())

        waiting = defaultdict(list)
        passed = [handle for handle, verdict in verdicts.items() if verdict]
        for handle, options in ways.items():
            verdicts[handle] = False
            for needs in options:
                for need in needs:
                    waiting[need].append((handle, needs))
                if not needs:
                    passed.append(handle)
        unsettled = set(fleeting)
        while fleeting:
            resting = {dependant for dependant, _ in waiting.get(fleeting.pop(), ())} - unsettled
            unsettled |= resting
            fleeting += resting
        while passed:
            handle = passed.pop()
            verdicts[handle] = True
            for dependant, needs in waiting.pop(handle, ()):
                needs.discard(handle)
                if not needs:
                    passed.append(dependant)
        if len(settled) > _MOST_REMEMBERED:
            settled.clear()
        settled |= {h: verdict for h, verdict in verdicts.items() if h not in unsettled}

    def _ways_to_read(self, sentexes: list[Sentex]) -> dict[int, list[set[int]]]:
        """For each sentex, sets of handles: it is readable if all of any one set are."""
        store = self._engine.store
        ways: dict[int, list[set[int]]] = {sentex.handle: [] for sentex in sentexes}
        records = [sentex for sentex in sentexes if _is_record(sentex)]
        if records and (mirror := self._engine.find_mirror()):
            ways |= {handle: [set()] for handle in mirror.readable_records(self, records)}
        candidates = [s for s in sentexes if not _is_record(s) and self._in_reach(s)]
        if self.by_level:
            levels = levels_of(store, [sentex.handle for sentex in candidates])
            candidates = [
                sentex
                for sentex in candidates
                if levels.get(sentex.handle, _default_level(sentex)) <= self.clearance
            ]
        sources: dict[int, set[int]] = {sentex.handle: _named(sentex) for sentex in candidates}
        sql = "SELECT handle, source FROM quotations WHERE handle IN ({})"
        for handle, source in store.rows_in(sql, sources):
            sources[handle].add(source)

        for sentex in candidates:
            if sentex.stated:
                ways[sentex.handle].append(sources[sentex.handle])
        derived = [sentex for sentex in candidates if not sentex.stated]
        supports = supports_of(store, [s.handle for s in derived if s.removed is None])
        for sentex in derived:
            if sentex.removed is not None:
                supports += supports_of(store, [sentex.handle], sentex.removed - 1)
        for support in supports:
            ways[support.conclusion].append(sources[support.conclusion] | support.premises)
        return ways

    def _in_reach(self, sentex: Sentex) -> bool:
        context = sentex.context
        if context == names.UNIVERSE and sentex.text.startswith(f"({names.GENL_CX} "):
            viewer, seen = ends_of(sentex)
            in_reach = self.reaches(context) or self.reaches(viewer)
            return in_reach and self._closed.isdisjoint((viewer, seen))
        if self.reaches(context):
            return True
        if context == names.REGISTRY and len(sentex.sentence) > 1:
            # An entry is about the agent that it names first.
            sql = "SELECT context FROM owners WHERE agent = ?"
            owned = self._engine.store.rows(sql, (agent_key(str(sentex.sentence[1])),))
            return any(self.reaches(row[0]) for row in owned)
        # These are readable exactly as far as what they are about.
        return context == names.ADJUDICATION or context.startswith(names.RECORDS_PREFIX)


def _is_record(sentex: Sentex) -> bool:
    return sentex.predicate == names.KIP_RECORD and sentex.context.startswith(names.RECORDS_PREFIX)


def _default_level(sentex: Sentex) -> int:
    structural = sentex.creator is None and sentex.context in (*_VOCABULARY, names.UNIVERSE)
    return 0 if structural else UNLABELLED


def _named(sentex: Sentex) -> set[int]:
    if "(sentexHandle " not in sentex.text or sentex.context.startswith(names.RECORDS_PREFIX):
        return set()
    return {handle for handle in sentex.sentence.handles if handle < sentex.handle}

"""Moving what stands in one store into the other."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from contexts.errors import KoiniiError
from contexts.terms import List
from koinii.clojure.vaelii.beliefs import Finding, alteration, belief_differences, finding
from koinii.clojure.vaelii.koinii_side import KoiniiSide
from koinii.clojure.vaelii.sides import Held, Holdings, Side, pair_of, with_handles
from koinii.clojure.vaelii.vaelii_side import VaeliiSide, foreign_meaning
from koinii.formats.report import Progress
from koinii.knowledge_base import KnowledgeBase

# These come from the store, not the sentex, so going on would only repeat them.
_FATAL = frozenset({"busy", "damaged", "disk-full", "read-only", "storage", "transaction-lost"})


@dataclass
class TransferReport:
    moved: int = 0
    """How many asserted sentexes the destination now has. It derives the conclusions itself."""
    added: int = 0
    """How many of those are new. 0 when a transfer is repeated."""
    beliefs: int = 0
    """How many beliefs, conclusions included, were checked on both sides afterwards."""
    handles: dict[int, int] = field(default_factory=dict)
    """The destination's handle for each of the source's."""
    left_out: list[Finding] = field(default_factory=list)
    changed: list[Finding] = field(default_factory=list)
    """Moved, but with some loss or change of meaning."""
    differences: list[Finding] = field(default_factory=list)
    """Believed on one side only, or at another strength."""
    staying: dict[str, int] = field(default_factory=dict)
    """What never moves, such as history, counted by kind."""


def push(
    kb: KnowledgeBase, folder: str | os.PathLike[str], *, progress: Progress | None = None
) -> TransferReport:
    """Add all that stands in `kb` to the Vaelii store in `folder`, which is made if need be."""
    ours = KoiniiSide(kb)
    holdings = ours.holdings()
    with VaeliiSide(folder) as theirs:
        report = _Transfer(ours.name, holdings, theirs, progress).run()
    report.staying = dict(ours.staying)
    return report


def pull(
    kb: KnowledgeBase, folder: str | os.PathLike[str], *, progress: Progress | None = None
) -> TransferReport:
    """Add all that stands in the Vaelii store in `folder` to `kb`, as one commit."""
    ours = KoiniiSide(kb)
    with VaeliiSide(folder, writing=False) as theirs:
        holdings = theirs.holdings()
    with kb.transaction():
        report = _Transfer(theirs.name, holdings, ours, progress).run()
    report.staying = {"times of creation": report.added} if report.added else {}
    return report


class _Transfer:
    """Asserted sentexes are stored. Conclusions are only looked up, since a reply may name one."""

    def __init__(
        self, origin: str, source: Holdings, destination: Side, progress: Progress | None
    ) -> None:
        self._origin = origin
        self._source = source
        self._destination = destination
        self._progress = progress
        self._before = destination.holdings()
        self._handles: dict[int, int] = {}
        self._stand_ins: dict[int, int] = {}
        """For each handle that is named but has gone, one that is as dead in the destination."""
        self._sent: dict[int, List] = {}
        self._refused = {h.handle: h.obstacle for h in source.values() if h.obstacle}
        self._waiting = [held for held in source.values() if not held.obstacle]
        self._orphans: dict[tuple[str, str], list[Held]] = defaultdict(list)
        """The destination's sentexes that name something gone, by what else they say."""
        for held in self._before.values():
            if any(named not in self._before for named in held.sentence.handles):
                masked = with_handles(held.sentence, lambda n: n if n in self._before else None)
                self._orphans[masked.text, held.context].append(held)

    def run(self) -> TransferReport:
        self._destination.in_one_batch(self._place_what_can_be)
        # A conclusion can be older than the premises that now support it.
        while self._place_what_can_be():
            pass
        for held in self._waiting:
            if held.stated and not held.built_in:
                missing = next(filter(self._is_unplaced, held.sentence.handles))
                self._refused[held.handle] = f"It names handle {missing}, which was not moved."
        for handle in self._sent:
            for one, other in self._source[handle].rules_on:
                if one in self._handles and other in self._handles:
                    pair = pair_of(self._handles[one], self._handles[other])
                    self._destination.mark_ruling(self._handles[handle], pair)
        return self._report(self._destination.holdings())

    def _place_what_can_be(self) -> bool:
        """One pass, oldest first. Whether it placed anything."""
        waiting, self._waiting = self._waiting, []
        for held in waiting:
            if any(map(self._is_unplaced, held.sentence.handles)) or not self._place(held):
                self._waiting.append(held)
            if self._progress:
                self._progress(len(self._handles) + len(self._refused), len(self._source))
        return len(self._waiting) < len(waiting)

    def _is_unplaced(self, handle: int) -> bool:
        return handle in self._source and handle not in self._handles

    def _place(self, held: Held) -> bool:
        try:
            if held.stated and not held.built_in:
                sentence = self._translated(held)
                self._handles[held.handle] = self._destination.store(held, sentence)
                self._sent[held.handle] = sentence
            elif found := self._destination.find(self._translated(held), held.context):
                self._handles[held.handle] = found
            else:
                return False
        except KoiniiError as error:
            if error.code in _FATAL:
                raise
            if held.stated and not held.built_in:
                # That message would name the stand-in, which means nothing to the user.
                why = "What it names has gone." if error.code == "retracted" else error.message
                self._refused[held.handle] = f"{self._destination.name} refused it: {why}"
        return True

    def _translated(self, held: Held) -> List:
        named = held.sentence.handles
        if any(handle not in self._source for handle in named):
            # An earlier transfer may have brought it, and then has chosen the stand-ins.
            masked = with_handles(held.sentence, self._handles.get)
            if twins := self._orphans.get((masked.text, held.context)):
                twin = twins.pop(0).sentence
                self._stand_ins |= zip(named, twin.handles, strict=True)
                return twin
        return with_handles(held.sentence, self._counterpart)

    def _counterpart(self, handle: int) -> int:
        if handle in self._source:
            return self._handles[handle]
        if handle not in self._stand_ins:
            self._stand_ins[handle] = self._destination.spend_handle()
        return self._stand_ins[handle]

    def _report(self, after: Holdings) -> TransferReport:
        source, handles, there = self._source, self._handles, self._destination.name
        report = TransferReport(
            moved=len(self._sent),
            added=len({handles[handle] for handle in self._sent} - self._before.keys()),
            handles={old: new for old, new in handles.items() if not source[old].built_in},
        )
        for handle, reason in sorted(self._refused.items()):
            if not source[handle].built_in:
                report.left_out.append(finding(self._origin, source[handle], reason))
        sharers = Counter(handles[handle] for handle in self._sent)
        for handle, sent in sorted(self._sent.items()):
            held, stored = source[handle], after.get(handles[handle])
            reasons = [held.caveat, foreign_meaning(sent)]
            if stored:
                reasons.append(alteration(held, sent, stored, there))
                if stored.qualities != held.qualities or sharers[stored.handle] > 1:
                    reasons.append(f"It is one with another sentex in {there}, {stored.handle}.")
            if any(reasons):
                report.changed.append(finding(self._origin, held, " ".join(filter(None, reasons))))
        moved = {handle: held for handle, held in source.items() if handle not in self._refused}
        # What the destination believed already is no concern of this transfer.
        known = {h for h, held in self._before.items() if held.believed} - {*handles.values()}
        new = {handle: held for handle, held in after.items() if handle not in known}
        report.beliefs = sum(1 for held in moved.values() if held.believed and not held.built_in)
        report.differences = list(belief_differences((self._origin, there), moved, new, handles))
        return report

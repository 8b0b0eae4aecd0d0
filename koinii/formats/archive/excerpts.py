"""Cutting an archive down to a context or to the past, so that what is left stands alone."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from contexts import names
from contexts.access.grants import levels_of
from contexts.access.permissions import UNLABELLED
from contexts.edges import ends_of
from contexts.identity import agent_key
from contexts.rows import Rows
from contexts.sentex import DEFAULT, Sentex, encode_label
from contexts.spans import ALWAYS, DAWN, DOOM, NEVER, both, either
from contexts.store import Row
from koinii.formats.selection import Selection
from koinii.vocabulary import REGISTERED

DIRECTORY = {
    "agent": ("key", "name", "home"),
    "owner": ("context", "agent"),
    "seat": ("channel", "agent", "context"),
}
_VOCABULARY_COMMIT = 1


class SupportRow(NamedTuple):
    id: int
    rule: int | None
    facts: list[int]
    edges: list[int]
    during: str | None
    added: int
    removed: int | None

    @property
    def premises(self) -> set[int]:
        return {*self.facts, *self.edges} | (set() if self.rule is None else {self.rule})


def as_plain_assertion(sentex: Sentex, lost: list[SupportRow]) -> Sentex | None:
    """The claim that `lost` supported, asserted for as long as they held it; None if never."""
    spans = NEVER
    for support in lost:
        spans = either(spans, tuple(json.loads(support.during)) if support.during else ALWAYS)
    spans = both(spans, sentex.period)
    if not spans:
        return None
    start, end = spans[0], spans[-1]
    belief, patches = encode_label(sentex.label, (start, end))
    return sentex._replace(
        stated=DEFAULT,
        belief=belief,
        patches=patches,
        start=None if start == DAWN else start,
        end=None if end == DOOM else end,
    )


def strictest(own: int | None, inherited: Iterable[int]) -> int | None:
    """The classification of a sentex that is parted from those that made it secret."""
    highest = max(inherited, default=0)
    return highest if highest > (UNLABELLED if own is None else own) else own


class Excerpt:
    """Layers' records are always left out, since their side tables cannot be cut to match."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._rows = Rows(selection.engine.store, selection.commit, removed=True)
        self._following = selection.view.theory.following.by_key
        self._ended: set[int] = set()
        self._altered: Counter[str] = Counter()
        self._looked_ahead = False

    @property
    def notes(self) -> list[str]:
        return [f"{what}: {count:,}." for what, count in self._altered.items()]

    def keeps(self, sentex: Sentex) -> bool:
        seen = self._selection.seen
        if sentex.context.startswith(names.RECORDS_PREFIX):
            return False
        if seen is None or sentex.context in seen or sentex.added == _VOCABULARY_COMMIT:
            return True
        is_edge = sentex.text.startswith(f"({names.GENL_CX} ")
        return is_edge and seen.issuperset(ends_of(sentex))

    def _keeps_all(self, handles: set[int]) -> bool:
        with self._selection.engine.reading:
            found = self._rows.many(handles)
        return len(found) == len(handles) and all(map(self.keeps, found.values()))

    def has_result(self, result: str) -> bool:
        """Whether the sentex that a retry key answers with is kept."""
        handle = result.removeprefix("-")
        return self._selection.seen is None or (handle.isdigit() and self._keeps_all({int(handle)}))

    def as_secret(
        self, sentex: Sentex, level: int | None, sources: list[int], supports: list[SupportRow]
    ) -> tuple[int | None, list[int]]:
        """Its level and the sources that it quotes, so that it is no less secret without them."""
        if not sources and not supports:
            return level, sources
        kept = [source for source in sources if self._keeps_all({source})]
        records = [s.facts for s in supports if s.rule is None and not sentex.stated]
        with self._selection.engine.reading:
            levels = levels_of(self._rows.store, set(sources).difference(kept).union(*records))
        return strictest(level, levels.values()), kept

    def look_ahead(
        self, everything: Callable[[], Iterable[tuple[Sentex, list[SupportRow]]]]
    ) -> None:
        """Find all that will end, which a support that rests on a later sentex must know."""
        altered = self._altered.copy()
        while not self._looked_ahead:
            known = len(self._ended)
            for sentex, supports in everything():
                if self.keeps(sentex):
                    self.standing_alone(sentex, supports)
            self._looked_ahead = len(self._ended) == known
        self._altered = altered

    def standing_alone(
        self, sentex: Sentex, supports: list[SupportRow]
    ) -> tuple[Sentex, list[SupportRow]]:
        """The sentex and its supports, made to rest on nothing that is left out."""
        commit = self._selection.commit
        kept, lost = [], []
        for support in supports:
            if not self._keeps_all(support.premises):
                lost += [support] if support.removed is None else []
            elif support.removed is None and not self._ended.isdisjoint(support.premises):
                kept.append(support._replace(removed=commit))
            else:
                kept.append(support)
        if sentex.removed is not None:
            return sentex, kept
        if not sentex.stated and (plain := as_plain_assertion(sentex, lost)):
            self._altered["Claims that rested on records, kept as plain assertions"] += 1
            sentex = plain
        if self._lost_its_target(sentex):
            self._altered["Replies to moves that are left out, kept as swept"] += 1
            removal = "swept"
        elif not sentex.stated and all(support.removed for support in kept):
            removal = "unsupported"
        else:
            return sentex, kept
        self._ended.add(sentex.handle)
        closed = [support._replace(removed=support.removed or commit) for support in kept]
        return sentex._replace(removed=commit, removal=removal), closed

    def _lost_its_target(self, sentex: Sentex) -> bool:
        if self._selection.seen is None and not self._ended:
            return False
        if sentex.negated or sentex.predicate not in self._following:
            return False
        targets = set(sentex.sentence.handles)
        return not (self._ended.isdisjoint(targets) and self._keeps_all(targets))

    def directory(self, whole: dict[str, list[Row]]) -> dict[str, list[Row]]:
        """The agents, owners and seats that the kept sentexes show to have been there."""
        selection, seen = self._selection, self._selection.seen
        edges = [ends_of(e) for e in self._rows.with_predicate(names.GENL_CX) if self.keeps(e)]
        writers = selection.engine.store.rows(
            "SELECT DISTINCT context, creator FROM sentexes WHERE handle <= ?",
            (selection.last_handle,),
        )
        writers = [row for row in writers if seen is None or row[0] in seen]
        contexts = {context for context, _ in writers}.union(*edges)
        owner = dict[str, str | None](whole["owner"])
        keys = {agent_key(creator) for _, creator in writers if creator}
        keys.update(owner[context] or "" for context in contexts & owner.keys())
        registered = filter(self.keeps, self._rows.with_predicate(REGISTERED))
        keys.update(agent_key(str(entry.sentence[1])) for entry in registered if entry.sentence[1:])
        agents = [row for row in whole["agent"] if row[0] in keys]
        contexts.update(home for _, _, home in agents)
        seated = {(channel, agent) for channel, agent, _ in whole["seat"]}
        # A seat can move, and the newest edge from its channel says where it then was.
        seats = {(c, owner[at]): at for c, at in edges if (c, owner.get(at)) in seated}
        return {
            "agent": agents,
            "owner": [row for row in whole["owner"] if row[0] in contexts],
            "seat": sorted((*seat, context) for seat, context in seats.items()),
        }

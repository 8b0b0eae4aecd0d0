"""Reading slots: all that sources have said about one attribute of one entity."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from contexts.engine import Engine
from contexts.sentences import key_prefix
from contexts.sentex import Sentex
from contexts.spans import NEVER, Spans, contains, without
from contexts.view import View
from koinii.temporal.sources import source_of
from koinii.temporal.spelling import attribute_of, attribute_term, entity_of, entity_term, value_of

SlotName: TypeAlias = tuple[str, str]
"""An entity and an attribute."""

_IN_SLOT = (
    "lookup >= ? AND lookup < ? AND arity = 2 "
    "AND (valid_until IS NULL OR valid_until > ?) AND (valid_from IS NULL OR valid_from < ?)"
)


class Said(NamedTuple):
    """A claim, a denial or a reply, with the value that it is about."""

    sentex: Sentex
    source: str
    value: Any


@dataclass(slots=True)
class Slot:
    entity: str
    attribute: str
    claims: list[Said] = field(default_factory=list)
    denials: list[Said] = field(default_factory=list)
    replies: dict[int, list[Said]] = field(default_factory=dict)
    """By the handle of their claim."""

    def replies_to(self, claim: Said, act: str) -> list[Said]:
        replies = self.replies.get(claim.sentex.handle)
        return [reply for reply in replies if reply.sentex.predicate == act] if replies else []

    def update(self, changed: dict[int, Sentex]) -> None:
        """Take in the new state of some of its sentexes."""
        for moves in (self.claims, self.denials, *self.replies.values()):
            moves[:] = [
                said._replace(sentex=changed.get(said.sentex.handle, said.sentex)) for said in moves
            ]


class Reader:
    """What a channel sees of slots; with no channel, all that the knowledge base holds."""

    def __init__(self, view: View, channel: str | None) -> None:
        self.view = view
        self.channel = channel
        self._seen = None if channel is None else view.theory.lattice.seen_by(channel)

    def about(self, at: int | None) -> "Reader":
        """The same knowledge, about another instant of world time, or with None about any."""
        return Reader(View(self.view.rows, self.view.theory, at), self.channel)

    def with_removed(self, engine: Engine) -> "Reader":
        """The same, but what had been retracted or superseded by then is read too."""
        rows = self.view.rows
        commit = engine.journal.commit if rows.as_of is None else rows.as_of
        return Reader(View(rows.at(commit, removed=True), self.view.theory), self.channel)

    def slots(self, wanted: Iterable[SlotName], during: Spans | None = None) -> list[Slot]:
        """These slots in order, with what overlaps a period: by default the time being read."""
        start, end = during or self.view.window
        slots = [Slot(*name) for name in dict.fromkeys(wanted)]
        for slot in slots:
            prefix = key_prefix((attribute_term(slot.attribute), entity_term(slot.entity)))
            # Both signs share a key, so one range has the claims and the denials.
            for sentex in self.view.rows.where(_IN_SLOT, (prefix, prefix[:-1] + "!", start, end)):
                if self.in_sight(sentex):
                    self._add(slot, sentex, sentex.positive.items[2])
        return self._with_replies(slots)

    def all_slots(self, *, removed: bool = False) -> list[Slot]:
        """Every slot, in the order of their first claims."""
        rows = self.view.rows
        slots: dict[SlotName, Slot] = {}
        for sentex in rows.scan() if self._seen is None else rows.in_contexts(self._seen):
            if (sentex.removed is not None and not removed) or not self.in_sight(sentex):
                continue
            if self.view.at is not None and not sentex.holds_at(self.view.at):
                continue
            attribute = attribute_of(sentex.predicate)
            if attribute is None or len(items := sentex.positive.items) != 3:
                continue
            if (entity := entity_of(items[1])) is not None:
                if (entity, attribute) not in slots:
                    slots[entity, attribute] = Slot(entity, attribute)
                self._add(slots[entity, attribute], sentex, items[2])
        return self._with_replies(list(slots.values()))

    def in_sight(self, sentex: Sentex) -> bool:
        """Whether someone said it where this reader looks. A conclusion has no source."""
        return (
            sentex.creator is not None
            and sentex.is_move
            and (self._seen is None or sentex.context in self._seen)
        )

    def held(self, sentex: Sentex) -> Spans:
        """When it is believed, within the world time that is being read."""
        view, held = self.view, sentex.held
        if sentex.handle in view.theory.excepts.by_key:
            held = without(held, view.hidden(sentex.handle, self.channel or sentex.context))
        if view.at is None:
            return held
        return view.window if contains(held, view.at) else NEVER

    def _source(self, sentex: Sentex) -> str:
        return source_of(self.view.rows.store, sentex.creator or "")

    def _add(self, slot: Slot, sentex: Sentex, value: Any) -> None:
        said = Said(sentex, self._source(sentex), value_of(value))
        (slot.denials if sentex.negated else slot.claims).append(said)

    def _with_replies(self, slots: list[Slot]) -> list[Slot]:
        homes = {claim.sentex.handle: (slot, claim) for slot in slots for claim in slot.claims}
        for reply in self.view.rows.where_in("target IN ({})", homes) if homes else ():
            if self.in_sight(reply) and not reply.negated:
                target = reply.sentence.handles[-1]
                slot, claim = homes[target]
                said = Said(reply, self._source(reply), claim.value)
                slot.replies.setdefault(target, []).append(said)
        return slots

"""Weighing a slot's assertions. Nothing here is stored."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import chain
from math import fsum
from typing import TYPE_CHECKING, NamedTuple

from contexts.spans import Spans, both
from koinii.adjudication.registry import record_of as registry_entry
from koinii.temporal.policy import Policy, WeightParts
from koinii.temporal.records import Record, record_of
from koinii.temporal.slots import Reader, Said, Slot
from koinii.temporal.spelling import value_of
from koinii.vocabulary import ENDORSES, JUSTIFIES

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

LONE_HEAVY = "lone-heavy-claim"


class _Voice(NamedTuple):
    """One source speaking for a value, or against it."""

    said: Said
    meaning: Hashable
    origin: Hashable
    trust: float
    denies: bool


class _Tally:
    """The voices that speak of one stretch of time. Each origin counts once for a value."""

    def __init__(self, voices: Iterable[_Voice], rivalry: bool) -> None:
        self._rivalry = rivalry
        self._backing: dict[Hashable, dict[Hashable, float]] = {}
        self._denying: dict[Hashable, dict[Hashable, float]] = {}
        self._backers: dict[Hashable, float] = {}
        self.deniers: dict[Hashable, set[str]] = {}
        self._sums: dict[Hashable, tuple[dict[Hashable, float], float, float]] = {}
        for said, meaning, origin, trust, denies in voices:
            side = (self._denying if denies else self._backing).setdefault(meaning, {})
            side[origin] = max(trust, side.get(origin, 0.0))
            if denies:
                self.deniers.setdefault(meaning, set()).add(said.source)
            else:
                self._backers[origin] = max(trust, self._backers.get(origin, 0.0))
        self._total = fsum(self._backers.values())

    def around(self, voice: _Voice) -> tuple[float, float]:
        """The summed trust of the others who are with this voice, and of those against it."""
        if voice.meaning not in self._sums:
            self._sums[voice.meaning] = self._sum(voice.meaning)
        backing, support, opposition = self._sums[voice.meaning]
        return round(support - backing.get(voice.origin, 0.0), 6), opposition

    def _sum(self, meaning: Hashable) -> tuple[dict[Hashable, float], float, float]:
        backing, denying = self._backing[meaning], self._denying.get(meaning)
        opposition = 0.0
        if denying:
            opposition = fsum(denying.values())
            backing = {origin: trust for origin, trust in backing.items() if origin not in denying}
        if self._rivalry and len(self._backing) > 1:
            counted = (self._backers.get(origin, 0.0) for origin in chain(backing, denying or ()))
            opposition += self._total - fsum(counted)
        return backing, fsum(backing.values()), round(opposition, 6)


class Scales:
    """Weighs what `reader` sees, with ages measured at the instant `now`."""

    def __init__(self, kb: "KnowledgeBase", reader: Reader, policy: Policy, now: int) -> None:
        self._kb = kb
        self._reader = reader
        self._policy = policy
        self._now = now
        self._registered = _remembered_trust(kb, reader)

    def assertions(self, slot: Slot) -> list[Record]:
        """The slot's assertions that hold, oldest first, each with its weight."""
        claims: dict[Spans, list[_Voice]] = {}
        voices: dict[Spans, list[_Voice]] = {}
        held_for = self._reader.held
        for claim in slot.claims:
            if held := held_for(claim.sentex):
                voice = self._voice(slot, claim)
                claims.setdefault(held, []).append(voice)
                voices.setdefault(held, []).append(voice)
                for reply in slot.replies_to(claim, ENDORSES):
                    if during := both(held, held_for(reply.sentex)):
                        voices.setdefault(during, []).append(self._voice(slot, reply))
        for denial in slot.denials:
            if held := held_for(denial.sentex):
                voices.setdefault(held, []).append(self._voice(slot, denial, denies=True))
        rivalry = slot.attribute not in self._policy.many_valued
        neighbours = _overlapping(list(voices)) if len(voices) > 1 else {}
        records = []
        for held, weighed in claims.items():
            others = (voices[spans] for spans in neighbours.get(held, ()))
            tally = _Tally(chain(voices[held], *others), rivalry)
            records += [self._record(slot, voice, held, tally) for voice in weighed]
        if len(claims) > 1:
            records.sort(key=lambda record: record["handle"])
        return records

    def _voice(self, slot: Slot, said: Said, denies: bool = False) -> _Voice:
        policy = self._policy
        meaning = policy.meaning(slot.attribute, said.value)
        return _Voice(said, meaning, policy.origin(said.source), self._trust(said), denies)

    def _trust(self, said: Said) -> float:
        trust = self._policy.source_trust.get(said.source)
        if trust is None:
            name = said.sentex.creator or ""
            if name not in self._registered:
                agent = self._kb.directory.find(name)
                self._registered[name] = agent and registry_entry(self._reader.view, agent).trust
            trust = self._registered[name]
        return self._policy.default_trust if trust is None else trust

    def _record(self, slot: Slot, voice: _Voice, held: Spans, tally: _Tally) -> Record:
        policy, claim = self._policy, voice.said
        endorsers = self._replies(slot, claim, ENDORSES, held)
        grounds = self._replies(slot, claim, JUSTIFIES, held)
        corroboration, contradiction = tally.around(voice)
        evidence = len({policy.origin(ground.source) for ground in grounds}) if grounds else 0
        decay = round(policy.decay_over(self._now - claim.sentex.created), 4)
        parts = WeightParts(voice.trust, corroboration, evidence, contradiction, decay)
        weight = policy.bounded(policy.weigh(parts))
        record = record_of(slot, claim)
        record["weight"] = weight
        record["weight_parts"] = parts._asdict()
        record["corroborated_by"] = sorted({reply.source for reply in endorsers} - {claim.source})
        record["disputed_by"] = sorted(tally.deniers.get(voice.meaning, ()))
        record["grounds"] = [
            {"source": ground.source, "ground": value_of(ground.sentex.sentence[2])}
            for ground in grounds
        ]
        record["flags"] = [LONE_HEAVY] if weight >= policy.lone_weight and not corroboration else []
        return record

    def _replies(self, slot: Slot, claim: Said, act: str, during: Spans) -> list[Said]:
        replies = slot.replies_to(claim, act)
        return replies and [r for r in replies if both(during, self._reader.held(r.sentex))]


def _overlapping(stretches: list[Spans]) -> dict[Spans, list[Spans]]:
    """For each, the others that share an instant with it."""
    found = defaultdict(list)
    open_ones: list[Spans] = []
    for spans in sorted(stretches):
        open_ones = [other for other in open_ones if other[-1] > spans[0]]
        for other in open_ones:
            if len(other) == 2 or both(other, spans):
                found[spans].append(other)
                found[other].append(spans)
        open_ones.append(spans)
    return found


def _remembered_trust(kb: "KnowledgeBase", reader: Reader) -> dict[str, float | None]:
    """Registry lookups, kept from one read to the next until something is committed."""
    journal, rows = kb.engine.journal, reader.view.rows
    if journal.depth or rows.as_of is not None:
        return {}
    state, trust = journal.cache.get(Scales, (None, {}))
    if state != (rows, journal.head):
        trust = {}
        journal.cache[Scales] = ((rows, journal.head), trust)
    return trust  # type: ignore[no-any-return]

"""Weights over transaction time, and the flags for a fast rise and a fast fall."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from contexts.sentex import Sentex
from contexts.terms import List, Symbol
from koinii.temporal.policy import Policy
from koinii.temporal.records import Record, commit_time, time_text, transaction_id
from koinii.temporal.slots import Reader, SlotName
from koinii.temporal.weights import Scales
from koinii.vocabulary import REGISTERED

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

FAST_RISE, FAST_FALL = "fast-rise", "fast-fall"
_HOUR = 3_600_000_000


class _Moment(NamedTuple):
    commit: int
    instant: int
    assertions: dict[int, Record]
    """By handle."""


class Trend:
    """One slot, weighed after each commit that bore on it, and last of all at `now`."""

    def __init__(
        self, kb: "KnowledgeBase", reader: Reader, name: SlotName, policy: Policy, now: int
    ) -> None:
        self._policy = policy
        journal = kb.engine.journal

        def weighed(then: Reader, instant: int) -> dict[int, Record]:
            found = Scales(kb, then, policy, instant).assertions(then.slots([name])[0])
            return {assertion["handle"]: assertion for assertion in found}

        last = reader.view.rows.as_of
        if last is None:
            last = journal.commit if journal.changed else journal.head
        self._moments = []
        for commit in _commits_bearing_on(kb, reader, name):
            # The commit under way, if it is among them, is the last moment.
            if commit <= journal.head and (instant := commit_time(journal, commit)) <= now:
                then = Reader(kb.engine.view(commit), reader.channel).about(reader.view.at)
                if (commit, instant) != (last, now):
                    self._moments.append(_Moment(commit, instant, weighed(then, instant)))
        self._moments.append(_Moment(last, now, weighed(reader, now)))

    def points(self, handles: Collection[int]) -> list[Record]:
        """The weight of the heaviest of these assertions, from when there first was one.

        While none stands, the weight is 0 and has no parts.
        """
        points: list[Record] = []
        instants: list[int] = []
        for commit, instant, assertions in self._moments:
            standing = (assertions[handle] for handle in handles if handle in assertions)
            best = max(standing, key=lambda a: a["weight"], default=None)
            if best is None and not points:
                continue
            weight = best["weight"] if best else 0.0
            flags = self._flags(weight, instant, points, instants)
            points.append(
                {
                    "transaction": transaction_id(commit),
                    "time": time_text(instant),
                    "weight": weight,
                    "weight_parts": best and best["weight_parts"],
                    "flags": (best["flags"] if best else []) + flags,
                }
            )
            instants.append(instant)
        return points

    def _flags(self, weight: float, now: int, points: list[Record], times: list[int]) -> list[str]:
        policy = self._policy
        opens = now - round(policy.window_hours * _HOUR)
        first = bisect_left(times, opens)
        earlier = [point["weight"] for point in points[first:]]
        if first and (carried := points[first - 1]["weight"]):
            # The weight as the window opened: slow decay before that is no fast fall.
            earlier.append(policy.bounded(carried * policy.decay_over(opens - times[first - 1])))
        # Being asserted, at first or anew, is no rise.
        earlier = [before for before in earlier if before]
        rise = round(weight - min(earlier, default=weight), 4)
        fall = round(max(earlier, default=weight) - weight, 4)
        changes = ((FAST_RISE, rise, policy.fast_rise), (FAST_FALL, fall, policy.fast_fall))
        return [flag for flag, change, threshold in changes if change > 0 and change >= threshold]


def _commits_bearing_on(kb: "KnowledgeBase", reader: Reader, name: SlotName) -> list[int]:
    ever = reader.with_removed(kb.engine)
    (slot,) = ever.slots([name])
    sentexes = [said.sentex for said in chain(slot.claims, slot.denials, *slot.replies.values())]
    sentexes += _registrations(kb, ever, {sentex.creator or "" for sentex in sentexes})
    commits = {commit for s in sentexes for commit in (s.added, s.revised, s.removed)}
    return sorted(commit for commit in commits if commit is not None)


def _registrations(kb: "KnowledgeBase", ever: Reader, names: Iterable[str]) -> list[Sentex]:
    patterns = [
        List((Symbol(REGISTERED), agent.term, Symbol("?name"), Symbol("?trust")))
        for name in names
        if (agent := kb.directory.find(name))
    ]
    return [entry for pattern in patterns for entry in ever.view.rows.matching(pattern, False)]

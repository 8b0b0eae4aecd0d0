"""The protocol's one call, and the weight of a fact over time."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

from contexts.commits import AsOf, resolve_as_of
from contexts.engine import ANY_TIME
from contexts.instants import When, to_instant
from contexts.spans import Spans
from contexts.view import View
from koinii.speech_acts import is_remote
from koinii.temporal.conflicts import conflicts_in
from koinii.temporal.history import events_in
from koinii.temporal.policy import Policy, PolicyLike, read_policy
from koinii.temporal.records import Record, commit_time, time_text, transaction_id
from koinii.temporal.request import Request, read_request
from koinii.temporal.slots import Reader, Slot
from koinii.temporal.sources import DEFAULT_CHANNEL, Seats
from koinii.temporal.spelling import value_term
from koinii.temporal.trends import Trend
from koinii.temporal.weights import Scales
from koinii.temporal.writes import Writer

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

WEIGHT_SEMANTICS = "policy-heuristic-not-truth-probability"


def execute(
    kb: "KnowledgeBase",
    request: Mapping[str, Any] | Request,
    policy: PolicyLike = None,
    at: When | None = None,
    *,
    channel: str | None = None,
    agent: str | None = None,
    trends: bool = False,
) -> Record:
    """Carry out one request, whole or not at all, and return the protocol's output.

    `at` is the world time to read, or "any"; by default now, or the time of the request's `as_of`.
    With `channel`, sources speak there and only what it sees is read. Without, they speak in
    CxCommons and everything is read. With `agent`, no other source may write. `trends` gives each
    current assertion its weight over time, with the flags for a fast rise and a fast fall.
    """
    asked, rules = read_request(request), read_policy(policy)
    if is_remote(kb):
        return cast(Record, cast(Any, kb).temporal(asked, rules, at, channel, agent, trends))
    engine = kb.engine
    channel = _checked(kb, channel)
    if asked.writes and channel is None and engine.principal is not None:
        # Its permission to write is for one channel, whatever else it may read.
        channel = DEFAULT_CHANNEL
    seats = Seats(kb, channel, agent)
    with seats.writing() if asked.writes else engine.reading:
        changed = Writer(kb, rules, channel, seats).run(asked) if asked.writes else []
        reader, commit, now = _reader(kb, channel, asked.known_at, at)
        slots = _selected(reader, asked)
        scales = Scales(kb, reader, rules, now)
        current = []
        for slot in slots:
            assertions = scales.assertions(slot)
            if trends and assertions:
                _add_trends(
                    Trend(kb, reader, (slot.entity, slot.attribute), rules, now), assertions
                )
            current += assertions
        return {
            "transaction": {
                "id": transaction_id(commit),
                "recorded_at": time_text(commit_time(engine.journal, commit)),
            },
            "current_assertions": current,
            "conflicts": _conflicts(reader, slots, rules, asked, at),
            "history": _history(kb, reader, asked, changed),
            "weight_semantics": WEIGHT_SEMANTICS,
        }


def weight_history(
    kb: "KnowledgeBase",
    entity: str,
    attribute: str,
    value: Any,
    policy: PolicyLike = None,
    *,
    source: str | None = None,
    as_of: AsOf | None = None,
    at: When = ANY_TIME,
    channel: str | None = None,
) -> Record:
    """A fact's weight after each commit that bore on it, and now, even if it has been retracted.

    Where several sources assert it, this follows the heaviest assertion, or that of `source`.
    """
    rules = read_policy(policy)
    value_term(value)
    meaning = rules.meaning(attribute, value)
    with kb.engine.reading:
        reader, _, now = _reader(kb, _checked(kb, channel), as_of, at)
        (slot,) = reader.with_removed(kb.engine).slots([(entity, attribute)])
        handles = [
            claim.sentex.handle
            for claim in slot.claims
            if source in (None, claim.source) and rules.meaning(attribute, claim.value) == meaning
        ]
        points = Trend(kb, reader, (entity, attribute), rules, now).points(handles)
    return {"points": points, "weight_semantics": WEIGHT_SEMANTICS}


def _checked(kb: "KnowledgeBase", channel: str | None) -> str | None:
    return None if channel is None else kb.channel(channel).name


def _reader(
    kb: "KnowledgeBase", channel: str | None, as_of: AsOf | None, at: When | None
) -> tuple[Reader, int, int]:
    """A reader, with the commit that it reads and the instant at which it stands."""
    engine, journal = kb.engine, kb.engine.journal
    if as_of is not None:
        commit, now = resolve_as_of(journal, as_of)
        view = engine.view(commit)
    elif journal.changed:
        view, commit, now = engine.present, journal.commit, journal.now
    else:
        view, commit, now = engine.present, journal.head, engine.now()
    instant = now if at is None else None if at == ANY_TIME else to_instant(at)
    return Reader(View(view.rows, view.theory, instant), channel), commit, now


def _selected(
    reader: Reader, asked: Request, during: Spans | None = None, *, removed: bool = False
) -> list[Slot]:
    if asked.assertions or asked.writes:
        return reader.slots(((row.entity, row.attribute) for row in asked.assertions), during)
    return reader.all_slots(removed=removed)


def _conflicts(
    reader: Reader, slots: list[Slot], policy: Policy, asked: Request, at: When | None
) -> list[Record]:
    # Who writes about last year should hear of last year's rivals.
    if at is None and (asked.writes or asked.operation == "query-history"):
        reader = reader.about(None)
        # A write bears only on what overlaps it, however long the slot's past.
        slots = _selected(reader, asked, asked.span if asked.writes else None)
    return [conflict for slot in slots for conflict in conflicts_in(reader, slot, policy)]


def _history(
    kb: "KnowledgeBase", reader: Reader, asked: Request, changed: list[Slot]
) -> list[Record]:
    """All events for query-history; for a write, the endings that it caused."""
    journal = kb.engine.journal
    if asked.operation == "query-history":
        ever = reader.with_removed(kb.engine)
        return events_in(journal, ever, _selected(ever, asked, removed=True))
    return events_in(journal, reader, changed, endings_only=True) if changed else []


def _add_trends(trend: Trend, assertions: list[Record]) -> None:
    for assertion in assertions:
        points = assertion["weight_history"] = trend.points([assertion["handle"]])
        assertion["flags"] = list(points[-1]["flags"])

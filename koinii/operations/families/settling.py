"""A dispute's lifecycle, and the rulings that end it."""

from datetime import timedelta
from typing import Annotated

from contexts.checks import not_found, require
from contexts.errors import KoiniiError
from koinii.adjudication import lifecycle, rulings
from koinii.adjudication.disputes import Dispute
from koinii.operations.caller import READ, RULE, Caller
from koinii.operations.fields import (
    ChannelName,
    Field,
    OptionalSides,
    Scope,
    Sides,
    Target,
    commit_or_time,
)
from koinii.operations.operation import Family
from koinii.operations.results.disputes import DISPUTES, MAJORITY_RULING, RULING, TALLY
from koinii.operations.results.result import single

family = Family("Settling disputes", RULE, plain_reads=True)

MostMarked = Annotated[
    int | None, Field("The most to mark; the rest wait for the next call. Null for all of them.")
]
Against = Annotated[
    list[int] | None,
    Field("All the counterclaims of a wider dispute; dispute then lists its claims.", "handles"),
]


def _seen_sides(caller: Caller, dispute: list[int] | int, channel: str | None = None) -> list[int]:
    """The handles of the two sides, both of which the caller must see."""
    caller.check_sees([dispute] if isinstance(dispute, int) else dispute)
    with caller.kb.engine.reading:
        sides = lifecycle.sides_of(caller.kb.engine.present, dispute, caller.scope(channel))
    if not all(caller.sees(side.context) for side in sides):
        raise KoiniiError("not-a-dispute", f"Nothing opposes handle {dispute}.")
    return [side.handle for side in sides]


def _whole(
    caller: Caller, dispute: list[int] | int, against: list[int] | None, channel: str | None = None
) -> lifecycle.DisputeLike:
    claims = [dispute] if isinstance(dispute, int) else dispute
    if not against or not claims:
        return _seen_sides(caller, dispute, channel)
    caller.check_sees([*claims, *against])
    with caller.kb.engine.reading:
        view = caller.kb.engine.present
        ones, others = (
            [require(view, h, removed=True) for h in side] for side in (claims, against)
        )
    for side in (*ones, *others):
        if channel is not None and not caller.kb.sees(channel, side.context):
            raise not_found(side.handle)
    # Only its two sides are read.
    return Dispute(ones[0].sentence, "", ones, others, [], [], "")


@family.operation(RULING, "arbiter upheld")
def rule(
    caller: Caller,
    upheld: Annotated[
        int | str,
        Field(
            "The side to uphold: its handle or its sentence.", "handle or sentence", commit_or_time
        ),
    ],
    arbiter: Annotated[str | None, Field("Who rules; not a party to the dispute.")] = None,
    channel: ChannelName = None,
    dispute: OptionalSides = None,
    against: Against = None,
) -> rulings.Ruling:
    """Uphold one side of a dispute, which defeats the other.

    Retracting the ruling undoes it. Given the upheld side's handle, the dispute may be left out.
    """
    if isinstance(upheld, int):
        caller.check_sees([upheld])
        dispute = upheld if dispute is None else dispute
    if dispute is None:
        raise KoiniiError("bad-input", "Give dispute, or give the upheld side by its handle.")
    name, where = caller.name(arbiter, "arbiter"), caller.channel(channel)
    with caller.kb.transaction():
        return where.rule(name, _whole(caller, dispute, against, where.name), upheld)


@family.operation(TALLY, "target", permission=READ)
def tally(caller: Caller, target: Target, context: Scope = None) -> rulings.Tally:
    """Count the votes on a claim."""
    return rulings.tally(caller.kb, target, caller.scope(context))


@family.operation(MAJORITY_RULING, "target")
def resolve_by_majority(
    caller: Caller,
    target: Target,
    channel: ChannelName = None,
    dispute: OptionalSides = None,
    against: Against = None,
) -> rulings.MajorityRuling:
    """Rule as a channel's votes on a claim say.

    A tie settles nothing, and withdraws the majority's earlier ruling.
    """
    where = caller.channel(channel)
    with caller.kb.transaction():
        caller.check_sees([target])
        sides = _whole(caller, target if dispute is None else dispute, against, where.name)
        return where.resolve_by_majority(target, sides)


@family.operation(single("state"), "dispute", permission=READ)
def dispute_state(caller: Caller, dispute: Sides, against: Against = None) -> str:
    """Say if a dispute is open, notified, stale or resolved."""
    return caller.kb.dispute_state(_whole(caller, dispute, against))


@family.operation(DISPUTES, "channel")
def notify(caller: Caller, channel: ChannelName = None, most: MostMarked = 1000) -> list[Dispute]:
    """List a channel's new disputes, and mark them notified."""
    return caller.channel(channel).notify(most=most)


@family.operation(DISPUTES, "channel")
def sweep_stale(
    caller: Caller,
    channel: ChannelName = None,
    after_seconds: Annotated[
        float, Field("How long a dispute must have stood.")
    ] = lifecycle.STALE_AFTER.total_seconds(),
    most: MostMarked = 1000,
) -> list[Dispute]:
    """List a channel's old disputes, and mark them stale."""
    if not 0 <= after_seconds < timedelta.max.total_seconds():
        raise KoiniiError("bad-input", f"after_seconds is a length of time, not {after_seconds}.")
    return caller.channel(channel).sweep_stale(timedelta(seconds=after_seconds), most=most)


@family.operation(single("dropped"), "dispute")
def reopen(
    caller: Caller, dispute: Sides, against: Against = None, channel: ChannelName = None
) -> int:
    """Drop a dispute's notified and stale marks."""
    with caller.kb.transaction():
        if caller.agent is None and channel is None:
            return caller.kb.reopen(_whole(caller, dispute, against))
        where = caller.channel(channel)
        return where.reopen(_whole(caller, dispute, against, where.name))

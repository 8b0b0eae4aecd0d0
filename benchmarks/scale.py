"""Every kind of read and write on stores of growing size, in shapes unlike the moves workload.

Prints microseconds a call at each size, without fsync, and how many times slower the last size is
than 10,000, or else than the first.
"""

import itertools
import os
import statistics
import time

from records import print_table, record, significant
from stores import SHAPES, store_options
from workload import CHANNEL

import koinii
from koinii import speech_acts


def calls(kb, half):
    """Each takes one of the workload's claims: its handle, its owner's number and its sentence."""
    channel = kb.channel(CHANNEL)
    agent, other, reader = (channel.join(f"AgentA{number}") for number in (1, 2, 5))
    recent, fresh = kb.head - 1, itertools.count(10**9)
    kb.governance.grant("reader", "read", channel=CHANNEL)
    restricted = kb.acting_as("reader")

    def by_subject(claim):
        return claim[2].rsplit(" ", 1)[0] + " ?o)"

    def new_claim(_):
        return agent.claim(f"(extra X{next(fresh)} Y)")

    def write_then_read(claim):
        agent.justify(claim[0], next(fresh))
        channel.match(by_subject(claim))

    def dispute_and_retract(_):
        other.dispute(claim := new_claim(_))
        other.withdraw_dispute(claim)
        agent.retract(claim)

    return {
        "claim": new_claim,
        "justify": lambda claim: agent.justify(claim[0], next(fresh)),
        "claim, dispute, retract": dispute_and_retract,
        "revise": lambda _: agent.revise(new_claim(_), f"(extra X{next(fresh)} Z)"),
        "write then read": write_then_read,
        "sentex": lambda claim: kb.sentex(claim[0]),
        "endorsements_of": lambda claim: speech_acts.endorsements_of(kb, claim[0]),
        "match": lambda claim: channel.match(by_subject(claim)),
        "match as_of": lambda claim: channel.match(by_subject(claim), as_of=half),
        "match, restricted": lambda claim: restricted.match(by_subject(claim)),
        "ask": lambda claim: channel.ask(by_subject(claim)),
        "disputed": lambda claim: channel.disputed(claim[2]),
        "thread": lambda claim: channel.thread(claim[0]),
        "why": lambda claim: kb.why(claim[0]),
        "history": lambda claim: kb.history(claim[0]),
        "search, rare": lambda claim: channel.search(claim[2].split()[1]),
        "search, common": lambda claim: channel.search(claim[2].split()[0]),
        "inbox, first page": lambda _: reader.inbox(limit=20),
        "inbox, midway": lambda _: reader.inbox(half, limit=20),
        "changes": lambda _: channel.changes(recent, limit=20),
        "moves, first page": lambda _: list(itertools.islice(kb.iter_moves(CHANNEL), 20)),
        "disputes, first page": lambda _: channel.disputes(limit=20),
        "any dispute": lambda _: channel.disputed(),
    }


def microseconds(call, claims, timer, seconds=0.15):
    times, deadline = [], time.perf_counter() + seconds
    # No claim comes twice, since a repeated read may be answered from memory.
    for claim in dict.fromkeys(map(tuple, claims)):
        start = timer()
        call(claim)
        times.append(1e6 * (timer() - start))
        if time.perf_counter() > deadline and len(times) > 2:
            break
    return statistics.median(times)


def processor_time(kb):
    """A clock for this thread and, on PostgreSQL, the process on this machine that serves it."""
    if not kb.engine.store.location.startswith("postgresql://"):
        return time.thread_time
    ((process,),) = kb.engine.store.rows("SELECT pg_backend_pid()")
    # Linux's id for the processor clock of another process.
    return lambda: time.thread_time() + time.clock_gettime(~process << 3 | 2)


def measure(location, sample, cpu):
    with koinii.open(location, durability="process") as kb:
        timer = processor_time(kb) if cpu else time.perf_counter
        timed = calls(kb, sample.midway) | {"reopen, first move": lambda _: first_move(location)}
        return {name: microseconds(call, sample.claims, timer) for name, call in timed.items()}


def first_move(location):
    with koinii.open(location, durability="process") as kb:
        kb.channel(CHANNEL).join("AgentA1").claim(f"(extra {time.time_ns()} Y)")


def main():
    parser = store_options(__doc__, sizes=[10_000, 100_000], shapes=list(SHAPES))
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    options = parser.parse_args()
    store = "PostgreSQL" if options.postgres else "SQLite"
    for shape in options.shapes:
        options.stores.build(shape, options.sizes)
        columns = {}
        for size in options.sizes:
            with options.stores.copy(shape, size, options.postgres) as copy:
                columns[str(size)] = measure(*copy, options.cpu)
        first = columns.get("10000") or columns[str(options.sizes[0])]
        last = columns[str(options.sizes[-1])]
        figures = {
            call: {size: significant(column[call]) for size, column in columns.items()}
            for call in first
        }
        print_table(
            f"{store}, {shape}",
            ["µs", *(f"{size:,}" for size in options.sizes), "Growth"],
            [[c, *row.values(), f"{last[c] / first[c]:.1f}×"] for c, row in figures.items()],
        )
        if options.record:
            place = {"store": store, "shape": shape}
            how = {"clock": "cpu" if options.cpu else "wall", "load": f"{os.getloadavg()[0]:.1f}"}
            rows = [place | {"call": call} | how | row for call, row in figures.items()]
            record("scale", [*place, "call"], rows)


if __name__ == "__main__":
    main()

"""Every kind of read and write on stores of growing size, in shapes unlike the moves workload.

python benchmarks/scale.py [--sizes 10000 100000 1000000] [--shapes …] [--postgres URL]

Prints microseconds a call at each size, and how many times slower the last is than 10,000.
"""

import argparse
import itertools
import random
import statistics
import tempfile
import time
import uuid
from pathlib import Path

from workload import CHANNEL, Workload

import kip_bridge
import koinii
from koinii import speech_acts

WORDS = [f"word{number}" for number in range(5000)]


def plain(kb):
    return Workload(kb), None


def many_agents(kb):
    with kb.transaction():
        return Workload(kb, agents=1000), None


def popular_claim(kb):
    """One claim gets a twentieth as many replies as there are moves."""
    work, numbers = Workload(kb), itertools.count()
    work.popular = work.agents[0].claim("(popular Claim)")

    def reply(moves):
        for number in itertools.islice(numbers, moves // 20):
            work.agents[1 + number % 19].justify(work.popular, number)

    return work, reply


def long_texts(kb):
    work, draw = Workload(kb), random.Random(1)

    def essay(moves):
        for _ in range(moves // 50):
            draw.choice(work.agents).say(" ".join(draw.choices(WORDS, k=500)))

    return work, essay


def mostly_retracted(kb):
    work = Workload(kb)

    def forget(_):
        while len(work.claims) > work.made // 40:
            handle, owner, _ = work.claims.pop()
            work.agents[owner].retract(handle)

    return work, forget


def many_rules(kb):
    with kb.transaction():
        for number in range(1000):
            rule = f"(implies (rel{number % 10} ?x O{number // 10 * 20}) (flag{number} ?x))"
            kb.assert_(rule, CHANNEL)
    return Workload(kb), None


def kip_attached(kb):
    kip_bridge.Nexus(kb)
    return Workload(kb), None


SHAPES = {
    shape.__name__: shape
    for shape in (
        plain, many_agents, popular_claim, long_texts, mostly_retracted, many_rules, kip_attached,
    )
}  # fmt: skip


def calls(work, half):
    """Each takes one of the workload's claims: its handle, its owner's number and its sentence."""
    kb, channel, agent = work.kb, work.channel, work.agents[1]
    recent, fresh = kb.head - 1, itertools.count(work.made * 10)
    kb.governance.grant("reader", "read", channel=CHANNEL)
    restricted = kb.acting_as("reader")

    def by_subject(claim):
        return claim[2].rsplit(" ", 1)[0] + " ?o)"

    def new_claim(_):
        return agent.claim(f"(extra X{next(fresh)} Y)")

    def write_then_read(claim):
        agent.justify(claim[0], next(fresh))
        channel.match(by_subject(claim))

    return {
        "claim": new_claim,
        "justify": lambda claim: agent.justify(claim[0], next(fresh)),
        "claim, dispute, retract": lambda _: dispute_and_retract(work, new_claim(_)),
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
        "inbox, first page": lambda _: work.agents[5].inbox(limit=20),
        "inbox, midway": lambda _: work.agents[5].inbox(half, limit=20),
        "changes": lambda _: channel.changes(recent, limit=20),
        "moves, first page": lambda _: list(itertools.islice(kb.iter_moves(CHANNEL), 20)),
        "disputes, first page": lambda _: channel.disputes(limit=20),
        "any dispute": lambda _: channel.disputed(),
    }


def dispute_and_retract(work, claim):
    work.agents[2].dispute(claim)
    work.agents[2].withdraw_dispute(claim)
    work.agents[1].retract(claim)


def microseconds(call, claims, timer, seconds=0.15):
    times, deadline = [], time.perf_counter() + seconds
    for claim in itertools.cycle(claims):
        start = timer()
        call(claim)
        times.append(1e6 * (timer() - start))
        if time.perf_counter() > deadline and len(times) > 2:
            break
    return statistics.median(times)


def measure(location, shape, sizes, timer):
    columns = []
    with koinii.open(location, durability="process") as kb:
        work, extra = shape(kb)
        half = kb.head
        for size in sizes:
            while work.made < size:
                with kb.transaction():
                    work.run(1000)
                    if extra:
                        extra(1000)
                if work.made <= 0.75 * size:
                    half = kb.head
            claims = random.Random(size).choices(work.claims, k=2000)
            timed = calls(work, half)
            column = {name: microseconds(call, claims, timer) for name, call in timed.items()}
            column["reopen, first move"] = microseconds(lambda _: first_move(location), [0], timer)
            columns.append(column)
    return columns


def first_move(location):
    with koinii.open(location, durability="process") as kb:
        kb.channel(CHANNEL).join("AgentA1").claim(f"(extra {time.time_ns()} Y)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--postgres", help="a server in which to make and leave scratch schemas")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    arguments = parser.parse_args()
    timer = time.thread_time if arguments.cpu else time.perf_counter
    for name in arguments.shapes:
        with tempfile.TemporaryDirectory() as folder:
            location = str(Path(folder, "scale.db"))
            if arguments.postgres:
                location = f"{arguments.postgres}?schema=scale_{uuid.uuid4().hex}"
            columns = measure(location, SHAPES[name], arguments.sizes, timer)
        print(f"\n{name:26}" + "".join(f"{size:>12,}" for size in arguments.sizes) + "    growth")
        base = columns[arguments.sizes.index(10_000) if 10_000 in arguments.sizes else 0]
        for call in base:
            figures = "".join(f"{column[call]:12,.0f}" for column in columns)
            print(f"{call:26}{figures}{columns[-1][call] / base[call]:9.1f}×", flush=True)


if __name__ == "__main__":
    main()

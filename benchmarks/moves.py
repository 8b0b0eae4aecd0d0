"""The moves workload beside the storage floor.

python benchmarks/moves.py [--moves 10000] [--folder DIR] [--json]
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from floor import Floor
from workload import Workload

import koinii
from koinii import speech_acts

SLICE = 500
FIRST_MOVE = (
    "import sys, koinii; "
    "koinii.open(sys.argv[1] or None).channel('CxBench').join('A').claim('(rel0 S0 O0)')"
)


def microseconds_each(read, items, seconds=0.2):
    for _ in ("warm-up", "measured"):
        start = time.perf_counter()
        for count, item in enumerate(cycle(items), 1):
            read(item)
            if count % 16 == 0 and time.perf_counter() - start > seconds:
                break
    return 1e6 * (time.perf_counter() - start) / count


def microseconds_at_first(read, items, kb, passes=30):
    """Each item once after a commit, so that no answer comes from memory."""
    items, seconds = list(dict.fromkeys(items)), 0.0
    for _ in range(passes):
        kb.retract(kb.assert_("(passing Remark)", "CxElsewhere"))
        start = time.perf_counter()
        for item in items:
            read(item)
        seconds += time.perf_counter() - start
    return 1e6 * seconds / passes / len(items)


def time_reads(work):
    kb = work.kb
    claims = [work.claims[n * 7919 % len(work.claims)] for n in range(1000)]
    queries = [work.queries[n * 7919 % len(work.queries)] for n in range(1000)]
    patterns = [sentence.rsplit(" ", 1)[0] + " ?o)" for _, _, sentence in claims]
    short_reads = {
        "answers_to": (lambda query: speech_acts.answers_to(kb, query), queries),
        "endorsements_of": (lambda claim: speech_acts.endorsements_of(kb, claim[0]), claims),
        "match": (kb.match, patterns),
    }
    figures = {}
    for name, (read, items) in short_reads.items():
        figures[f"{name} µs"] = microseconds_each(read, items)
        figures[f"first {name} µs"] = microseconds_at_first(read, items, kb)
    return figures | {
        "disputed µs": microseconds_each(lambda claim: work.channel.disputed(claim[2]), claims),
        "contradictions ms": median_ms(kb.contradictions),
    }


def median_ms(call, runs=5):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def time_cascade(work):
    times = []
    for _ in range(5):
        claim = work.agents[0].claim("(bigClaim Big)")
        with work.kb.transaction():
            for number in range(1000):
                work.agents[1 + number % 19].justify(claim, koinii.Symbol(f"B{number}"))
        start = time.perf_counter()
        report = work.agents[0].retract(claim)
        times.append(1000 * (time.perf_counter() - start))
        assert len(report.removed) == 1001
    return statistics.median(times)


def bytes_on_disk(path):
    return sum(file.stat().st_size for file in path.parent.glob(path.name + "*"))


def measure(folder, moves):
    Workload(koinii.open()).run(4000)
    figures = {}

    path, floor = folder / "durable.db", Floor(folder)
    with koinii.open(path) as kb:
        Workload(kb)
    empty = bytes_on_disk(path)
    with koinii.open(path) as kb:
        work = Workload(kb)
        for _ in range(moves // SLICE):
            work.run(SLICE)
            floor.run(SLICE)
    figures["floor commits/s"] = floor.rate
    figures["durable moves/s"] = work.rate
    figures["durable, share of floor"] = work.rate / floor.rate
    figures["disk bytes/move"] = (bytes_on_disk(path) - empty) / work.made
    figures["reopen ms"] = median_ms(lambda: koinii.open(path).close())

    with koinii.open(folder / "process.db", durability="process") as kb:
        work = Workload(kb)
        work.run(moves)
        figures["process-durable moves/s"] = work.rate

    with koinii.open(folder / "batched.db") as kb:
        work, committing = Workload(kb), 0.0
        for _ in range(moves // 1000):
            with kb.transaction():
                work.run(1000)
                start = time.perf_counter()
            committing += time.perf_counter() - start
        figures["1,000 to a transaction, moves/s"] = work.made / (work.seconds.total() + committing)
        figures |= time_reads(work)
        figures["1,000-reply cascade ms"] = time_cascade(work)

    work = Workload(koinii.open())
    work.run(moves)
    figures["in memory moves/s"] = work.rate
    figures |= {f"  {kind} µs": each for kind, each in work.microseconds().items()}

    paths = (str(folder / f"first-{number}.db") for number in range(5))
    figures["start to first move, new file, ms"] = median_ms(lambda: first_move(next(paths)))
    figures["start to first move, memory, ms"] = median_ms(lambda: first_move(""))
    return figures


def first_move(path):
    subprocess.run([sys.executable, "-c", FIRST_MOVE, path], check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moves", type=int, default=10_000, help="a multiple of 1,000")
    parser.add_argument("--folder", default=".", help="a folder on the disk to measure")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        figures = measure(Path(folder), arguments.moves)
    if arguments.json:
        print(json.dumps(figures))
    else:
        for name, value in figures.items():
            print(f"{name:36}{value:12,.{0 if value > 500 else 2}f}")


if __name__ == "__main__":
    main()

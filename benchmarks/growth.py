"""The moves workload on one file that grows large: its rate, reopening and memory on the way."""

import resource
import sys
import time
from pathlib import Path

from moves import median_ms
from workload import Workload

import koinii

BATCH = 1000


def peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak


def seconds_for_batch(work: Workload) -> float:
    before = work.seconds.total()
    with work.kb.transaction():
        work.run(BATCH)
        committing = time.perf_counter()
    return work.seconds.total() - before + time.perf_counter() - committing


def reopen_ms(path: Path) -> float:
    def reopen() -> None:
        with koinii.open(path) as kb:
            assert kb.head

    return median_ms(reopen, runs=51)


def measure(folder: Path, moves: int) -> dict[str, float]:
    """Compares `moves` with a tenth as many, and with a hundredth as many for reopening.

    The rate at a size is that of the moves just before it. Memory is that of the whole process,
    the workload's own lists included, so run this in a new one.
    """
    small, large = folder / "small.db", folder / "large.db"
    with koinii.open(large) as kb:
        work, empty = Workload(kb), peak_bytes()
        batches = [seconds_for_batch(work) for _ in range(moves // BATCH)]
    peak = peak_bytes()
    with koinii.open(small) as kb, kb.transaction():
        Workload(kb).run(moves // 100)

    window, tenth = len(batches) // 20, len(batches) // 10
    return {
        "overall moves/s": moves / sum(batches),
        "early moves/s": window * BATCH / sum(batches[tenth - window : tenth]),
        "late moves/s": window * BATCH / sum(batches[-window:]),
        "small reopen ms": reopen_ms(small),
        "large reopen ms": reopen_ms(large),
        "peak MB": peak / 1e6,
        "memory bytes/move": (peak - empty) / moves,
    }

"""Times a CSV import and the read of one slot, at the file's size and at ten times it.

    python benchmarks/temporal.py [FACTS.csv] [--scale 1 10]

With no file it makes 20,000 dated facts. Larger sizes repeat the rows under new entities.
"""

import argparse
import csv
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import koinii
from koinii.temporal import execute, import_facts

Fact = dict[str, str]
READS = 2000


def invented_facts(count: int) -> list[Fact]:
    choose = random.Random(5).randrange
    return [
        {
            "entity": f"Vessel_{choose(count // 6)}",
            "attribute": ("homePort", "owner", "flag", "captain")[choose(4)],
            "value": f"Name {choose(5000)}",
            "source": f"register-{choose(20)}",
            "valid_from": f"{1900 + choose(100)}-01-01",
            "valid_until": f"{2000 + choose(20)}-01-01" if choose(2) else "",
        }
        for _ in range(count)
    ]


def scaled(facts: list[Fact], scale: int) -> list[Fact]:
    suffixes = ["", *(f"_{copy}" for copy in range(1, scale))]
    return [fact | {"entity": fact["entity"] + suffix} for suffix in suffixes for fact in facts]


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the wall and on the processor."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def measure(facts: list[Fact], folder: Path) -> None:
    path = folder / "facts.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(facts[0]))
        writer.writeheader()
        writer.writerows(facts)
    with koinii.open(folder / "facts.db") as kb:
        wall, cpu = timed(partial(import_facts, kb, path))
        print(f"{len(facts):,} rows")
        print(f"  import         {wall:7.2f} s   (CPU {cpu:.2f} s)")
    slots = list({(fact["entity"], fact["attribute"]): fact for fact in facts}.values())
    sample = random.Random(1).choices(slots, k=READS)
    with koinii.open(folder / "facts.db") as kb:
        # Reading at a time when the sampled fact holds, so that no answer is empty.
        reads = [
            partial(
                execute,
                kb,
                {
                    "operation": "query-current",
                    "assertions": [
                        {k: fact[k] for k in ("entity", "attribute", "value", "source")}
                    ],
                },
                at=fact.get("valid_from") or None,
            )
            for fact in sample
        ]
        walls, cpus = zip(*map(timed, reads), strict=True)
        print(
            f"  read one slot  {statistics.median(walls) * 1000:7.3f} ms  "
            f"(median; mean CPU {statistics.mean(cpus) * 1000:.3f} ms)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--scale", nargs="+", type=int, default=[1, 10])
    options = parser.parse_args()
    if options.file:
        with options.file.open(encoding="utf-8-sig", newline="") as file:
            facts = list(csv.DictReader(file))
    else:
        facts = invented_facts(20_000)
    for scale in options.scale:
        with tempfile.TemporaryDirectory() as folder:
            measure(scaled(facts, scale), Path(folder))


if __name__ == "__main__":
    main()

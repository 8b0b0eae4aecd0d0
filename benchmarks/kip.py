"""The KIP workload, against the published rates of the reference engine kip-do 0.13.

    python benchmarks/kip.py [--assertions 20000] [--runs 5] [--envelope] [--durability full]

The workload's generator is read from ../shared/bench. Exits 1 if a kind misses its target.
"""

import argparse
import multiprocessing
import os
import resource
import runpy
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from pathlib import Path
from statistics import median
from typing import Any

from floor import Floor

import kip_bridge
import koinii

Line = dict[str, Any]

GENERATOR = Path(__file__).resolve().parents[2] / "shared" / "bench" / "kip_workload.py"
# Operations a second at 20,000 Assertions with synchronous=FULL, and the multiple to reach.
REFERENCE = {
    "upsert": (1300, 2),
    "assert": (1090, 2),
    "supersede": (1080, 2),
    "concept_by_key": (7200, 2),
    "belief": (3700, 2),
    "belief_slot": (2340, 2),
    "join_person": (2470, 2),
    "join_preference": (148, 2),
    "count": (10, 10),
    "as_of": (17, 10),
    "search": (5550, 2),
    "export": (740, 2),
}
WRITES = ("upsert", "assert", "supersede")
REFERENCE_BYTES = 4000


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def workload(assertions: int, reads: int, seed: int) -> Iterable[Line]:
    lines: Iterable[Line] = runpy.run_path(str(GENERATOR))["generate"](assertions, reads, seed)
    return lines


@dataclass
class Timing:
    operations: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0

    @property
    def rate(self) -> float:
        return self.operations / self.seconds


class Driver:
    def __init__(self, kb: koinii.KnowledgeBase, labels: Line, envelope: bool = False) -> None:
        self.nexus = kip_bridge.Nexus(kb)
        self.labels = labels
        self.timings: dict[str, Timing] = {}
        self._envelope = envelope

    def _filled(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        ((placeholder, label),) = value.items()
        return {"id": self.labels[label]} if placeholder == "$ref" else self.labels[label]

    def _send(self, command: str, parameters: Line) -> Any:
        if not self._envelope:
            return self.nexus.run(command, **parameters)
        operation = {"command": command, "parameters": parameters}
        outcome = self.nexus.execute({"kip": "2.0", "operations": [operation]})["results"][0]
        if "error" in outcome:
            raise kip_bridge.KipError(outcome["error"]["code"], outcome["error"]["message"])
        if receipt := outcome.get("receipt"):
            return {**receipt["change_summary"], "space_seq": receipt.get("space_seq")}
        return outcome["result"]

    def run(self, line: Line) -> Timing:
        parameters = {name: self._filled(value) for name, value in line["parameters"].items()}
        timing = self.timings.setdefault(line["kind"], Timing())
        cpu_start, start = time.process_time(), time.perf_counter()
        result = self._send(line["command"], parameters)
        timing.seconds += time.perf_counter() - start
        timing.cpu_seconds += time.process_time() - cpu_start
        timing.operations += 1
        if "expect" in line:
            self._check(line, result)
            return timing
        assert result["space_seq"], f"nothing was committed by {line}"
        for handle, label in line.get("save", {}).items():
            self.labels[label] = result["handles"][handle]
        if "save_seq" in line:
            self.labels[line["save_seq"]] = result["space_seq"]
        return timing

    def _check(self, line: Line, result: Any) -> None:
        ((name, wanted),) = line["expect"].items()
        if name == "assertions":
            found = sum(record["kind"] == "assertion" for record in result["payload"]["records"])
        elif name == "candidates":
            found = len(result[0]["candidate_projections"])
        elif name == "first_hit":
            found = result[0]["id"]
        else:
            found = result if name == "rows" else len(result)
        assert found == self._filled(wanted), f"{line} answered {found}"

    def run_timed(self, lines: Iterable[Line], seconds: float, floor: Floor | None = None) -> None:
        """Every write runs. A kind of read stops after `seconds`, once five have run."""
        for line in lines:
            timing = self.timings.get(line["kind"], Timing())
            if line["kind"] in WRITES or timing.seconds < seconds or timing.operations < 5:
                timing = self.run(line)
                if floor and line["kind"] in WRITES and timing.operations % 50 == 0:
                    floor.run(50)


def load(path: Path, assertions: int) -> Line:
    """Runs the lines that are not timed, and returns their labels."""
    lines = (line for line in workload(assertions, 0, 1) if line["phase"] == "load")
    with koinii.open(path, durability="process") as kb:
        driver = Driver(kb, {})
        while batch := list(islice(lines, 500)):
            with kb.transaction():
                for line in batch:
                    driver.run(line)
    return driver.labels


def measure(loaded: Path, labels: Line, options: argparse.Namespace, durability: str) -> Line:
    """Runs in a process of its own, on a copy of the loaded file."""
    wanted = [*WRITES, *(options.reads_of or REFERENCE)]
    with tempfile.TemporaryDirectory(dir=loaded.parent) as name:
        folder = Path(name)
        with koinii.open(folder / "warm.db", durability="process") as kb:
            lines = (line for line in workload(2000, 500, 2) if line["kind"] in wanted)
            Driver(kb, {}, options.envelope).run_timed(lines, 0.2)
        path = Path(shutil.copy(loaded, folder))
        # Or the first checkpoint would pay for writing the whole copy to disk.
        with path.open("rb+") as copy:
            os.fsync(copy.fileno())
        floor = Floor(folder, "FULL" if durability == "full" else "NORMAL")
        with koinii.open(path, durability=durability) as kb:
            driver = Driver(kb, labels, options.envelope)
            lines = (
                line
                for line in workload(options.assertions, options.reads, 1)
                if line["phase"] == "timed" and line["kind"] in wanted
            )
            driver.run_timed(lines, 0.6, floor)
        floor.close()
        return {
            "timings": driver.timings,
            "floor": floor.rate,
            "bytes": path.stat().st_size / options.assertions,
            "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        }


def measure_whole_run(folder: Path, assertions: int) -> dict[str, float]:
    """The rate of each kind of write from an empty file on, with every line timed and durable."""
    with koinii.open(folder / "whole.db") as kb:
        driver = Driver(kb, {})
        driver.run_timed(workload(assertions, 0, 1), 0)
    return {kind: each.rate for kind, each in driver.timings.items()}


def median_run(runs: list[Line]) -> Line:
    """For each kind, the timing of the run in which it was the median."""
    timings = {
        kind: sorted((run["timings"][kind] for run in runs), key=attrgetter("rate"))[len(runs) // 2]
        for kind in runs[0]["timings"]
    }
    return runs[0] | {"timings": timings, "floor": median(run["floor"] for run in runs)}


def report(durability: str, measured: Line) -> bool:
    print(f"\ndurability={durability}; the floor is {measured['floor']:,.0f} commits/s")
    print(f"{'kind':<16}{'per second':>11}{'µs':>8}{'CPU µs':>8}{'× kip-do':>10}{'target':>8}")
    met = True
    for kind, (reference, target) in REFERENCE.items():
        if timing := measured["timings"].get(kind):
            rate = timing.rate
            cpu = 1e6 * timing.cpu_seconds / timing.operations
            reached = rate >= target * reference
            met &= reached
            figures = f"{rate:>11,.0f}{1e6 / rate:>8,.0f}{cpu:>8,.0f}{rate / reference:>10.1f}"
            print(f"{kind:<16}{figures}{target:>8}{'' if reached else '  missed'}")
    print(f"{measured['bytes']:,.0f} bytes an Assertion (kip-do: {REFERENCE_BYTES:,})", end="; ")
    print(f"peak memory {measured['megabytes']:.0f} MB")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assertions", type=int, default=20_000)
    parser.add_argument("--reads", type=int, default=2000, help="lines for each kind of read")
    parser.add_argument("--reads-of", nargs="+", choices=REFERENCE, help="only these kinds")
    parser.add_argument("--durability", nargs="+", default=["full"], choices=["full", "process"])
    parser.add_argument("--envelope", action="store_true", help="time execute instead of run")
    parser.add_argument(
        "--runs", type=int, default=5, help="each on a fresh copy; the median counts"
    )
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    if not GENERATOR.exists():
        parser.error(f"the workload's generator is not at {GENERATOR}")
    met = True
    with tempfile.TemporaryDirectory() as folder:
        loaded = Path(folder) / "loaded.db"
        labels = load(loaded, options.assertions)
        for durability in options.durability:
            runs = [
                in_new_process(measure, loaded, labels, options, durability)
                for _ in range(options.runs)
            ]
            met &= report(durability, median_run(runs))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())

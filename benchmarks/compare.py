"""Both workloads beside the storage floor and the peers, one process at a time.

    python benchmarks/compare.py [--vaelii CLASSPATH] [--kip-do DIR] [--quick]

Prints a Markdown table and saves its figures for chart.py. A peer whose location is not given
is represented by its published figures. The workloads are read from ../shared/bench.
"""

import argparse
import json
import os
import platform
import sqlite3
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from statistics import median

import growth
import kip
import moves
from kip import in_new_process
from peers import kip_do, vaelii
from table import FIGURES, Sizes, comparisons, markdown

Step = Callable[[Path], dict[str, float]]

FULL = Sizes(
    moves=10_000, growth=1_000_000, assertions=20_000, reads=2000, vaelii_seconds=30, kip_runs=5
)
QUICK = Sizes(moves=2000, growth=40_000, assertions=2000, reads=100, vaelii_seconds=1, kip_runs=1)


def measure_kip(folder: Path, sizes: Sizes) -> dict[str, float]:
    loaded = folder / "loaded.db"
    labels = in_new_process(kip.load, loaded, sizes.assertions)
    options = argparse.Namespace(
        assertions=sizes.assertions, reads=sizes.reads, reads_of=None, envelope=False
    )
    measured = in_new_process(kip.measure, loaded, labels, options, "full")
    rates = {kind: each.rate for kind, each in measured["timings"].items()}
    return rates | {"bytes": measured["bytes"], "floor": measured["floor"]}


def steps(options: argparse.Namespace, sizes: Sizes) -> Iterator[tuple[str, Step]]:
    """Each peer runs right after our run of the same workload, to meet the same machine."""
    vaelii_path, home, assertions = options.vaelii, options.kip_do, sizes.assertions
    yield "moves", lambda folder: in_new_process(moves.measure, folder, sizes.moves)
    if vaelii_path:
        yield "Vaelii", lambda folder: vaelii.measure(vaelii_path, folder, sizes.vaelii_seconds)
    yield "growth", lambda folder: in_new_process(growth.measure, folder, sizes.growth)
    # Some kinds are timed for only a twentieth of a second, so one run is not enough.
    for _ in range(sizes.kip_runs):
        yield "KIP", lambda folder: measure_kip(folder, sizes)
        if home:
            yield "kip-do", lambda folder: kip_do.measure(home, folder, assertions, sizes.reads)
    if home:
        yield "KIP whole", lambda folder: in_new_process(kip.measure_whole_run, folder, assertions)
        yield "kip-do whole", lambda folder: kip_do.measure_whole_run(home, folder, assertions)


def measure(options: argparse.Namespace, sizes: Sizes) -> dict[str, list[dict[str, float]]]:
    """The figures of each run of each step."""
    runs = defaultdict(list)
    for name, step in steps(options, sizes):
        print(f"Measuring {name}…", end="", file=sys.stderr, flush=True)
        start = time.perf_counter()
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            runs[name].append(step(Path(folder)))
        print(f" {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return runs


def medians(runs: list[dict[str, float]]) -> dict[str, float]:
    return {key: median(run[key] for run in runs) for key in runs[0]}


def machine() -> str:
    return (
        f"{platform.system()} on {os.cpu_count()} {platform.machine()} cores, "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--vaelii",
        metavar="CLASSPATH",
        default=os.environ.get("KOINII_VAELII_CLASSPATH"),
        help="of Vaelii 0.11 (default: KOINII_VAELII_CLASSPATH); Java is taken from JAVA_HOME",
    )
    parser.add_argument(
        "--kip-do",
        metavar="DIR",
        type=Path,
        default=os.environ.get("KOINII_KIP_DO") or None,
        help="a built kip-do 0.13, with better-sqlite3 installed (default: KOINII_KIP_DO)",
    )
    parser.add_argument("--quick", action="store_true", help="small sizes, to try the setup")
    parser.add_argument("--folder", default=".", help="a folder on the disk to measure")
    parser.add_argument(
        "--json",
        metavar="FILE",
        type=Path,
        help=f"where to save the figures (default: benchmarks/{FIGURES.name}, unless --quick)",
    )
    options = parser.parse_args()
    if not kip.GENERATOR.exists():
        parser.error(f"the workload's generator is not at {kip.GENERATOR}")
    if options.kip_do and not (options.kip_do / "dist" / "index.js").exists():
        parser.error(f"{options.kip_do} is not a built kip-do: it has no dist/index.js")
    return options


def main() -> None:
    options = parse_options()
    sizes = QUICK if options.quick else FULL
    runs = measure(options, sizes)
    figures = {name: medians(each) for name, each in runs.items()}
    lines = comparisons(figures, sizes)
    if path := options.json or (None if options.quick else FIGURES):
        saved = {
            "machine": machine(),
            "sizes": asdict(sizes),
            "lines": [asdict(line) for line in lines],
            "runs": runs,
        }
        path.write_text(json.dumps(saved, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    print(f"{machine()}.{' A quick run: not for comparison.' if options.quick else ''}\n")
    print(markdown(lines))


if __name__ == "__main__":
    main()

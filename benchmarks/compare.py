"""Both workloads beside the storage floor and the peers, one process at a time.

    python benchmarks/compare.py [--vaelii CLASSPATH] [--kip-do DIR] [--quick]

Prints a Markdown table and saves its figures for chart.py. A peer whose location is not given
is represented by its published figures. The workloads are read from ../shared/bench.
"""

import argparse
import json
import multiprocessing
import os
import platform
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

import growth
import kip
import moves
from peers import kip_do, vaelii
from table import FIGURES, Sizes, comparisons, markdown

FULL = Sizes(moves=10_000, growth=1_000_000, assertions=20_000, reads=2000, vaelii_seconds=30)
QUICK = Sizes(moves=2000, growth=40_000, assertions=2000, reads=100, vaelii_seconds=1)


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def measure_kip(folder: Path, sizes: Sizes) -> dict[str, float]:
    loaded = folder / "loaded.db"
    labels = in_new_process(kip.load, loaded, sizes.assertions)
    options = argparse.Namespace(
        assertions=sizes.assertions, reads=sizes.reads, reads_of=None, envelope=False
    )
    measured = in_new_process(kip.measure, loaded, labels, options, "full")
    rates = {kind: each.operations / each.seconds for kind, each in measured["timings"].items()}
    return rates | {"bytes": measured["bytes"], "floor": measured["floor"]}


def measure(options: argparse.Namespace, sizes: Sizes) -> dict[str, dict[str, float]]:
    """Each peer runs right after our run of the same workload, to meet the same machine."""
    steps: dict[str, Callable[[Path], dict[str, float]]] = {}
    steps["moves"] = lambda folder: in_new_process(moves.measure, folder, sizes.moves)
    if options.vaelii:
        steps["Vaelii"] = lambda folder: vaelii.measure(
            options.vaelii, folder, sizes.vaelii_seconds
        )
    steps["growth"] = lambda folder: in_new_process(growth.measure, folder, sizes.growth)
    steps["KIP"] = lambda folder: measure_kip(folder, sizes)
    if options.kip_do:
        steps["kip-do"] = lambda folder: kip_do.measure(
            options.kip_do, folder, sizes.assertions, sizes.reads
        )

    figures = {}
    for name, step in steps.items():
        print(f"Measuring {name}…", end="", file=sys.stderr, flush=True)
        start = time.perf_counter()
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            figures[name] = step(Path(folder))
        print(f" {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return figures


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
    figures = measure(options, sizes)
    lines = comparisons(figures, sizes)
    if path := options.json or (None if options.quick else FIGURES):
        saved = {
            "machine": machine(),
            "sizes": asdict(sizes),
            "lines": [asdict(line) for line in lines],
            "figures": figures,
        }
        path.write_text(json.dumps(saved, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    print(f"{machine()}.{' A quick run: not for comparison.' if options.quick else ''}\n")
    print(markdown(lines))


if __name__ == "__main__":
    main()

"""Every export, import and RDF view of the moves workload, by CPU time.

python benchmarks/exports.py [--moves 10000] [--memory] [--only NAME…]
"""

import argparse
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

from workload import CHANNEL, Workload

import koinii
from koinii.formats.archive import import_archive
from koinii.formats.exporting import FORMATS, export
from koinii.formats.rdf import sparql, to_rdflib

QUERY = (
    "SELECT ?who (COUNT(*) AS ?n) { ?reply cito:disputes/prov:wasAttributedTo ?who } GROUP BY ?who"
)


def import_into(path, archive, used):
    with koinii.open(path) as kb:
        if used:
            kb.assert_("(already Here)", "CxOther")
        import_archive(kb, archive)


def jobs(kb, folder):
    archive = folder / "jsonl"
    return {name: partial(export, kb, folder / name, name) for name in FORMATS} | {
        "jsonl-context": partial(export, kb, folder / "jsonl-context", "jsonl", context=CHANNEL),
        "restore": partial(import_into, folder / "restored.db", archive, used=False),
        "merge": partial(import_into, folder / "merged.db", archive, used=True),
        "sparql": partial(sparql, kb, QUERY),
        "to_rdflib": partial(to_rdflib, kb),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moves", type=int, default=10_000)
    parser.add_argument("--memory", action="store_true", help="trace Python's peak, which is slow")
    parser.add_argument("--only", nargs="+", help="restore and merge need jsonl")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with koinii.open(folder / "source.db", durability="process") as kb:
            Workload(kb).run(options.moves)
            for name, job in jobs(kb, folder).items():
                if options.only and name not in options.only:
                    continue
                if options.memory:
                    tracemalloc.start()
                start = time.process_time()
                job()
                seconds = time.process_time() - start
                line = f"{name:14}{seconds:7.2f} s{options.moves / seconds:10,.0f} moves/s"
                if (folder / name).exists():
                    line += f"{(folder / name).stat().st_size / 1e6:8.1f} MB written"
                if options.memory:
                    line += f"{tracemalloc.get_traced_memory()[1] / 1e6:8.1f} MB at peak"
                    tracemalloc.stop()
                print(line, flush=True)


if __name__ == "__main__":
    main()

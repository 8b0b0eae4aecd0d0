"""Every export, import and RDF view of the moves workload, by CPU time.

python benchmarks/exports.py [--moves 10000] [--memory] [--only NAME…]
"""

import argparse
import json
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

from workload import CHANNEL, Workload

import koinii
from koinii.formats.exporting import FORMATS, export
from koinii.formats.importing import import_files
from koinii.formats.rdf import sparql, to_rdflib

QUERY = (
    "SELECT ?who (COUNT(*) AS ?n) { ?reply cito:disputes/prov:wasAttributedTo ?who } GROUP BY ?who"
)


def import_into(path, source, used=False):
    with koinii.open(path) as kb:
        if used:
            kb.assert_("(already Here)", "CxOther")
        import_files(kb, source, context=CHANNEL)


def transcript_line(number):
    if number % 2:
        return json.dumps({"op": "endorse", "agent": "Boreas", "target": f"c{number - 1}"})
    return json.dumps(
        {"op": "claim", "agent": "Atlas", "sentence": f"(up S{number})", "as": f"c{number}"}
    )


def write_sources(folder, moves):
    """A file of each kind that is not an export, with as many moves."""
    kinds = {
        "facts.csv": ("entity,attribute,value,source", "E{0},port,V{0},Register".format),
        "facts.kb": ("; Facts", '(port E{0}\n  "V{0}")'.format),
        "talk.jsonl": ("", transcript_line),
    }
    for name, (first, line) in kinds.items():
        with (folder / name).open("w", encoding="utf-8") as file:
            print(first, file=file)
            file.writelines(line(number) + "\n" for number in range(moves))
    return list(kinds)


def jobs(kb, folder, moves):
    def writing(name, format, **options):
        return partial(export, kb, folder / name, format, **options)

    def importing(name, source, **options):
        return partial(import_into, folder / f"{name}.db", folder / source, **options)

    return {
        **{name: writing(f"out.{name}", name) for name in FORMATS},
        "jsonl-context": writing("out.jsonl-context", "jsonl", context=CHANNEL),
        "restore": importing("restored", "out.jsonl"),
        "merge": importing("merged", "out.jsonl", used=True),
        **{name: importing(name, name) for name in write_sources(folder, moves)},
        "sparql": partial(sparql, kb, QUERY),
        "sparql-again": partial(sparql, kb, QUERY),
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
            for name, job in jobs(kb, folder, options.moves).items():
                if options.only and name not in options.only:
                    continue
                if options.memory:
                    tracemalloc.start()
                start = time.process_time()
                job()
                seconds = time.process_time() - start
                line = f"{name:14}{seconds:7.2f} s{options.moves / seconds:10,.0f} moves/s"
                if (output := folder / f"out.{name}").exists():
                    line += f"{output.stat().st_size / 1e6:8.1f} MB written"
                if options.memory:
                    line += f"{tracemalloc.get_traced_memory()[1] / 1e6:8.1f} MB at peak"
                    tracemalloc.stop()
                print(line, flush=True)


if __name__ == "__main__":
    main()

"""kip-do 0.13 on the KIP workload: hands the lines to kip_do.mjs, which runs under Node."""

import json
import subprocess
from collections.abc import Iterable
from pathlib import Path

from kip import REFERENCE, REFERENCE_BYTES, Line, workload

DRIVER = Path(__file__).with_suffix(".mjs")

# The figures that come with the workload, for a run without kip-do.
PUBLISHED = {kind: rate for kind, (rate, _) in REFERENCE.items()} | {"bytes": REFERENCE_BYTES}


def saved(path: Path, lines: Iterable[Line]) -> Path:
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def measure(home: Path, folder: Path, assertions: int, reads: int) -> dict[str, float]:
    """Operations a second for each kind, and the bytes stored for each Assertion."""
    lines = list(workload(assertions, reads, 1))
    load = saved(folder / "load.jsonl", (line for line in lines if line["phase"] == "load"))
    timed = saved(folder / "timed.jsonl", (line for line in lines if line["phase"] == "timed"))
    store = folder / "kip-do.db"
    labels = subprocess.check_output(["node", DRIVER, home, "load", store, load])
    return rates(home, store, timed, labels) | {"bytes": store.stat().st_size / assertions}


def measure_whole_run(home: Path, folder: Path, assertions: int) -> dict[str, float]:
    lines = saved(folder / "whole.jsonl", workload(assertions, 0, 1))
    return rates(home, folder / "kip-do.db", lines, b"{}")


def rates(home: Path, store: Path, lines: Path, labels: bytes) -> dict[str, float]:
    warm = saved(store.with_name("warm.jsonl"), workload(2000, 500, 2))
    labels_file = store.with_name("labels.json")
    labels_file.write_bytes(labels)
    output = subprocess.check_output(
        ["node", DRIVER, home, "time", store, lines, warm, labels_file]
    )
    return {kind: each["operations"] / each["seconds"] for kind, each in json.loads(output).items()}

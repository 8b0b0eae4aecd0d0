"""Vaelii 0.11 on the moves workload: runs ../shared/bench/vaelii_moves.clj and reads its output."""

import os
import re
import subprocess
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[3] / "shared" / "bench" / "vaelii_moves.clj"

# The figures that come with the workload, for a run without Vaelii.
PUBLISHED = {
    "disk moves/s": 624,
    "memory moves/s": 756,
    "long moves/s": 512,
    "long moves": 18_000,
    "endorsements_of µs": 6.5,
    "answers_to µs": 7.3,
    "match µs": 9.6,
    "disputed µs": 50,
    "cascade ms": 9200,
    "start ms": 3000,
    "reopen ms": 1900,
    "reopen sentexes": 16_000,
    "disk bytes/move": 1680,
    "heap bytes/move": 2800,
}

RATE = re.compile(r"n=(\d+): (\d+) moves/s, \d+ sentexes, heap (-?\d+) B/move, disk (-?\d+) B/move")
READS = re.compile(
    r"answers_to (\S+) endorsements_of (\S+) match (\S+) disputed\? (\S+) .* replies (\S+) ms"
)
REOPEN = re.compile(r"reopen (\S+) s, (\d+) sentexes")
START = re.compile(r"first move (\d+) ms")


def command(classpath: str, *arguments: object) -> list[str]:
    home = os.environ.get("JAVA_HOME")
    java = Path(home, "bin", "java") if home else "java"
    # The script formats its numbers in the JVM's locale.
    parts = [java, "-Duser.language=en", "-cp", classpath, "clojure.main", SCRIPT, *arguments]
    return [str(part) for part in parts]


def output_of(classpath: str, *arguments: object) -> str:
    return subprocess.check_output(command(classpath, *arguments), text=True)


def first_report(classpath: str, *arguments: object) -> str:
    """Ends the run once it has printed its rate."""
    with subprocess.Popen(command(classpath, *arguments), stdout=subprocess.PIPE, text=True) as run:
        for line in run.stdout:
            if RATE.search(line):
                run.terminate()
                return line
    raise subprocess.CalledProcessError(run.returncode, run.args)


def measure(classpath: str, folder: Path, seconds: float) -> dict[str, float]:
    """A run reports at 10,000 moves, if it gets there, and after `seconds` of moves."""
    store = folder / "vaelii"
    on_disk = output_of(classpath, "run", "disk", store, seconds)
    reopened = output_of(classpath, "reopen", "disk", store)
    in_memory = first_report(classpath, "run", "memory", folder / "vaelii-memory", seconds)
    started = output_of(classpath, "first", "disk", folder / "vaelii-first")

    moves, rate, heap, disk = RATE.findall(on_disk)[0]
    long_moves, long_rate, _, _ = RATE.findall(on_disk)[-1]
    memory_moves, memory_rate, _, _ = RATE.findall(in_memory)[0]
    answers, endorsements, match, disputed, cascade = READS.findall(on_disk)[0]
    reopen_seconds, sentexes = REOPEN.findall(reopened)[0]
    assert int(sentexes) > int(long_moves) / 2, f"Vaelii reopened an emptier store: {reopened}"
    figures = {
        "disk moves": moves,
        "disk moves/s": rate,
        "memory moves": memory_moves,
        "memory moves/s": memory_rate,
        "long moves": long_moves,
        "long moves/s": long_rate,
        "answers_to µs": answers,
        "endorsements_of µs": endorsements,
        "match µs": match,
        "disputed µs": disputed,
        "cascade ms": cascade,
        "start ms": START.findall(started)[0],
        "reopen ms": 1000 * float(reopen_seconds),
        "reopen sentexes": sentexes,
        "disk bytes/move": disk,
        "heap bytes/move": heap,
    }
    # The cascade is timed at 10,000 moves only, and is NaN in a shorter run.
    return {name: float(value) for name, value in figures.items() if value != "NaN"}

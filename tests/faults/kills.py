"""Kills a writer with SIGKILL at a random moment, again and again, and looks at what is left.

python -m tests.faults.kills [--trials 1000] [--seed 0] [--postgres URL]

The store must open, check clean, take a new move, and equal a run with no fault that took the
acknowledged steps, or those and the one under way.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from tests import on_postgres
from tests.faults.mixed import Writer, contents, open_kb

MOST_STEPS = 25


def write_until_killed(location, seed, pipe):
    try:
        os.write(pipe, b"s")
        writer = Writer(open_kb(location, durability=("full", "process")[seed % 2]), seed)
        os.write(pipe, b"o")
        while True:
            writer.step()
            os.write(pipe, b".")
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def killed(location, seed):
    """Whether the writer had opened the store, and how many steps it acknowledged."""
    chance = random.Random(f"kill {seed}")
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        write_until_killed(location, seed, writing)
    os.close(writing)
    creating = chance.random() < 0.15
    with open(reading, "rb") as pipe:
        heard = pipe.read(1 if creating else 2 + chance.randrange(MOST_STEPS))
        time.sleep(chance.uniform(0, 0.03 if creating else 0.004))
        os.kill(child, signal.SIGKILL)
        heard += pipe.read()
    assert os.WIFSIGNALED(os.waitpid(child, 0)[1]), "the writer failed by itself"
    return b"o" in heard, heard.count(b".")


def trial(location, seed):
    """What the kill interrupted, and whether that was kept."""
    opened, acknowledged = killed(location, seed)
    with open_kb(location, durability="process") as kb, open_kb() as model:
        found, writer = contents(kb), Writer(model, seed)
        for _ in range(acknowledged):
            writer.step()
        undone = found == contents(model)
        kind = writer.step() if opened else "creation"
        assert undone or found == contents(model), f"{kind} is half applied, or a step is lost"
        report = kb.check()
        if report.counts.keys() == {"purge"}:
            # It was killed after the commit, while the file was being rebuilt.
            assert (kind, undone) == ("purge", False)
            report, kind = kb.check(repair=True), "purge's rebuild"
        assert report.ok, report.faults
        assert kb.sentex(kb.channel("CxAfter").join("Dora").say("It still works."))
    return kind, "undone" if undone else "kept"


@contextmanager
def new_file():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "kb.db")


def run(seeds, place=new_file):
    with place() as location, open_kb(location) as kb:
        # Children then start with everything imported.
        writer = Writer(kb, 0)
        for kind in ("join", "claim", "kip", "purge"):
            writer.step(kind)
    outcomes = Counter()
    for seed in seeds:
        with place() as location:
            try:
                outcomes[trial(location, seed)] += 1
            except Exception as error:
                print(f"seed {seed}: {error!r}", file=sys.stderr)
                outcomes["any", "FAILED"] += 1
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--postgres", metavar="URL")
    given = parser.parse_args()
    on_postgres.SERVER = given.postgres
    place = on_postgres.scratch_schema if given.postgres else new_file
    outcomes = run(range(given.seed, given.seed + given.trials), place)
    for (kind, outcome), number in sorted(outcomes.items()):
        print(f"{kind:16} {outcome:7} {number:5}")
    print(f"{given.trials} trials, {outcomes['any', 'FAILED']} failed")
    return bool(outcomes["any", "FAILED"])


if __name__ == "__main__":
    sys.exit(main())

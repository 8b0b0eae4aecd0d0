"""Stores of each shape and size, built once on SQLite and kept. A benchmark gets a copy."""

import argparse
import functools
import hashlib
import itertools
import json
import os
import random
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from workload import CHANNEL, Workload

import kip_bridge
import koinii

WORDS = [f"word{number}" for number in range(5000)]
POPULAR = "(popular Claim Here)"
STEP = 1000


def plain(kb):
    return Workload(kb), None


def many_agents(kb):
    with kb.transaction():
        return Workload(kb, agents=1000), None


def popular_claim(kb):
    """One claim gets a twentieth as many replies as there are moves."""
    work, numbers = Workload(kb), itertools.count()
    popular = work.agents[0].claim(POPULAR)

    def reply(moves):
        for number in itertools.islice(numbers, moves // 20):
            work.agents[1 + number % 19].justify(popular, number)

    return work, reply


def long_texts(kb):
    work, draw = Workload(kb), random.Random(1)

    def essay(moves):
        for _ in range(moves // 50):
            draw.choice(work.agents).say(" ".join(draw.choices(WORDS, k=500)))

    return work, essay


def mostly_retracted(kb):
    work = Workload(kb)

    def forget(_):
        while len(work.claims) > work.made // 40:
            handle, owner, _ = work.claims.pop()
            work.agents[owner].retract(handle)

    return work, forget


def many_rules(kb):
    with kb.transaction():
        for number in range(1000):
            rule = f"(implies (rel{number % 10} ?x O{number // 10 * 20}) (flag{number} ?x))"
            kb.assert_(rule, CHANNEL)
    return Workload(kb), None


def kip_attached(kb):
    kip_bridge.Nexus(kb)
    return Workload(kb), None


SHAPES = {
    shape.__name__: shape
    for shape in (
        plain, many_agents, popular_claim, long_texts, mostly_retracted, many_rules, kip_attached,
    )
}  # fmt: skip


class Sample(NamedTuple):
    """What a benchmark needs to know of a store."""

    claims: list[tuple[int, int, str]]
    """Some that stand: each one's handle, its owner's number and its sentence."""
    queries: list[int]
    midway: int
    """The commit at which half of the moves had been made."""


class Stores:
    def __init__(self, folder):
        self._folder = Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)

    def build(self, shape, sizes):
        """Grow one store, keeping it at each of the sizes that is not kept already."""
        missing = sorted(size for size in sizes if not self._path(shape, size, "json").exists())
        if not missing:
            return
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            growing = Path(scratch, "growing.db")
            with koinii.open(growing, durability="process") as kb:
                work, extra = SHAPES[shape](kb)
                heads = [kb.head]
                for size in missing:
                    while work.made < size:
                        moves = min(STEP, size - work.made)
                        with kb.transaction():
                            work.run(moves)
                            if extra:
                                extra(moves)
                        heads.append(kb.head)
                    kb.engine.store.rows("PRAGMA wal_checkpoint(TRUNCATE)")
                    kb.engine.store.release()
                    shutil.copyfile(growing, self._path(shape, size, "db"))
                    draw = random.Random(size)
                    claims, queries = (draw.choices(x, k=2000) for x in (work.claims, work.queries))
                    sample = Sample(claims, queries, heads[len(heads) // 2])
                    self._path(shape, size, "json").write_text(json.dumps(sample))

    @contextmanager
    def copy(self, shape, size, postgres=None):
        """The location of a copy, in a file or on the server `postgres`, and its Sample."""
        self.build(shape, [size])
        kept = self._path(shape, size, "db")
        sample = Sample(*json.loads(kept.with_suffix(".json").read_text()))
        if postgres:
            from postgres_copies import scratch_copy

            with scratch_copy(kept, postgres) as url:
                yield url, sample
            return
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            copy = shutil.copyfile(kept, Path(scratch, "copy.db"))
            # Or the first commit would pay for flushing it.
            with copy.open("rb") as file:
                os.fsync(file)
            yield str(copy), sample

    def _path(self, shape, size, extension):
        return self._folder / f"{shape}_{size}_{_layout(shape == 'kip_attached')}.{extension}"


@functools.cache
def _layout(with_kip):
    """Names the tables, so that a change to them is followed by a new build."""
    with koinii.open() as kb:
        if with_kip:
            kip_bridge.Nexus(kb)
        # Some are made only once a store has grown.
        with kb.transaction():
            Workload(kb).run(2500)
        statements = kb.engine.store.rows("SELECT sql FROM sqlite_master ORDER BY name")
        statements += kb.engine.store.rows("PRAGMA page_size")
    return hashlib.sha256(repr(statements).encode()).hexdigest()[:8]


def store_options(description, *, sizes, shapes):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sizes", type=int, nargs="+", default=sizes)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=shapes)
    parser.add_argument("--postgres", help="use this server, as a role that may create databases")
    parser.add_argument(
        "--stores",
        type=Stores,
        default=str(Path(tempfile.gettempdir(), "koinii-benchmark-stores")),
        help="the folder in which to keep the built stores",
    )
    parser.add_argument("--record", action="store_true", help="save the figures in benchmarks/")
    return parser

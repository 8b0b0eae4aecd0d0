"""Many runs of one scenario, over seeds and parameters, on all cores."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice, product
from math import prod
from multiprocessing import get_context
from pickle import PicklingError
from signal import SIG_DFL, SIGINT, signal
from typing import Any

from contexts.errors import KoiniiError
from koinii.formats.report import Progress
from koinii.simulation.limits import MAX_RUNS
from koinii.simulation.measures import Row
from koinii.simulation.results import Sweep
from koinii.simulation.runner import run
from koinii.simulation.scenario import Scenario, load

_Job = tuple[int, int]
"""The number of a setting, and a seed."""

_worker_scenarios: list[Scenario] = []


def sweep(
    scenario: Scenario | str | os.PathLike[str],
    seeds: int | Iterable[int] = 10,
    vary: Mapping[str, Iterable[Any]] | None = None,
    *,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Run every combination of the values in `vary` with every seed, in memory.

    A number of `seeds` stands for the seeds from 0 up. The rows do not depend on `workers`.
    """
    base = load(scenario)
    values = {name: _listed(name, given) for name, given in (vary or {}).items()}
    chosen = _listed("seeds", range(seeds) if isinstance(seeds, int) else seeds)
    if len(chosen) * prod(map(len, values.values())) > MAX_RUNS:
        raise KoiniiError("too-large", f"A sweep may have at most {MAX_RUNS:,} runs; split it.")
    if workers is not None and workers < 1:
        raise KoiniiError("bad-input", "workers is 1 or more.")
    settings = [dict(zip(values, mix, strict=True)) for mix in product(*values.values())]
    scenarios = [base.with_parameters(**setting) for setting in settings]
    jobs = list(product(range(len(settings)), chosen))
    summaries = _summaries(scenarios, jobs, min(workers or _cores(), len(jobs)))
    rows: list[Row] = []
    columns: dict[str, str] = {}
    for (number, seed), summary in zip(jobs, summaries, strict=True):
        # A parameter, such as rounds, may have the name of a measure.
        taken = {*summary, "seed", "runs"}
        columns = {name: f"set_{name}" if name in taken else name for name in values}
        setting = {columns[name]: value for name, value in settings[number].items()}
        rows.append({**setting, "seed": seed, **summary})
        if progress:
            progress(len(rows), len(jobs))
    return Sweep(base, list(columns.values()), rows)


def _listed(name: str, values: Iterable[Any]) -> list[Any]:
    is_collection = isinstance(values, Iterable) and not isinstance(values, str)
    if not is_collection or not (listed := list(islice(values, MAX_RUNS + 1))):
        raise KoiniiError("bad-input", f"Give a list of one or more values for {name}.")
    # NumPy's numbers, as from linspace, become Python's.
    return [value.item() if hasattr(value, "item") else value for value in listed]


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _summaries(scenarios: list[Scenario], jobs: list[_Job], workers: int) -> Iterator[Row]:
    if workers == 1:
        yield from (_summary(scenarios[number], seed) for number, seed in jobs)
        return
    # Java, which a Clojure strategy may have started, does not survive a fork.
    context = get_context("spawn" if "jpype" in sys.modules else None)
    pool = ProcessPoolExecutor(workers, context, initializer=_start_worker, initargs=(scenarios,))
    try:
        yield from pool.map(_work, jobs)
    except (BrokenProcessPool, PicklingError, AttributeError) as error:
        raise KoiniiError(
            "sweep-failed",
            f"A worker process failed: {str(error).rstrip('.')}. Define strategies at the top of "
            'a module and sweep under `if __name__ == "__main__":`, or use one worker.',
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(scenarios: list[Scenario]) -> None:
    # Ctrl-C ends a worker at once and in silence; the parent reports it.
    signal(SIGINT, SIG_DFL)
    _worker_scenarios[:] = scenarios


def _work(job: _Job) -> Row:
    return _summary(_worker_scenarios[job[0]], job[1])


def _summary(scenario: Scenario, seed: int) -> Row:
    result = run(scenario, seed)
    result.kb.close()
    return result.summary

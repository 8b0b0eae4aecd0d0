"""Every operation through Python, HTTP and the command line, and every MCP tool.

Prints median milliseconds a call, for one client with durable commits. Operations that use KIP are
timed in the shape kip_attached. One marked * reads or writes its whole scope. One that takes over
--patience seconds in Python is called once, and through no other front.
"""

import os
import statistics
import time
from contextlib import ExitStack

from cases import CASES, TOOL_CASES, USING_KIP, WHOLE_SCOPE, Scene
from fronts import FRONTS
from records import print_table, record, significant
from stores import store_options

import koinii
from koinii.mcp.tools import BY_NAME
from koinii.operations import OPERATIONS

MOST_CALLS = 25
TOOL_OF = {"kip": "execute_kip", "kip_readonly": "execute_kip_readonly"}


def lines(with_kip):
    """Each line's name and case, and what it calls in each front that offers it."""
    tools = {TOOL_OF.get(name, name) for name in CASES} | TOOL_CASES.keys()
    if missing := (OPERATIONS.keys() - CASES.keys()) | (BY_NAME.keys() - tools):
        raise SystemExit(f"benchmarks/cases.py has no case for {', '.join(sorted(missing))}.")
    for name, case in TOOL_CASES.items():
        yield name, case, {"MCP": name}
    for name, case in CASES.items():
        if with_kip or name not in USING_KIP:
            tool = TOOL_OF.get(name, name)
            called = {front: tool if front == "MCP" else name for front in FRONTS}
            yield name, case, {f: n for f, n in called.items() if f != "MCP" or n in BY_NAME}


def median_seconds(prepare, seconds, patience, *, warm_up):
    """Of the calls that fit in `seconds`, and at least one, or five if they are quick."""

    def one_call():
        call = prepare()
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    fewest = 1
    if warm_up:
        if (first := one_call()) > patience:
            return first
        fewest = 5 if first < patience / 20 else 1
    deadline, times = time.perf_counter() + seconds, []
    while len(times) < fewest or (time.perf_counter() < deadline and len(times) < MOST_CALLS):
        times.append(one_call())
    return statistics.median(times)


def measure(location, sample, fronts, wanted=(), seconds=0.05, patience=2.0):
    """Yields each line's name, and its milliseconds by front."""
    with koinii.open(location) as kb, ExitStack() as stack:
        scene = Scene(kb, sample)
        ways = {name: stack.enter_context(front(kb, location)) for name, front in fronts.items()}
        for name, case, called in lines(kb.engine.extension_version("kip")):
            row = {}
            for front, way in ways.items():
                if front not in called or (wanted and name not in wanted):
                    continue

                def prepare(way=way, what=called[front], case=case):
                    return way(what, case(scene))

                taken = median_seconds(prepare, seconds, patience, warm_up=front != "CLI")
                row[front] = 1000 * taken
                if taken > patience:
                    break
            if row:
                yield name, row


def main():
    parser = store_options(__doc__, sizes=[1000, 100_000], shapes=["plain", "kip_attached"])
    parser.add_argument("--fronts", nargs="+", choices=FRONTS, default=list(FRONTS))
    parser.add_argument("--only", nargs="+", choices=[*CASES, *TOOL_CASES], metavar="OPERATION")
    parser.add_argument("--seconds", type=float, default=0.05, help="for each figure")
    parser.add_argument("--patience", type=float, default=2.0)
    options = parser.parse_args()
    fronts = {name: front for name, front in FRONTS.items() if name in options.fronts}
    store = "PostgreSQL" if options.postgres else "SQLite"
    for shape in options.shapes:
        options.stores.build(shape, options.sizes)
        for size in options.sizes:
            place, rows = {"store": store, "shape": shape, "moves": size}, []
            with options.stores.copy(shape, size, options.postgres) as copy:
                for name, row in measure(
                    *copy, fronts, options.only, options.seconds, options.patience
                ):
                    figures = {front: significant(taken) for front, taken in row.items()}
                    load = f"{os.getloadavg()[0]:.1f}"
                    rows.append(place | {"operation": name, "load": load} | figures)
            print_table(
                f"{store}, {shape}, {size:,} moves",
                ["ms", *fronts],
                [_cells(r, fronts) for r in rows],
            )
            if options.record:
                record("interfaces", [*place, "operation"], rows)


def _cells(row, fronts):
    name = row["operation"]
    return [f"`{name}`" + "*" * (name in WHOLE_SCOPE), *(row.get(front, "") for front in fronts)]


if __name__ == "__main__":
    main()

"""The operations through Python, HTTP, MCP and the command line, in milliseconds a call.

python benchmarks/interfaces.py [--sizes 1000 100000] [--postgres URL] [--json]

One client, durable commits. An operation that reads a whole channel is marked with *.
"""

import argparse
import asyncio
import itertools
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from mcp import Client, StdioServerParameters
from workload import CHANNEL, Workload

import koinii
from koinii import tokens
from koinii.mcp.tools import BY_NAME
from koinii.operations import OPERATIONS, run

KOINII = [sys.executable, "-m", "koinii"]
AGENT = "AgentA1"
WHOLE_CHANNEL = ("standing", "held_by", "contradictions", "contested_conclusions")


def recipes(work):
    """For each operation, a function that prepares what it needs and gives its fields."""
    draw, fresh = random.Random(7), itertools.count(time.time_ns())
    me, other = work.agents[1], work.agents[2]

    def claim():
        return draw.choice(work.claims)

    def sentence():
        return f"(extra X{next(fresh)} Y)"

    def disputed():
        other.dispute(handle := work.agents[3].claim(sentence()))
        return handle

    def on_a_claim(field, **more):
        return lambda: {field: claim()[0], **more}

    def pattern():
        return {"pattern": claim()[2].rsplit(" ", 1)[0] + " ?o)"}

    return {
        "claim": lambda: {"sentence": sentence()},
        "say": lambda: {"text": f"Note {next(fresh)}."},
        "query": lambda: {"question": f"Why {next(fresh)}?"},
        "answer": lambda: {"target": draw.choice(work.queries), "content": str(next(fresh))},
        "endorse": lambda: {"target": other.claim(sentence())},
        "justify": lambda: {"target": claim()[0], "ground": str(next(fresh))},
        "dispute": lambda: {"target": other.claim(sentence()), "reason": "No."},
        "refuse": on_a_claim("target"),
        "vote": on_a_claim("target", stance="for"),
        "revise": lambda: {"target": me.claim(sentence()), "sentence": sentence()},
        "disregard": lambda: {"target": me.claim(sentence())},
        "retract": lambda: {"target": me.claim(sentence())},
        "withdraw_dispute": lambda: {"target": me.dispute(other.claim(sentence()))},
        "match": pattern,
        "ask": pattern,
        "sentex": on_a_claim("handle"),
        "thread": on_a_claim("handle"),
        "why": on_a_claim("handle"),
        "history": on_a_claim("handle"),
        "endorsements_of": on_a_claim("target"),
        "answers_to": lambda: {"target": draw.choice(work.queries)},
        "tally": on_a_claim("target"),
        "argue": lambda: {"sentence": claim()[2]},
        "dispute_state": lambda: {"dispute": disputed()},
        "search": lambda: {"words": claim()[2].split()[1]},
        **{name: lambda: {"limit": 20} for name in ("inbox", "moves", "changes", "disputes")},
        "members": dict,
        "head": dict,
        **{name: lambda: {"limit": 20} for name in WHOLE_CHANNEL},
    }


def milliseconds(call, recipe, seconds):
    call(recipe())
    times, spent = [], 0.0
    while spent < seconds or len(times) < 3:
        fields = recipe()
        start = time.perf_counter()
        call(fields)
        times.append(time.perf_counter() - start)
        spent += times[-1]
    return 1000 * statistics.median(times)


def command_line(location, name, fields):
    operation = OPERATIONS[name]
    speaker = {"agent": AGENT} if name != "moves" else {}
    place = "channel" if "channel" in operation.arguments else "context"
    fields = {
        k: v for k, v in (speaker | {place: CHANNEL}).items() if k in operation.arguments
    } | fields
    places = [place.removesuffix("?") for place in operation.positional]
    words = [str(fields.pop(place)) for place in places if place in fields]
    for field, value in fields.items():
        words += [f"--{field}", str(value)]
    command = [*KOINII, name.replace("_", "-"), *words, "--kb", location, "--json"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def measure(location, work):
    secret = tokens.create(work.kb, agent=AGENT, channel=CHANNEL)
    caller = tokens.caller_for(work.kb, tokens.find(work.kb, secret))
    serve = [*KOINII, "serve", "--kb", location, "--port", "0"]
    server = subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    url = next(word for line in server.stdout for word in line.split() if word.startswith("http"))
    launch = [*KOINII[1:], "mcp", "--kb", location, "--agent", AGENT, "--channel", CHANNEL]
    table = {}

    async def with_mcp():
        async with Client(StdioServerParameters(command=sys.executable, args=launch)) as client:
            loop = asyncio.get_running_loop()

            def tool(name, fields):
                result = asyncio.run_coroutine_threadsafe(
                    client.call_tool(name, fields), loop
                ).result()
                assert not result.is_error, result

            with koinii.open(url.rstrip(".,"), token=secret) as remote:
                await asyncio.to_thread(time_all, remote, tool)

    def time_all(remote, tool):
        for name, recipe in recipes(work).items():
            if name in WHOLE_CHANNEL and work.made > 100_000:
                continue
            fronts = {"Python": lambda fields, name=name: run(caller, {"op": name, **fields})}
            if name not in WHOLE_CHANNEL:
                fronts["HTTP"] = lambda fields, name=name: remote.send(name, fields)
            if name in BY_NAME:
                fronts["MCP"] = lambda fields, name=name: tool(name, fields)
            if name in ("claim", "dispute", "retract", "match", "thread", "search", "inbox"):
                fronts["CLI"] = lambda fields, name=name: command_line(location, name, fields)
            table[name + "*" * (name in WHOLE_CHANNEL)] = {
                front: milliseconds(call, recipe, 0.5 if front == "CLI" else 0.08)
                for front, call in fronts.items()
            }

    try:
        asyncio.run(with_mcp())
    finally:
        server.terminate()
        server.wait()
    return table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--postgres", help="a server in which to make and leave a scratch schema")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    tables = {}
    with tempfile.TemporaryDirectory() as folder:
        location = str(Path(folder, "interfaces.db"))
        if arguments.postgres:
            location = f"{arguments.postgres}?schema=interfaces_{uuid.uuid4().hex}"
        with koinii.open(location) as kb:
            work = Workload(kb)
            for size in arguments.sizes:
                while work.made < size:
                    with kb.transaction():
                        work.run(1000)
                tables[size] = measure(location, work)
    if arguments.json:
        print(json.dumps(tables))
        return
    fronts = ("Python", "HTTP", "MCP", "CLI")
    for size, table in tables.items():
        print(f"\n{f'{size:,} moves':24}" + "".join(f"{front:>10}" for front in fronts))
        for name, row in table.items():
            cells = (f"{row[front]:10.2f}" if front in row else " " * 10 for front in fronts)
            print(f"{name:24}{''.join(cells)}")


if __name__ == "__main__":
    main()

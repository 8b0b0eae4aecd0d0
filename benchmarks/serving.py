"""Durable moves over HTTP, against `koinii serve` with its default limits, on loopback.

Each client has its own agent, token and connection, sends an idempotency key as the Python client
does, and waits for each answer. It speaks bare HTTP, so as to leave the server most of the CPU.
"""

import asyncio
import itertools
import json
import os
import re
import subprocess
import sys
import time

import httpx
from records import print_table, record, significant
from stores import store_options

import koinii
from koinii import tokens

TARGETS = "The targets are 2,000 moves a second and a p99 under 50 ms"


def next_move(client: int, number: int, latest: dict[str, int]) -> tuple[str, dict[str, object]]:
    """Claims, questions, and replies to the latest of each by any client."""
    kind = number % 4
    if kind == 0:
        return "claim", {"sentence": f"(uses Service{client}x{number} Database{number % 50})"}
    if kind == 1:
        return "query", {"question": f"What does service {client}-{number} depend on?"}
    if kind == 2:
        return "answer", {"target": latest["query"], "content": f"On queue {client}-{number}."}
    return "endorse", {"target": latest["claim"]}


async def speak(
    port: int, client: int, token: str, until: float, latest: dict[str, int], waits: list[float]
) -> set[int]:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    handles, number = set(), 0
    while (began := time.perf_counter()) < until:
        name, fields = next_move(client, number, latest)
        body = json.dumps(fields)
        writer.write(
            f"POST /ops/{name} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n"
            f"Idempotency-Key: {os.urandom(16).hex()}\r\nContent-Length: {len(body)}\r\n"
            f"\r\n{body}".encode()
        )
        reply = await reader.readuntil(b"}")
        waits.append(time.perf_counter() - began)
        if not reply.startswith(b"HTTP/1.1 200"):
            raise SystemExit(reply.decode())
        latest[name] = int(reply[reply.rindex(b":") + 1 : -1])
        handles.add(latest[name])
        number += 1
    writer.close()
    return handles


async def load(port: int, secrets: list[str], seconds: float) -> tuple[list[float], set[int]]:
    waits: list[float] = []
    latest: dict[str, int] = {}
    until = time.perf_counter() + seconds
    clients = (speak(port, n, token, until, latest, waits) for n, token in enumerate(secrets))
    handles = await asyncio.gather(*clients)
    return sorted(waits), set().union(*handles)


def counters(url: str, token: str) -> dict[str, float]:
    headers = {"Authorization": f"Bearer {token}"}
    text = httpx.get(f"{url}/metrics", headers=headers, trust_env=False).text
    return {name: float(value) for name, value in re.findall(r"(?m)^(\w+) (\S+)$", text)}


def client_microseconds(url: str, token: str) -> float:
    """The median for one blocking Python client, alone."""
    with koinii.open(url, token=token) as kb:
        agent, waits = kb.channel("CxLoad").join("Client0"), []
        for number in range(300):
            began = time.perf_counter()
            agent.claim(f"(alone Item{number})")
            waits.append(time.perf_counter() - began)
    return sorted(waits)[len(waits) // 2] * 1e6


def measure(location: str, clients: int, seconds: float) -> dict[str, float]:
    with koinii.open(location) as kb:
        secrets = [tokens.create(kb, agent=f"Client{n}", channel="CxLoad") for n in range(clients)]
    command = [sys.executable, "-m", "koinii", "serve", "--kb", location, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout is not None
            url = server.stdout.readline().decode().strip()
            before, began = counters(url, secrets[0]), time.perf_counter()
            waits, handles = asyncio.run(load(int(url.rpartition(":")[2]), secrets, seconds))
            elapsed = time.perf_counter() - began
            spent = {name: n - before[name] for name, n in counters(url, secrets[0]).items()}
            alone = client_microseconds(url, secrets[0])
        finally:
            server.kill()
    with koinii.open(location) as kb, kb.engine.reading:
        if lost := handles - kb.engine.rows.many(handles).keys():
            raise SystemExit(f"{len(lost)} acknowledged moves were lost.")
    return {
        # An endorsement that its agent has already made stores nothing, and is not counted.
        "moves_per_second": len(handles) / elapsed,
        "p50_ms": waits[len(waits) // 2] * 1e3,
        "p99_ms": waits[len(waits) * 99 // 100] * 1e3,
        "slowest_ms": waits[-1] * 1e3,
        "server_cpu_us_per_move": spent["process_cpu_seconds_total"] / len(waits) * 1e6,
        "moves_per_flush": spent["koinii_writes_total"] / spent["koinii_flushes_total"],
        "one_python_client_us": alone,
    }


def main() -> None:
    parser = store_options(__doc__, sizes=[1000], shapes=["plain", "kip_attached"])
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=5)
    options = parser.parse_args()
    store, rows = "PostgreSQL" if options.postgres else "SQLite", []
    for shape, size in itertools.product(options.shapes, options.sizes):
        with options.stores.copy(shape, size, options.postgres) as (location, _):
            figures = {"load": os.getloadavg()[0]}
            figures |= measure(location, options.clients, options.seconds)
        place = {"store": store, "shape": shape, "moves": str(size)}
        rows.append(place | {name: significant(value) for name, value in figures.items()})
    print_table(TARGETS, list(rows[0]), [list(row.values()) for row in rows])
    if options.record:
        record("serving", place, rows)


if __name__ == "__main__":
    main()

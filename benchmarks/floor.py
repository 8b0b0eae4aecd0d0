"""The storage floor: one-row inserts on a WAL file, one commit each."""

import sqlite3
import time
from pathlib import Path


class Floor:
    """Run in slices between slices of the real work, so that both meet the same machine."""

    def __init__(self, folder: Path, synchronous: str = "FULL") -> None:
        self._connection = sqlite3.connect(folder / f"floor-{synchronous}.db", isolation_level=None)
        self._connection.execute("PRAGMA journal_mode = WAL")
        self._connection.execute(f"PRAGMA synchronous = {synchronous}")
        self._connection.execute("CREATE TABLE IF NOT EXISTS t (n INTEGER PRIMARY KEY, v TEXT)")
        self.commits = 0
        self.seconds = 0.0

    def run(self, commits: int) -> None:
        execute = self._connection.execute
        start = time.perf_counter()
        for _ in range(commits):
            execute("INSERT INTO t (v) VALUES (?)", ("(rel1 S1 O1)",))
        self.seconds += time.perf_counter() - start
        self.commits += commits

    @property
    def rate(self) -> float:
        return self.commits / self.seconds

    def close(self) -> None:
        self._connection.close()

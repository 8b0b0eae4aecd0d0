"""Hearing of other connections' commits, by LISTEN on a connection of its own."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psycopg


class Listener:
    """Its thread runs while anyone is watching."""

    def __init__(self, connect: Callable[[], psycopg.Connection[Any]], channel: str) -> None:
        self._connect = connect
        self._channel = channel
        self._lock = threading.Lock()
        self._watchers: list[Callable[[], None]] = []
        self._thread: threading.Thread | None = None

    def add(self, wake: Callable[[], None]) -> None:
        with self._lock:
            self._watchers.append(wake)
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._run, daemon=True)
                self._thread.start()

    def discard(self, wake: Callable[[], None] | None = None) -> None:
        """Drop one watcher, or wake and drop them all."""
        if wake is None:
            self._wake()
        with self._lock:
            self._watchers = [w for w in self._watchers if wake is not None and w != wake]

    def _wanted(self) -> bool:
        with self._lock:
            if not self._watchers and self._thread is threading.current_thread():
                self._thread = None
            return self._thread is threading.current_thread()

    def _wake(self) -> None:
        for wake in list(self._watchers):
            wake()

    def _run(self) -> None:
        while self._wanted():
            # Watchers also look for themselves, so a lost connection only delays them.
            with suppress(psycopg.Error), self._connect() as connection:
                connection.execute(f"LISTEN {self._channel}".encode())
                self._wake()
                while self._wanted():
                    for _ in connection.notifies(timeout=0.5):
                        self._wake()
                return
            time.sleep(0.5)

"""Counts and timings in Prometheus's text format. No label holds anything that a user wrote."""

import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence

from koinii.server.sessions import Space

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0)


class Metrics:
    def __init__(self, spaces: Sequence[Space]) -> None:
        self._spaces = spaces
        self.routes: set[str] = set()
        """The paths that may stand as labels."""
        self._requests: Counter[tuple[str, int]] = Counter()
        self._timings = [0] * (len(_BUCKETS) + 1)
        self._seconds = 0.0
        self.streams = 0

    def count(self, path: str, status: int, seconds: float) -> None:
        if path not in self.routes:
            first = "/".join(path.split("/", 2)[:2])
            path = first if first in self.routes else "other"
        self._requests[path, status] += 1
        self._timings[bisect_left(_BUCKETS, seconds)] += 1
        self._seconds += seconds

    def text(self) -> str:
        return "".join(f"{line}\n" for line in self._lines())

    def _lines(self) -> Iterator[str]:
        yield from _heading("koinii_requests_total", "counter", "Requests answered.")
        for (route, status), count in sorted(self._requests.items()):
            yield f'koinii_requests_total{{route="{route}",status="{status}"}} {count}'

        yield from _heading("koinii_request_seconds", "histogram", "Time until an answer starts.")
        total = 0
        for bound, count in zip((*_BUCKETS, "+Inf"), self._timings, strict=True):
            total += count
            yield f'koinii_request_seconds_bucket{{le="{bound}"}} {total}'
        yield f"koinii_request_seconds_sum {self._seconds}"
        yield f"koinii_request_seconds_count {total}"

        workers = [space.worker for space in self._spaces]
        for name, kind, about, value in (
            ("koinii_writes_total", "counter", "Writes run.", sum(w.writes for w in workers)),
            ("koinii_flushes_total", "counter", "Shared commits.", sum(w.flushes for w in workers)),
            ("koinii_waiting", "gauge", "Requests queued.", sum(w.waiting for w in workers)),
            ("koinii_streams", "gauge", "Open event streams.", self.streams),
            ("process_cpu_seconds_total", "counter", "CPU time used.", time.process_time()),
        ):
            yield from _heading(name, kind, about)
            yield f"{name} {value}"


def _heading(name: str, kind: str, about: str) -> tuple[str, str]:
    return f"# HELP {name} {about}", f"# TYPE {name} {kind}"

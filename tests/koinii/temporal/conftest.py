from datetime import UTC, datetime, timedelta

import pytest

import koinii
from koinii.temporal import execute


class Desk:
    """A knowledge base with a clock that the test moves, and a short way to send requests."""

    def __init__(self):
        self.now = datetime(2026, 9, 1, tzinfo=UTC)
        self.kb = koinii.open(clock=lambda: self.now)

    def wait(self, **duration):
        self.now += timedelta(**duration)

    @staticmethod
    def fact(value, source="Atlas", start=None, end=None, **more):
        row = {"entity": "Ferry", "attribute": "berth", "value": value, "source": source}
        return row | {"valid_from": start, "valid_until": end} | more

    def send(self, operation, *rows, as_of=None, **options):
        request = {"operation": operation, "assertions": list(rows), "as_of": as_of}
        return execute(self.kb, request, **options)

    def state(self, *fact, **more):
        return self.send("assert", self.fact(*fact, **more))

    def current(self, **options):
        return self.send("query-current", **options)["current_assertions"]

    def values(self, **options):
        return [found["value"] for found in self.current(**options)]

    def events(self, **options):
        return [(e["event"], e["value"]) for e in self.send("query-history", **options)["history"]]

    def refused(self, code, operation, *rows, **options):
        head = self.kb.head
        with pytest.raises(koinii.KoiniiError) as refusal:
            self.send(operation, *rows, **options)
        assert (refusal.value.code, self.kb.head) == (code, head)
        return refusal.value.message


@pytest.fixture
def desk():
    return Desk()


@pytest.fixture(scope="session")
def new_desk():
    return Desk

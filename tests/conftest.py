"""Fixtures for the whole suite."""

import os
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, settings

import koinii
from tests.on_postgres import SERVER, scratch_schema

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("seeded"), derandomize=False, max_examples=3000
)
settings.load_profile(os.environ.get("KOINII_HYPOTHESIS", "seeded"))


class Clock:
    """A clock that moves only when told to."""

    def __init__(self):
        self.time = datetime(2026, 6, 1, tzinfo=UTC)

    def __call__(self):
        return self.time

    def advance(self, **amount):
        self.time += timedelta(**amount)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def postgres_url():
    if not SERVER:
        pytest.skip("needs PostgreSQL: set KOINII_TEST_POSTGRES")
    with scratch_schema() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"] if SERVER else ["sqlite"])
def kb(request, clock):
    """Every test of a knowledge base runs on each backend."""
    location = request.getfixturevalue("postgres_url") if request.param == "postgres" else None
    with koinii.open(location, clock=clock, durability="process") as opened:
        yield opened


@pytest.fixture
def deploy(kb):
    return kb.channel("CxDeploy")


@pytest.fixture
def atlas(deploy):
    return deploy.join("Atlas")


@pytest.fixture
def boreas(deploy):
    return deploy.join("Boreas")


@pytest.fixture
def cyra(deploy):
    return deploy.join("Cyra")


@pytest.fixture
def refused(kb):
    """`refused(code, call, …)` checks that a call is refused and changes nothing."""

    def check(code, call, *arguments, **options):
        before = kb.head, kb.moves()
        with pytest.raises(koinii.KoiniiError) as caught:
            call(*arguments, **options)
        assert caught.value.code == code, caught.value
        assert (kb.head, kb.moves()) == before
        return str(caught.value)

    return check

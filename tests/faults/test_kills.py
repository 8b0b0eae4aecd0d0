from tests import on_postgres
from tests.faults import kills


def test_a_killed_writer_loses_nothing_and_leaves_nothing_half_done():
    outcomes = kills.run(range(12))
    assert outcomes.total() == 12 and not outcomes["any", "FAILED"]


def test_on_postgres(postgres_url):
    outcomes = kills.run(range(2), on_postgres.scratch_schema)
    assert outcomes.total() == 2 and not outcomes["any", "FAILED"]

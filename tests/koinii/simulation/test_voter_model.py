"""On a complete graph, an opinion wins with a chance equal to its starting share."""

from math import sqrt

import pytest

from koinii.simulation import load, sweep

RUNS = 300
STANDARD_ERRORS = 3
"""The tolerance, 0.07 to 0.08. Following the majority would miss by 0.2 or more."""


@pytest.mark.parametrize(("ayes", "noes", "order"), [(1, 4, "shuffled"), (4, 2, "simultaneous")])
def test_the_chance_of_winning_is_the_starting_share(ayes, noes, order):
    runs = sweep(load("voter").with_parameters(ayes=ayes, noes=noes, order=order), RUNS).runs
    assert all(row["quiescent"] and row["agreement"] == 1 for row in runs)
    share, wins = ayes / (ayes + noes), sum(row["accuracy"] for row in runs)
    assert abs(wins / RUNS - share) < STANDARD_ERRORS * sqrt(share * (1 - share) / RUNS)

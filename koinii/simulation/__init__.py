"""Dialogue simulation: agents with private knowledge talk, and leave a real knowledge base.

>>> from koinii import simulation
>>> result = simulation.run("incident", seed=1)
>>> "Dara" in result.positions["(causeOf Outage Release42)"]["for"]
True
"""

from koinii.simulation.board import Heard
from koinii.simulation.results import Result, Sweep
from koinii.simulation.runner import run
from koinii.simulation.scenario import Scenario, built_in, load
from koinii.simulation.situation import MIND, Move, Refusal, Situation, Strategy
from koinii.simulation.sweeps import sweep

__all__ = [
    "MIND",
    "Heard",
    "Move",
    "Refusal",
    "Result",
    "Scenario",
    "Situation",
    "Strategy",
    "Sweep",
    "built_in",
    "load",
    "run",
    "sweep",
]

"""The Temporal Knowledge protocol: sourced, dated assertions with inspectable weights.

>>> import koinii
>>> fact = {"entity": "Ferry", "attribute": "berth", "value": 4, "source": "timetable"}
>>> reply = execute(koinii.open(), {"operation": "assert", "assertions": [fact]})
>>> [(found["value"], found["weight"]) for found in reply["current_assertions"]]
[(4, 0.5)]
"""

from koinii.temporal.policy import Policy, WeightParts
from koinii.temporal.protocol import WEIGHT_SEMANTICS, execute, weight_history
from koinii.temporal.sources import DEFAULT_CHANNEL
from koinii.temporal.spreadsheet import import_facts

__all__ = [
    "DEFAULT_CHANNEL",
    "WEIGHT_SEMANTICS",
    "Policy",
    "WeightParts",
    "execute",
    "import_facts",
    "weight_history",
]

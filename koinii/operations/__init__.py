"""The operations table: every move and read, described once.

Transcripts, the command line and the servers are all built from it.

>>> import koinii
>>> owner = Caller.owner(koinii.open())
>>> claim = run(owner, {"op": "claim", "agent": "Atlas", "sentence": "(up Prod)"})
>>> run(owner, {"op": "responder_of", "target": claim["handle"]})
{'creator': 'Atlas'}
"""

from koinii.operations.caller import Caller
from koinii.operations.operation import Operation
from koinii.operations.table import FAMILIES, OPERATIONS, find, run

__all__ = ["FAMILIES", "OPERATIONS", "Caller", "Operation", "find", "run"]

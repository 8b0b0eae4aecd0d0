"""KIP for the console, which only reads, whatever its token may do."""

from copy import copy

from koinii.inspector.reads.lens import Json
from koinii.operations import OPERATIONS
from koinii.operations.caller import READ, Caller


def run_kip(caller: Caller, fields: Json) -> Json:
    caller.permit(READ, "The inspector")
    reader = copy(caller)
    reader.permissions = frozenset({READ})
    return OPERATIONS["kip_readonly"].run(reader, fields)

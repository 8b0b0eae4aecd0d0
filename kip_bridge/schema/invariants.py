"""The rules of the Cognitive Memory Profile that span fields or elements."""

from kip_bridge.schema.change import Change, ids, type_of
from kip_bridge.schema.values import violation


def check_invariants(change: Change) -> None:
    for source in ids(change.after.get("source")):
        if type_of(change.lookup(source)) == "WorkingState":
            raise violation(f"{source} is a WorkingState, never Evidence; cite what it summarises")

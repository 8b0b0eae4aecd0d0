"""The fields that every part of the output shares."""

from functools import lru_cache
from typing import Any

from contexts.commits import commit_record
from contexts.instants import to_datetime, to_iso
from contexts.journal import Journal
from koinii.temporal.slots import Said, Slot

Record = dict[str, Any]


@lru_cache(maxsize=4096)
def time_text(instant: int | None) -> str | None:
    return None if instant is None else to_iso(to_datetime(instant))


def commit_time(journal: Journal, commit: int) -> int:
    if commit >= journal.head:
        return journal.head_time if commit == journal.head else journal.now
    return commit_record(journal.store, commit).at


def transaction_id(commit: int) -> str:
    return f"tx-{commit}"


def record_of(slot: Slot, said: Said) -> Record:
    sentex = said.sentex
    return {
        "handle": sentex.handle,
        "entity": slot.entity,
        "attribute": slot.attribute,
        "value": said.value,
        "source": said.source,
        "valid_from": time_text(sentex.start),
        "valid_until": time_text(sentex.end),
        "transaction": transaction_id(sentex.added),
        "recorded_at": time_text(sentex.created),
    }

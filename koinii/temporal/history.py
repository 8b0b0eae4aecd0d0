"""A slot's history as events. Later commits only ever add events at the end."""

from collections import defaultdict
from collections.abc import Iterator

from contexts.journal import Journal
from koinii.temporal.records import Record, commit_time, record_of, time_text, transaction_id
from koinii.temporal.slots import Reader, Said, Slot
from koinii.vocabulary import ENDORSES, JUSTIFIES, SUPERSEDES

# The event that each kind of move is, and the event that its end is.
_REPLIES = {
    ENDORSES: ("corroborated", "corroboration-ended"),
    JUSTIFIES: ("justified", "justification-ended"),
}
_DENIALS = ("disputed", "dispute-ended")


def events_in(
    journal: Journal, reader: Reader, slots: list[Slot], *, endings_only: bool = False
) -> list[Record]:
    """The events of all that `slots` hold, oldest first."""
    claims = (claim.sentex for slot in slots for claim in slot.claims)
    handles = [claim.handle for claim in claims if claim.removed or not endings_only]
    replaced: dict[tuple[int, int], list[int]] = defaultdict(list)
    replacing: dict[tuple[int, int], list[int]] = defaultdict(list)
    for link in reader.view.rows.mentioning(handles):
        if link.text.startswith(f"({SUPERSEDES} ") and reader.in_sight(link):
            new, old = link.sentence.handles[0], link.sentence.handles[-1]
            replaced[new, link.added].append(old)
            replacing[old, link.added].append(new)

    events: list[tuple[tuple[int, bool, int], Record]] = []
    for slot in slots:
        for said, (begun, ended), extra in _moves(slot):
            sentex = said.sentex
            handle, added, removed = sentex.handle, sentex.added, sentex.removed
            if not endings_only:
                event = {"event": begun, **record_of(slot, said), **extra}
                if begun == "asserted":
                    event["supersedes"] = replaced.get((handle, added), [])
                events.append(((added, False, handle), event))
            if removed is not None:
                event = {"event": ended, **record_of(slot, said), **extra}
                event["transaction"] = transaction_id(removed)
                event["recorded_at"] = time_text(commit_time(journal, removed))
                event["reason"] = sentex.removal
                if ended == "superseded":
                    event["superseded_by"] = replacing.get((handle, removed), [])
                events.append(((removed, True, handle), event))
    return [event for _, event in sorted(events, key=lambda entry: entry[0])]


def _moves(slot: Slot) -> Iterator[tuple[Said, tuple[str, str], Record]]:
    for claim in slot.claims:
        ended = "superseded" if claim.sentex.removal == "superseded" else "retracted"
        yield claim, ("asserted", ended), {}
        for reply in slot.replies.get(claim.sentex.handle, ()):
            if names := _REPLIES.get(reply.sentex.predicate):
                yield reply, names, {"target": claim.sentex.handle}
    for denial in slot.denials:
        yield denial, _DENIALS, {}

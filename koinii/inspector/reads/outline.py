"""What frames every page: the channels, and the span of history."""

from pathlib import PurePath

from koinii.inspector.reads.lens import Json, Lens

_OPENING = 5000


def outline(lens: Lens) -> Json:
    engine = lens.kb.engine
    now = Lens(lens.kb, engine.view(), lens.context, lens.reach)
    return {
        "title": title_of(lens),
        "channels": now.channels,
        "head": now.commit,
        "first": _before_the_first_move(now),
        "commit": lens.commit,
        "time": lens.time_of(lens.commit),
    }


def title_of(lens: Lens) -> str:
    """The file's name, which only its owner is told."""
    engine = lens.kb.engine
    location = engine.store.location
    is_file = engine.store.shared and "://" not in location
    return PurePath(location).name if is_file and engine.principal is None else "Knowledge base"


def _before_the_first_move(lens: Lens) -> int:
    """Where a replay starts: after the vocabulary and the joining."""
    sql = "SELECT handle FROM sentexes WHERE handle <= ? AND creator IS NOT NULL ORDER BY handle"
    signed = lens.store.rows(sql + " LIMIT 50", (_OPENING,))
    moves = lens.load(handle for (handle,) in signed).values()
    return max(1, min((move.added - 1 for move in moves), default=1))

"""Bringing the shortlists up to date."""

from contexts.engine import Engine
from koinii.shortlists import negations, questions
from koinii.shortlists.circles import Circles
from koinii.shortlists.tables import EXTENSION, NAMES, NOWHERE, VERSION_1, Reach, reach_of

BLOCK = 1024
"""A power of two, and a multiple of the journal's."""
_HANDLES_AT_ONCE = 8192


def keep_up(engine: Engine) -> None:
    """Have this connection's commits update the lists."""
    journal = engine.journal

    def if_due() -> None:
        # Retractions take no handles, so a block of commits counts too.
        if (
            journal.last_handle ^ journal.head_handle >= BLOCK
            or not journal.head % BLOCK
            or journal.scrub_after_commit
        ):
            update(engine, Reach(journal.last_handle, journal.commit))

    journal.on_rollback(lambda: journal.cache.pop(Circles, None))
    journal.each_block.append(if_due)


def update(engine: Engine, now: Reach, *, afresh: bool = False) -> None:
    store = engine.store
    if not engine.extension_version(EXTENSION):
        if now.handle < BLOCK:
            return
        engine.extend(EXTENSION, [VERSION_1])
    reach = NOWHERE if afresh else reach_of(engine)
    circles = engine.cached(Circles, lambda: Circles(store))
    if reach == NOWHERE:
        circles.clear()
        engine.journal.cache_changed()
        for table in NAMES:
            store.rows(f"DELETE FROM {table}")
    else:
        questions.take_changes(store, circles, reach.commit)
        negations.take_changes(store, circles, reach.commit)
    after = reach.handle
    # An excerpt's handles have gaps.
    while first := store.rows("SELECT min(handle) FROM sentexes WHERE handle > ?", (after,))[0][0]:
        after = min(now.handle, first + _HANDLES_AT_ONCE)
        questions.take_new(store, circles, first - 1, after)
        negations.take_new(store, circles, first - 1, after)
        if after == now.handle:
            break
    store.rows("DELETE FROM shortlisted")
    store.rows("INSERT INTO shortlisted VALUES (?, ?)", now)

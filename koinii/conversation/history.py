"""The life of a claim, through all of its corrections."""

from contexts.engine import Engine
from contexts.feed import KINDS, Change, history_of
from contexts.sentex import Sentex
from koinii.vocabulary import SUPERSEDES


def versions_of(engine: Engine, sentex: Sentex) -> list[Sentex]:
    """The sentex with all that it superseded and all that superseded it, oldest first."""
    handles = {sentex.handle}
    frontier = {sentex.handle}
    while frontier:
        links = [
            link
            for link in engine.rows.mentioning(frontier)
            if link.text.startswith(f"({SUPERSEDES} ") and link.context == sentex.context
        ]
        frontier = {handle for link in links for handle in link.sentence.handles} - handles
        handles |= frontier
    return sorted(engine.rows.many(handles, removed=True).values())


def read_history(engine: Engine, sentex: Sentex) -> list[Change]:
    changes = [
        change
        for version in versions_of(engine, sentex)
        for change in history_of(engine.journal, version)
    ]
    return sorted(changes, key=lambda c: (c.commit, c.sentex.handle, KINDS.index(c.kind)))

"""The life of a claim, through all of its corrections."""

from contexts.engine import Engine
from contexts.feed import KINDS, Change, history_of
from contexts.rows import Rows
from contexts.sentex import Sentex
from contexts.terms import List, Symbol, handle_term
from koinii.vocabulary import SUPERSEDES


def versions_of(engine: Engine, sentex: Sentex) -> list[Sentex]:
    """The sentex with all that it superseded and all that superseded it, oldest first."""
    handles = {sentex.handle}
    frontier = {sentex.handle}
    while frontier:
        links = [
            link
            for handle in frontier
            for link in _links(engine.rows, handle)
            if link.context == sentex.context
        ]
        frontier = {handle for link in links for handle in link.sentence.handles} - handles
        handles |= frontier
    return sorted(engine.rows.many(handles, removed=True).values())


def _links(rows: Rows, handle: int) -> list[Sentex]:
    """Found by their predicate, since a claim may have any number of other replies."""
    as_newer = List((Symbol(SUPERSEDES), handle_term(handle), Symbol("?older")))
    return rows.replies(SUPERSEDES, handle) + rows.matching(as_newer, False)


def read_history(engine: Engine, sentex: Sentex) -> list[Change]:
    changes = [
        change
        for version in versions_of(engine, sentex)
        for change in history_of(engine.journal, version)
    ]
    return sorted(changes, key=lambda c: (c.commit, c.sentex.handle, KINDS.index(c.kind)))

"""Writing rows of the sentex table. No reasoning happens here."""

from collections.abc import Iterable
from functools import partial

from contexts.journal import Journal
from contexts.names import EXCEPT_WHEN, IMPLIES
from contexts.sentences import Literal, key_of
from contexts.sentex import Label, Sentex, encode_label
from contexts.spans import ALWAYS, DAWN, DOOM, Spans
from contexts.terms import List, handle_of, handle_term

COLUMNS = (
    "handle, sentence, context, creator, confidence, stated, belief, patches, defeasible, "
    "valid_from, valid_until, added, created_at, revised, removed, removed_by, removal"
)
STATE = "creator, confidence, stated, belief, patches, defeasible"
to_sentex = partial(tuple.__new__, Sentex)

_KNOWN_PREDICATES = "known predicates"
_INSERT = (
    "INSERT INTO sentexes (handle, sentence, context, creator, confidence, stated, belief, "
    "patches, defeasible, valid_from, valid_until, added, created_at, lookup, predicate, negated, "
    "arity, target, last_key) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
)
_FIND = (
    "SELECT handle FROM sentexes WHERE lookup = ? AND context = ? AND removed IS NULL "
    "AND negated + 0 = ? AND coalesce(valid_from, ?) = ? AND coalesce(valid_until, ?) = ?"
)


def fold_predicate(name: str) -> str:
    return name.casefold().replace("_", "")


def index_keys(positive: List) -> tuple[int | None, str | None, set[str]]:
    """A sentence's `target`, its `last_key`, and its keys in `mentions`."""
    items = positive.items
    target = handle_of(items[-1]) if positive.handles else None
    mentions = set()
    if len(positive.handles) > (target is not None):
        mentions = {handle_term(handle).text for handle in positive.handles if handle != target}
    if len(items) > 3:
        mentions.update(map(key_of, items[2:-1]))
    last_key = key_of(items[-1]) if target is None and len(items) > 2 else None
    return target, last_key, mentions


class SentexTable:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._store = journal.store
        journal.on_rollback(lambda: journal.cache.pop(_KNOWN_PREDICATES, None))

    @property
    def known_predicates(self) -> set[str]:
        """Those that this connection has written, and so knows to be in `predicates`."""
        known: set[str] | None = self._journal.cache.get(_KNOWN_PREDICATES)
        if known is None:
            known = self._journal.cache[_KNOWN_PREDICATES] = set()
        return known

    def find(self, literal: Literal, context: str, period: Spans) -> int | None:
        """The live sentex with this identity."""
        found = self._store.rows(
            _FIND, (literal.key, context, +literal.negated, DAWN, period[0], DOOM, period[1])
        )
        return found[0][0] if found else None

    def insert(
        self,
        literal: Literal,
        context: str,
        period: Spans,
        label: Label,
        stated: int,
        creator: str | None = None,
        confidence: float | None = None,
        defeasible: int = 0,
    ) -> Sentex:
        journal = self._journal
        journal.last_handle = handle = journal.last_handle + 1
        journal.changed = True
        start = end = None
        if period is not ALWAYS:
            start = None if period[0] == DAWN else period[0]
            end = None if period[1] == DOOM else period[1]
        belief, patches = encode_label(label, period)
        positive, predicate = literal.positive, literal.predicate
        target, last_key, mentions = index_keys(positive)
        text = literal.text if literal.negated else positive.text
        row = (
            handle, text, context, creator, confidence, stated, belief, patches, defeasible,
            start, end, journal.head + 1, journal.now,
        )  # fmt: skip
        keys = (literal.key, predicate, +literal.negated, len(positive.items) - 1, target, last_key)
        self._store.rows(_INSERT, row + keys)
        if mentions and predicate not in (IMPLIES, EXCEPT_WHEN):
            self._store.run_many(
                "INSERT INTO mentions VALUES (?, ?)", [(key, handle) for key in mentions]
            )
        known = self.known_predicates
        if predicate not in known:
            self._store.rows(
                "INSERT INTO predicates VALUES (?, ?) ON CONFLICT DO NOTHING",
                (fold_predicate(predicate), predicate),
            )
            known.add(predicate)
        return to_sentex((*row, None, None, None, None))

    def revise(self, old: Sentex, new: Sentex, by: str | None = None) -> Sentex:
        """Give a sentex a new state, keeping the one that it had before this commit."""
        commit = self._journal.commit
        self._journal.changed = True
        if old.added != commit:
            new = new._replace(revised=commit)
            self._store.rows(
                f"INSERT INTO revisions (handle, revised, revised_by, {STATE}) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                (old.handle, commit, by, *old[3:9]),
            )
        self._store.rows(
            f"UPDATE sentexes SET ({STATE}, revised) = (?, ?, ?, ?, ?, ?, ?) WHERE handle = ?",
            (*new[3:9], new.revised, new.handle),
        )
        return new

    def close(self, sentexes: Iterable[Sentex], by: str | None, removal: str) -> list[Sentex]:
        """Mark the rows as removed, and return them so marked."""
        ending = (self._journal.commit, by, removal)
        closed = [to_sentex(sentex[:-3] + ending) for sentex in sentexes]
        self._journal.changed = True
        self._store.rows_in(
            "UPDATE sentexes SET removed = ?, removed_by = ?, removal = ? WHERE handle IN ({})",
            [sentex.handle for sentex in closed],
            *ending,
        )
        return closed

"""Writing rows of the sentex table. No reasoning happens here."""

from collections import deque
from collections.abc import Iterable
from functools import partial

from contexts.journal import Journal
from contexts.limits import MAX_TERM_LENGTH
from contexts.names import EXCEPT_WHEN, IMPLIES, RECORDS_PREFIX, SUPERSEDES
from contexts.sentences import Literal, key_of
from contexts.sentex import DEFAULT, Label, Sentex, encode_label
from contexts.spans import ALWAYS, DAWN, DOOM, Spans
from contexts.terms import handle_of, handle_term, too_long

COLUMNS = (
    "handle, sentence, context, creator, confidence, stated, belief, patches, defeasible, "
    "valid_from, valid_until, added, created_at, revised, removed, removed_by, removal"
)
STATE = "creator, confidence, stated, belief, patches, defeasible"
to_sentex = partial(tuple.__new__, Sentex)

_MOST_KEPT = 4
_KNOWN_PREDICATES = "known predicates"
_INSERT = (
    "INSERT INTO sentexes (handle, sentence, context, creator, stated, belief, added, created_at, "
    "lookup, predicate, negated, arity, target, last_key{}) "
    "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), nullif(?, ''){})"
)
# Binding None is slow in sqlite3, so the columns that are mostly NULL are left out when they are.
_INSERT_PLAIN = _INSERT.format("", "")
_INSERT_FULL = _INSERT.format(
    ", confidence, patches, defeasible, valid_from, valid_until", ", ?" * 5
)
_NO_EXTRAS = (None, None, 0, None, None)
_INSERT_TEXT_RECORD = (
    "INSERT INTO sentexes (handle, sentence, context, added, created_at, predicate, "
    f"stated, belief, negated, arity) VALUES (?, ?, ?, ?, ?, ?, {DEFAULT}, {DEFAULT}, 0, 1)"
)
_INSERT_LINK = (
    "INSERT INTO sentexes (handle, sentence, context, added, created_at, lookup, target, "
    "predicate, stated, belief, negated, arity) "
    f"VALUES (?, ?, ?, ?, ?, ?, ?, '{SUPERSEDES}', {DEFAULT}, {DEFAULT}, 0, 2)"
)
_CLOSE = "UPDATE sentexes SET removed = ?, removed_by = ?, removal = ? WHERE handle "
_CLOSE_ONE, _CLOSE_MANY = _CLOSE + "= ?", _CLOSE + "IN ({})"

_FIND = (
    "SELECT handle FROM sentexes WHERE lookup = ? AND context = ? AND removed IS NULL "
    "AND negated + 0 = ? AND {} UNION ALL "
    "SELECT 0 FROM sentexes WHERE lookup = ? AND belief = 2 AND removed IS NULL "
    "AND negated + 0 <> ?"
)
_FIND_TIMELESS = _FIND.format("valid_from IS NULL AND valid_until IS NULL")
_FIND_IN_PERIOD = _FIND.format(
    f"coalesce(valid_from, {DAWN}) = ? AND coalesce(valid_until, {DOOM}) = ?"
)


def fold_predicate(name: str) -> str:
    return name.casefold().replace("_", "")


def lookup_of(literal: Literal, context: str) -> str | None:
    """None for a layer's `(…Record "text")`, which is read only by its handle.

    Leaving those out of the indexes saves a third of the pages that their commits write.
    """
    if context.startswith(RECORDS_PREFIX) and literal.predicate.endswith("Record"):
        return None
    return literal.key


def index_keys(literal: Literal, context: str) -> tuple[int | None, str | None, set[str]]:
    """A sentence's `target`, its `last_key`, and its keys in `mentions`."""
    items, predicate = literal.positive.items, literal.predicate
    target = None
    mentions = set()
    if handles := literal.positive.handles:
        target = handle_of(items[-1])
        if target is None or len(handles) > 1:
            mentions = {handle_term(handle).text for handle in handles if handle != target}
    if len(items) > 3:
        mentions.update(map(key_of, items[2:-1]))
    if mentions and (predicate in (IMPLIES, EXCEPT_WHEN) or _is_link(literal, context)):
        mentions = set()
    last_key = key_of(items[-1]) if target is None and len(items) > 2 else None
    return target, last_key, mentions


def _is_link(literal: Literal, context: str) -> bool:
    """Nothing follows from one record's naming another, so only patterns need to find it."""
    shape = literal.predicate, len(literal.positive.items), literal.negated
    return shape == (SUPERSEDES, 3, False) and context.startswith(RECORDS_PREFIX)


class SentexTable:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._store = journal.store
        self.changes = 0
        """How many rows it has asserted for someone, revised or closed, rollbacks included."""
        self.latest_said: deque[Sentex] = deque(maxlen=_MOST_KEPT)
        """The last of those that it asserted, as they were then. A rollback empties it."""
        journal.on_rollback(self.latest_said.clear)
        journal.on_rollback(lambda: journal.cache.pop(_KNOWN_PREDICATES, None))

    @property
    def known_predicates(self) -> set[str]:
        """Those that this connection has written, and so knows to be in `predicates`."""
        known: set[str] | None = self._journal.cache.get(_KNOWN_PREDICATES)
        if known is None:
            known = self._journal.cache[_KNOWN_PREDICATES] = set()
        return known

    def find(self, literal: Literal, context: str, period: Spans) -> tuple[int | None, bool]:
        """The live sentex with this identity, and whether its negation is monotonic anywhere.

        Every write needs both, and one statement is cheaper than two.
        """
        key, sign = literal.key, +literal.negated
        if period is ALWAYS:
            found = self._store.rows(_FIND_TIMELESS, (key, context, sign, key, sign))
        else:
            found = self._store.rows(_FIND_IN_PERIOD, (key, context, sign, *period, key, sign))
        return (max(found)[0] or None, (0,) in found) if found else (None, False)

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
        target, last_key, mentions = index_keys(literal, context)
        text = literal.text if literal.negated else positive.text
        commit, now = journal.head + 1, journal.now
        values = (
            handle, text, context, creator, stated, belief, commit, now,
            lookup_of(literal, context), predicate, +literal.negated, len(positive.items) - 1,
            target or 0, last_key or "",
        )  # fmt: skip
        extras = (confidence, patches, defeasible, start, end)
        if extras == _NO_EXTRAS:
            self._store.rows(_INSERT_PLAIN, values)
        else:
            self._store.rows(_INSERT_FULL, values + extras)
        if mentions:
            self._store.run_many(
                "INSERT INTO mentions VALUES (?, ?)", [(key, handle) for key in mentions]
            )
        if predicate not in journal.cache.get(_KNOWN_PREDICATES, ()):
            self._add_predicate(predicate)
        new = to_sentex((
            handle, text, context, creator, confidence, stated, belief, patches, defeasible,
            start, end, commit, now, None, None, None, None,
        ))  # fmt: skip
        if stated and creator is not None:
            self.changes += 1
            self.latest_said.append(new)
        return new

    def insert_text_record(self, predicate: str, sentence: str, context: str) -> int:
        """Store `(…Record "text")`, given in printed form. It needs no term or index entry."""
        if len(sentence) > MAX_TERM_LENGTH:
            raise too_long()
        journal = self._journal
        journal.last_handle = handle = journal.last_handle + 1
        journal.changed = True
        values = handle, sentence, context, journal.head + 1, journal.now, predicate
        self._store.rows(_INSERT_TEXT_RECORD, values)
        if predicate not in journal.cache.get(_KNOWN_PREDICATES, ()):
            self._add_predicate(predicate)
        return handle

    def insert_link(self, new: int, old: int, context: str) -> None:
        """Store that one of a layer's records supersedes another. No rule fires on it."""
        text = f"({SUPERSEDES} (sentexHandle {new}) (sentexHandle {old}))"
        journal = self._journal
        journal.last_handle = handle = journal.last_handle + 1
        journal.changed = True
        values = handle, text, context, journal.head + 1, journal.now, text, old
        self._store.rows(_INSERT_LINK, values)
        if SUPERSEDES not in journal.cache.get(_KNOWN_PREDICATES, ()):
            self._add_predicate(SUPERSEDES)

    def _add_predicate(self, predicate: str) -> None:
        self._store.rows(
            "INSERT INTO predicates VALUES (?, ?) ON CONFLICT DO NOTHING",
            (fold_predicate(predicate), predicate),
        )
        self.known_predicates.add(predicate)

    def revise(self, old: Sentex, new: Sentex, by: str | None = None) -> Sentex:
        """Give a sentex a new state, keeping the one that it had before this commit."""
        commit = self._journal.commit
        self._journal.changed = True
        self.changes += 1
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
        self.changes += len(closed)
        self._journal.changed = True
        self._store.rows_in(_CLOSE_MANY, [sentex.handle for sentex in closed], *ending)
        return closed

    def close_row(self, handle: int, by: str | None, removal: str) -> None:
        """It does not count among the `changes`."""
        journal = self._journal
        journal.changed = True
        self._store.rows(_CLOSE_ONE, (journal.head + 1, by, removal, handle))

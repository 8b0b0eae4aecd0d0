"""Keyword search over moves.

Adding to a full-text index costs more than the rest of a move, so a commit adds the handles of
each block that it fills. A search reads the last, unfinished block itself.
"""

import re
from collections.abc import Collection, Iterable, Iterator

from contexts.errors import KoiniiError
from contexts.journal import BLOCK, Journal
from contexts.leaves import STRING, read_string
from contexts.limits import MAX_SEARCH_WORDS
from contexts.names import RECORDS_PREFIX
from contexts.rows import Rows
from contexts.sentex import Sentex
from contexts.store import Row, Store
from contexts.store.schema import MOVE_WORDS
from contexts.words import fold, query_words, words_of_each

_strings = re.compile(STRING)
# What is searched is what was said: not handles, nor the head of a reply that says nothing more.
_scaffolding = re.compile(r"\((?:sentexHandle \d+\)|(?<=^\()(?:not \()?statement )")
_SEARCHABLE = (
    "SELECT handle, sentence FROM sentexes WHERE (target IS NULL OR arity > 2) "
    "AND (removal IS NULL OR sentence <> '(purged)' OR removal <> 'purged') "
    f"AND context NOT BETWEEN '{RECORDS_PREFIX}' AND '{RECORDS_PREFIX}\U0010ffff' AND "
)
_BATCH = 64


def _said(text: str) -> str:
    if "(s" in text:
        text = _scaffolding.sub("", text)
    return _strings.sub(lambda found: read_string(found[0]), text) if "\\" in text else text


def indexed_through(last_handle: int) -> int:
    return last_handle - last_handle % BLOCK


def word_entries(store: Store, after: int, through: int) -> list[tuple[int, str]]:
    return _entries(store.rows(_SEARCHABLE + "handle > ? AND handle <= ?", (after, through)))


def _entries(moves: list[Row]) -> list[tuple[int, str]]:
    words = words_of_each([_said(text) for _, text in moves])
    return list(zip([handle for handle, _ in moves], words, strict=True))


def index_moves(store: Store, after: int, through: int) -> None:
    for start in range(after, through, 16 * BLOCK):
        entries = word_entries(store, start, min(through, start + 16 * BLOCK))
        store.index_words(MOVE_WORDS, entries)


def index_new_moves(journal: Journal) -> None:
    if journal.last_handle // BLOCK != journal.head_handle // BLOCK:
        done, due = indexed_through(journal.head_handle), indexed_through(journal.last_handle)
        index_moves(journal.store, done, due)


def _unindexed(journal: Journal) -> dict[int, frozenset[str]]:
    """The words of each move in the unfinished block. Those of committed moves are kept."""

    def read(after: int, through: int) -> dict[int, frozenset[str]]:
        entries = word_entries(journal.store, after, through) if after < through else []
        return {handle: frozenset(words.split()) for handle, words in entries}

    start, committed = indexed_through(journal.head_handle), journal.head_handle
    words: dict[int, frozenset[str]]
    through, words = journal.cache.get(_unindexed, (start, {}))
    if through < start or any(handle <= start for handle in words):
        through, words = start, {}
    words = words | read(through, committed)
    journal.cache[_unindexed] = (committed, words)
    return words | read(committed, journal.last_handle)


def search(
    journal: Journal,
    rows: Rows,
    query: str,
    before: int | None,
    contexts: Collection[str] | None = None,
) -> Iterator[list[Sentex]]:
    """The stored moves that have every word of `query`, newest first, a batch at a time.

    Given `contexts`, few moves from elsewhere are among them.
    """
    if not isinstance(query, str):
        raise KoiniiError("bad-input", f"A search is text, not a {type(query).__name__}.")
    words, phrases = query_words(query[: 100 * MAX_SEARCH_WORDS])
    if len(words) > MAX_SEARCH_WORDS or len(query) > 100 * MAX_SEARCH_WORDS:
        raise KoiniiError("too-large", f"A search may have at most {MAX_SEARCH_WORDS} words.")
    if not words:
        return

    def fitting(handles: Iterable[int]) -> list[Sentex]:
        return [
            sentex
            for sentex in sorted(rows.many(handles).values(), reverse=True)
            if sentex.is_move and all(phrase in fold(_said(sentex.text)) for phrase in phrases)
        ]

    below = journal.last_handle + 1 if before is None else min(before, journal.last_handle + 1)
    wanted, unindexed = set(words), _unindexed(journal).items()
    if latest := [handle for handle, have in unindexed if wanted <= have and handle < below]:
        yield fitting(latest)
    below = min(below, indexed_through(journal.head_handle) + 1)
    yield from map(fitting, _hits(rows, words, below, contexts))


def _hits(
    rows: Rows, words: list[str], below: int, contexts: Collection[str] | None
) -> Iterator[list[int]]:
    """The index covers every channel. Once it has given more moves from elsewhere than `contexts`
    hold, their own are read instead."""
    store, size = rows.store, _BATCH
    foreign, patience = 0, 256 + 4 * len(contexts or ())
    while handles := store.find_words(MOVE_WORDS, words, below, size):
        here = handles
        if contexts is not None and len(handles) > 4:
            placed = store.rows_in(
                "SELECT handle, context FROM sentexes WHERE handle IN ({})", handles
            )
            here = sorted((row[0] for row in placed if row[1] in contexts), reverse=True)
        # A page is seldom long, and loading a move costs more than finding it.
        yield from (here[start : start + 24] for start in range(0, len(here), 24))
        if len(handles) < size:
            return
        below, foreign = handles[-1], foreign + len(handles) - len(here)
        size = min(max(size, foreign), 16 * _BATCH)
        if contexts is not None and foreign >= patience:
            if (own := rows.handles_in(contexts, most=foreign)) is not None:
                yield from _hits_among(store, words, [h for h in reversed(own) if h < below])
                return
            patience = 2 * foreign


def _hits_among(store: Store, words: list[str], handles: list[int]) -> Iterator[list[int]]:
    wanted = set(words)
    for start in range(0, len(handles), _BATCH):
        moves = store.rows_in(_SEARCHABLE + "handle IN ({})", handles[start : start + _BATCH])
        yield [handle for handle, have in _entries(moves) if wanted.issubset(have.split())]

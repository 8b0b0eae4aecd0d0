"""The word index: a row for each text that an element has had, and an entry for each label.

An entry's id starts with its rank, so the store lists the best matches first and a search can
stop when its page is full. Adding to a full-text index costs more than the rest of a write, so
rows join it a block at a time, and a search reads the unfinished block itself.
"""

from collections.abc import Iterator
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from contexts.engine import Engine
from contexts.journal import Journal
from contexts.store import Row, Store
from contexts.words import is_plain, query_words, words_of
from kip_bridge.schema import Environment
from kip_bridge.search.texts import Text, text_of
from kip_bridge.store.changes import Change
from kip_bridge.store.elements import Element
from kip_bridge.store.space import Space
from kip_bridge.store.tables import OPEN
from kip_bridge.store.transaction import Transaction

EXTENSION = "kip_search"
VERSIONS = (
    (
        """CREATE TABLE kip_texts (
            number INTEGER PRIMARY KEY,
            element TEXT NOT NULL,
            scope TEXT NOT NULL,      -- the marks of its kind and type
            since BIGINT NOT NULL,
            until BIGINT NOT NULL,
            entries TEXT NOT NULL     -- a line for each: its rank, then its words
        )""",
        "CREATE INDEX kip_texts_by_element ON kip_texts (element)",
        "CREATE TABLE kip_texts_indexed (through BIGINT PRIMARY KEY)",
        "INSERT INTO kip_texts_indexed VALUES (0)",
        """CREATE TABLE kip_vectors (
            number INTEGER PRIMARY KEY,  -- of the text
            model TEXT NOT NULL,
            vector BLOB NOT NULL         -- little-endian half floats
        )""",
    ),
)
WORDS = "kip_words"
_BLOCK = 64
_LONG_TEXT = 2_000
"""A row of more characters is indexed at once, since every search would read it."""
_SLOT_BITS, _NUMBER_BITS, _SIZE_BITS = 6, 42, 12
_LABEL = 1 << _SIZE_BITS
_RANK_SHIFT = _SLOT_BITS + _NUMBER_BITS
_NUMBER_MASK = (1 << _NUMBER_BITS) - 1
_ABOVE_ALL = 2 * _LABEL << _RANK_SHIFT
_INSERT = "INSERT INTO kip_texts VALUES (?, ?, ?, ?, ?, ?)"
_UNINDEXED = (
    "SELECT number, entries FROM kip_texts WHERE number > (SELECT through FROM kip_texts_indexed)"
)
_HOLDING = "SELECT number, element, scope FROM kip_texts WHERE since <= ? AND until > ? AND "


class Match(NamedTuple):
    element: str
    is_label: bool
    size: int
    """The characters in the distinct words of the text that matched."""


@lru_cache(maxsize=1024)
def mark(kind_or_lineage: str) -> str:
    """A word that no text has, by which the index narrows a search to a kind or a type."""
    return "§" + blake2b(kind_or_lineage.encode(), digest_size=6).hexdigest()


def size_of(text: str) -> int:
    return sum(map(len, query_words(text)[0]))


def keep_current(tx: Transaction, changes: list[Change]) -> None:
    """The Space's observer."""
    for change in changes:
        element = change.after.element
        if element["kind"] == "assertion":
            continue
        text = text_of(element)
        earlier = change.before and text_of(change.before.element)
        if text == earlier and not change.erased:
            continue
        store = tx.space.store
        if not tx.space.engine.extend(EXTENSION, VERSIONS):
            store.create_word_index(WORDS)
        if earlier:
            sql = "UPDATE kip_texts SET until = ? WHERE element = ? AND until = ?"
            store.rows(sql, (tx.seq, element["id"], OPEN))
        if change.erased:
            _erase(tx, change)
        if text:
            _add(tx.space.journal, tx.schema, element, text, tx.seq, OPEN)


def _scope_and_entries(schema: Environment, element: Element, text: Text) -> tuple[str, str]:
    scope = mark(element["kind"])
    if element["kind"] == "concept":
        scope += " " + mark(schema.lineage(element["schema_ref"]))
    labels = text.labels[: (1 << _SLOT_BITS) - 1]
    lines = [_line(_LABEL, label, scope) for label in labels]
    if text.details or len(text.labels) > 1:
        lines.append(_line(0, str(text), scope))
    return scope, "\n".join(lines)


def _add(
    journal: Journal, schema: Environment, element: Element, text: Text, since: int, until: int
) -> None:
    scope, entries = _scope_and_entries(schema, element, text)
    store, number = journal.store, journal.take_numbers("kip_texts", "number")
    store.rows(_INSERT, (number, element["id"], scope, since, until, entries))
    if number % _BLOCK == 0 or len(entries) > _LONG_TEXT:
        _index_the_rest(store)


def _line(weight: int, text: str, scope: str) -> str:
    words = dict.fromkeys(words_of(text))
    size = sum(map(len, words)) if is_plain(text) else size_of(text)
    return f"{weight + max(0, _LABEL - 1 - size)} {' '.join(words)} {scope} "


def _entries(rows: list[Row]) -> list[tuple[int, str]]:
    """In order of id, in which a full-text index takes them fastest."""
    entries = []
    for number, lines in rows:
        for slot, line in enumerate(lines.splitlines()):
            rank, _, words = line.partition(" ")
            entries.append((int(rank) << _RANK_SHIFT | number << _SLOT_BITS | slot, words))
    return sorted(entries)


def _index_the_rest(store: Store) -> None:
    rows = store.rows(_UNINDEXED)
    store.index_words(WORDS, _entries(rows))
    store.rows("UPDATE kip_texts_indexed SET through = ?", (max(rows)[0],))


def rebuild(engine: Engine) -> None:
    """Make the full-text index, in a store to which only the tables were copied."""
    engine.store.create_word_index(WORDS)
    for entries in word_entries(engine.store):
        engine.store.index_words(WORDS, entries)


def word_entries(store: Store) -> Iterator[list[tuple[int, str]]]:
    """All that the full-text index should hold, in batches."""
    after = 0
    sql = "SELECT number, entries FROM kip_texts WHERE number > ? "
    sql += "AND number <= (SELECT through FROM kip_texts_indexed) ORDER BY number LIMIT 4096"
    while rows := store.rows(sql, (after,)):
        yield _entries(rows)
        after = rows[-1][0]


def has_text_of(store: Store, schema: Environment, element: Element) -> bool:
    """Whether the current row of an element is what its current version gives."""
    text = text_of(element)
    sql = "SELECT scope, entries FROM kip_texts WHERE element = ? AND until = ?"
    wanted = [_scope_and_entries(schema, element, text)] if text else []
    return store.rows(sql, (element["id"], OPEN)) == wanted


def renew_text(journal: Journal, schema: Environment, element: Element, seq: int) -> None:
    since = min(seq, element["_system"]["space_seq"])
    sql = "UPDATE kip_texts SET until = ? WHERE element = ? AND until = ?"
    journal.store.rows(sql, (since, element["id"], OPEN))
    if text := text_of(element):
        _add(journal, schema, element, text, since, OPEN)


def _erase(tx: Transaction, change: Change) -> None:
    """The rows stay, empty and holding at no sequence, so that no number is used twice."""
    store, element = tx.space.store, change.after.element
    sql = "SELECT number, entries, since, until FROM kip_texts WHERE element = ? AND entries <> ''"
    rows = store.rows(sql, (element["id"],))
    through = store.rows("SELECT through FROM kip_texts_indexed")[0][0]
    if indexed := _entries([row[:2] for row in rows if row[0] <= through]):
        store.forget_words(WORDS, indexed)
    store.run_many("DELETE FROM kip_vectors WHERE number = ?", [row[:1] for row in rows])
    sql = "UPDATE kip_texts SET entries = '', until = since WHERE element = ?"
    store.rows(sql, (element["id"],))
    if change.op == "payload_purge":
        # The past still shows the Evidence, without its payload.
        remains = Text([element["evidence_class"]], [])
        for _, _, since, until in rows:
            _add(tx.space.journal, tx.schema, element, remains, since, until)


def matches(space: Space, seq: int, words: list[str], scope: str) -> Iterator[Match]:
    """The texts at `seq` that have every word and the mark: labels first, then the shortest."""
    store = space.store
    for ids in _entry_ids(space, words, scope):
        numbers = [entry >> _SLOT_BITS & _NUMBER_MASK for entry in ids]
        rows = store.rows_in(_HOLDING + "number IN ({})", numbers, seq, seq)
        elements = {number: element for number, element, marks in rows if scope in marks}
        for entry, number in zip(ids, numbers, strict=True):
            if number in elements:
                yield _match(elements[number], entry)


def matches_among(space: Space, seq: int, word: str, ids: set[str]) -> dict[str, Match]:
    """The best text with the word that each of these elements has at `seq`."""
    sql = (
        "SELECT element, entries FROM kip_texts WHERE since <= ? AND until > ? AND element IN ({})"
    )
    found = {}
    for element, lines in space.store.rows_in(sql, ids, seq, seq):
        if f" {word} " in lines:
            best = max(entry for entry, have in _entries([(0, lines)]) if word in have.split())
            found[element] = _match(element, best)
    return found


def _match(element: str, entry: int) -> Match:
    rank = entry >> _RANK_SHIFT
    return Match(element, rank >= _LABEL, _LABEL - 1 - rank % _LABEL)


def _entry_ids(space: Space, words: list[str], scope: str) -> Iterator[list[int]]:
    """Batches of ids, highest first."""
    waiting = _unindexed_ids(space, words)
    # Most words are rare, and the mark, which is common, would only slow their lookup.
    asked, before, batch = words, _ABOVE_ALL, 16
    while True:
        ids = space.store.find_words(WORDS, asked, before, batch)
        before = ids[-1] if len(ids) == batch else 0
        if waiting:
            ids = sorted(ids + [entry for entry in waiting if entry >= before], reverse=True)
            waiting = [entry for entry in waiting if entry < before]
        yield ids
        if not before:
            return
        asked, batch = [*words, scope], min(4 * batch, 1024)


def _unindexed_ids(space: Space, words: list[str]) -> list[int]:
    journal = space.journal
    head, rows, everything = journal.cache.get(WORDS, (None, [], ""))
    if head != journal.head or journal.depth:
        rows = space.store.rows(_UNINDEXED)
        everything = "".join(row[1] for row in rows)
        if not journal.depth:
            journal.cache[WORDS] = journal.head, rows, everything
    first = f" {words[0]} "
    if first not in everything:
        return []
    entries = _entries([row for row in rows if first in row[1]])
    return [entry for entry, have in entries if set(words).issubset(have.split())]


def texts_at(space: Space, seq: int) -> list[Row]:
    """The number, element and scope of every text that holds at `seq`, newest first."""
    return space.store.rows(_HOLDING + "entries <> '' ORDER BY number DESC", (seq, seq))

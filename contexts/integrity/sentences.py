"""Each sentence is in its printed form, and everything that indexes it agrees with it."""

from collections.abc import Iterator
from functools import partial

from contexts.engine import Engine
from contexts.errors import KoiniiError, excerpt
from contexts.integrity.findings import Finding, derived_table, offenders, word_index
from contexts.names import RECORDS_PREFIX, is_context_name
from contexts.purge import STUB, is_stub
from contexts.reindexing import INDEX_COLUMNS, StoredSentences, index_entries, move_words
from contexts.sentences import Literal
from contexts.sentex import Sentex
from contexts.spans import DAWN, DOOM
from contexts.store import Row
from contexts.store.base import Checksum
from contexts.store.schema import MOVE_WORDS
from contexts.table import COLUMNS, fold_predicate, to_sentex

_WIDTH = len(Sentex._fields)
_REINDEX = f"UPDATE sentexes SET ({INDEX_COLUMNS}) = (?, ?, ?, ?, ?, ?) WHERE handle = ?"


def _read(engine: Engine) -> Iterator[tuple[Sentex, Literal | str, Row]]:
    """Each sentex with its literal, or else why it has none, and its index columns as stored."""
    stored = StoredSentences(engine.store, engine.rows.ever, "not-well-formed")
    sql = f"SELECT {COLUMNS}, {INDEX_COLUMNS} FROM sentexes ORDER BY handle"
    for row in engine.store.stream(sql):
        sentex = to_sentex(row[:_WIDTH])
        literal: Literal | str
        try:
            literal = stored.literal(sentex)
        except KoiniiError as error:
            literal = error.message
        yield sentex, literal, row[_WIDTH:]


def sentences(engine: Engine) -> Iterator[Finding]:
    store = engine.store
    mentioned, predicates = Checksum(), set[str]()
    for sentex, literal, columns in _read(engine):
        handle, context = sentex.handle, sentex.context
        if type(context) is not str or not is_context_name(context):
            yield Finding("sentence", f"Handle {handle} is in {excerpt(context)!r}, no context.")
        elif isinstance(literal, str):
            yield Finding("sentence", f"Handle {handle} holds {excerpt(sentex.text)}: {literal}")
        else:
            wanted, mentions = index_entries(literal, context)
            if wanted != columns and not _lost_its_rule(engine, literal, wanted, columns):
                message = f"The index columns of handle {handle} differ from its sentence."
                yield Finding("index", message, partial(store.rows, _REINDEX, (*wanted, handle)))
            for key in mentions:
                mentioned.add((key, handle))
            if not is_stub(sentex):
                predicates.add(literal.predicate)
    mentions_ = partial(_mentions, engine)
    yield from derived_table(store, "mentions", "the sentences", mentions_, mentioned)
    folded = [(fold_predicate(name), name) for name in predicates]
    yield from derived_table(store, "predicates", "the sentences", lambda: folded)


def _lost_its_rule(engine: Engine, literal: Literal, wanted: Row, columns: Row) -> bool:
    """An exception's key is spelled in its rule's variables, which a purge may have erased."""
    if literal.predicate != "exceptWhen" or wanted[1:] != columns[1:]:
        return False
    rule = engine.rows.ever(wanted[4])
    return rule is None or is_stub(rule)


def _mentions(engine: Engine) -> Iterator[Row]:
    for sentex, literal, _ in _read(engine):
        if isinstance(literal, Literal):
            yield from ((key, sentex.handle) for key in index_entries(literal, sentex.context)[1])


def duplicates(engine: Engine) -> Iterator[Finding]:
    rule = (
        "SELECT min(handle), max(handle) FROM sentexes WHERE lookup IS NOT NULL "
        f"AND removed IS NULL AND lookup <> '{STUB}' "
        f"AND substr(context, 1, {len(RECORDS_PREFIX)}) <> '{RECORDS_PREFIX}' AND {_REPEATED} "
        f"GROUP BY lookup, context, negated, coalesce(valid_from, {DAWN}), "
        f"coalesce(valid_until, {DOOM}) HAVING count(*) > 1"
    )
    return offenders(engine.store, "duplicate", {"Handles {} and {} are one sentex.": rule})


# The index gives these in order, which leaves few rows to be sorted.
_REPEATED = (
    "(lookup, context) IN (SELECT lookup, context FROM sentexes WHERE lookup IS NOT NULL "
    "AND removed IS NULL GROUP BY lookup, context HAVING count(*) > 1)"
)


def words(engine: Engine) -> Iterator[Finding]:
    wanted = partial(move_words, engine.store, engine.journal.head_handle)
    return word_index(engine.store, MOVE_WORDS, wanted)

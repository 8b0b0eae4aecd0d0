"""Erasing sentexes for good: the one thing that changes the past."""

from collections.abc import Iterable

from contexts.engine import Engine
from contexts.search import indexed_through, word_entries
from contexts.sentences import Literal
from contexts.sentex import Sentex
from contexts.store.schema import MOVE_WORDS
from contexts.table import fold_predicate, index_keys, lookup_of

STUB = "(purged)"


def is_stub(sentex: Sentex) -> bool:
    return sentex.removal == "purged" and sentex.text == STUB


def purge(engine: Engine, handles: Iterable[int], by: str | None = None) -> list[Sentex]:
    """Replace each sentence, live or long gone, with a stub. Returns what this removed.

    What only quotes or follows from them is removed, not erased: name it too to erase it.
    The file is rebuilt once the transaction commits.
    """
    store, journal = engine.store, engine.journal
    sentexes = engine.rows.many(handles, removed=True)
    erased = [sentex for sentex in sentexes.values() if not is_stub(sentex)]
    indexed = [s.handle for s in erased if s.handle <= indexed_through(journal.head_handle)]
    entries = [entry for handle in indexed for entry in word_entries(store, handle - 1, handle)]
    removed = engine.remove(sentexes, by, "purged")
    if entries:
        store.forget_words(MOVE_WORDS, entries)
    mentions = [
        (key, sentex.handle)
        for sentex in erased
        for key in index_keys(Literal(sentex.sentence), sentex.context)[2]
    ]
    store.run_many("DELETE FROM mentions WHERE key = ? AND handle = ?", mentions)
    store.run_many(
        "UPDATE sentexes SET sentence = ?, lookup = ?, predicate = 'purged', negated = 0, "
        "arity = 0, target = NULL, last_key = NULL, removal = 'purged' WHERE handle = ?",
        [(STUB, STUB, sentex.handle) for sentex in erased],
    )
    # Other uses of a record's predicate cannot be looked up, and it is not a user's word.
    for predicate in {s.predicate for s in erased if lookup_of(Literal(s.sentence), s.context)}:
        if not engine.rows.ever_used(predicate):
            store.rows(
                "DELETE FROM predicates WHERE folded = ? AND name = ?",
                (fold_predicate(predicate), predicate),
            )
    journal.cache.clear()
    journal.cache_changed()
    journal.scrub_after_commit = True
    return removed

"""What follows from a stored sentence, worked out afresh: for a restore, a check or a repair."""

from collections.abc import Callable, Iterator
from typing import Any

from contexts import names, search
from contexts.checks import check_form
from contexts.edges import ends_of
from contexts.errors import KoiniiError
from contexts.reader import read
from contexts.rows import Rows
from contexts.rules import conjuncts, exemption_for, rule_key
from contexts.sentences import Literal
from contexts.sentex import Sentex
from contexts.store import Store
from contexts.table import index_keys, lookup_of
from contexts.terms import handle_of
from contexts.theory import Theory
from contexts.view import View

INDEX_COLUMNS = "lookup, predicate, negated, arity, target, last_key"
_HANDLES_AT_ONCE = 2000
_GAPS = "scope = 'excerpt' AND key = ''"


class StoredSentences:
    """Reads sentences as the engine would have stored them. `code` is that of a refusal."""

    def __init__(self, store: Store, rule_of: Callable[[int], Sentex | None], code: str) -> None:
        # Declarations may have come after the facts that they would refuse, so none is applied.
        nothing = Rows(store, 0)
        self._bare = View(nothing, Theory(nothing))
        self._rule_of = rule_of
        self._code = code

    def _expect(self, condition: object, fault: str) -> None:
        if not condition:
            raise KoiniiError(self._code, fault)

    def literal(self, sentex: Sentex) -> Literal:
        literal = Literal(read(sentex.text))
        self._expect(literal.text == sentex.text, "The sentence is not in its printed form.")
        predicate, items = literal.predicate, literal.positive.items
        if predicate == names.IMPLIES:
            literal.key = rule_key(literal.positive)
        elif predicate == names.EXCEPT_WHEN:
            target = handle_of(items[-1])
            shaped = len(items) == 3 and target and not literal.negated
            self._expect(shaped, "It is not an exception.")
            for condition in conjuncts(items[1]):
                Literal(condition)
            rule = self._rule_of(target or 0)
            if rule and rule.predicate == names.IMPLIES:
                literal.key = exemption_for(items[1], rule.sentence, rule).key
        else:
            connective = predicate in (names.AND, names.NOT, names.DEFAULT_RULE)
            self._expect(not connective, f"({predicate} …) cannot be stored.")
            if predicate in names.THEORY_PREDICATES or not literal.positive.ground:
                check_form(self._bare, literal)
            if predicate == names.GENL_CX and not literal.negated:
                for context in ends_of(sentex):
                    names.context_name(context)
        return literal


def index_entries(literal: Literal, context: str) -> tuple[tuple[Any, ...], set[str]]:
    """The values of INDEX_COLUMNS, and the keys in `mentions`."""
    positive, predicate = literal.positive, literal.predicate
    target, last_key, mentions = index_keys(literal, context)
    lookup = lookup_of(literal, context)
    columns = (lookup, predicate, +literal.negated, len(positive.items) - 1, target, last_key)
    return columns, mentions


def move_words(store: Store, last_handle: int) -> Iterator[list[tuple[int, str]]]:
    """The word index's entries, in batches over the handles that are there: an excerpt has gaps."""
    through, after = search.indexed_through(last_handle), 0
    sql = "SELECT min(handle) FROM sentexes WHERE handle > ?"
    while (first := store.rows(sql, (after,))[0][0]) and first <= through:
        after = min(through, first + _HANDLES_AT_ONCE)
        yield search.word_entries(store, first - 1, after)


def note_gaps(store: Store, last_handle: int) -> None:
    """After a restore: an excerpt lacks some handles, which a check must not take for a loss."""
    if store.rows("SELECT count(*) FROM sentexes")[0][0] < last_handle > handles_left_out(store):
        store.rows(f"DELETE FROM retry_keys WHERE {_GAPS}")
        store.rows("INSERT INTO retry_keys VALUES ('excerpt', '', '', ?, 1)", (str(last_handle),))


def handles_left_out(store: Store) -> int:
    """The handle up to which some are missing on purpose."""
    found = store.rows(f"SELECT result FROM retry_keys WHERE {_GAPS}")
    return int(found[0][0]) if found else 0

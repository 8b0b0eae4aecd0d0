"""Ranking by words. A score depends on the query and the element's text, and on nothing else."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, takewhile
from typing import Any

from contexts.words import words_of
from kip_bridge.schema import Environment, local_name
from kip_bridge.search.index import Match, mark, matches, size_of
from kip_bridge.search.query import Query, Ranking, best_first
from kip_bridge.store.elements import id_order

_PARTIAL = 0.5
"""A text that has every word scores at least this, and one that lacks some scores less."""
_PARTS_OF_A_TUPLE = 3
_PROPOSITIONS = (
    "SELECT number, {column} FROM kip_propositions "
    "WHERE since <= ? AND until > ? AND state = 'active' AND "
)


def _score(is_label: bool, filled: float, covered: float = 1.0) -> float:
    """`filled` is the share of the text that matched, and `covered` that of the query."""
    filled = min(1.0, filled)
    whole = 0.7 + 0.3 * filled if is_label else _PARTIAL + 0.2 * filled
    return whole if covered == 1 else _PARTIAL * covered * whole


def rank(query: Query, kind: str) -> Ranking:
    if not query.words:
        return iter(())
    return _rank_tuples(query) if kind == "proposition" else _rank_texts(query, kind)


def _rank_texts(query: Query, kind: str) -> Ranking:
    asked, scope = sum(map(len, query.words)), query.scope(kind)
    seen = set()
    for element_id, is_label, size in matches(query.space, query.snapshot.seq, query.words, scope):
        if element_id not in seen:
            seen.add(element_id)
            yield _score(is_label, asked / size), element_id
    if len(query.words) == 1 or query.threshold >= _PARTIAL:
        return
    found: defaultdict[str, dict[str, Match]] = defaultdict(dict)
    for word in query.words:
        for match in _best_matches(query, word, scope):
            if match.element not in seen:
                found[match.element][word] = match
    yield from best_first({each: _joint_score(query, found[each]) for each in _newest_first(found)})


def _best_matches(query: Query, word: str, scope: str) -> Iterable[Match]:
    """One for each element."""
    best: dict[str, Match] = {}
    for match in islice(matches(query.space, query.snapshot.seq, [word], scope), query.candidates):
        best.setdefault(match.element, match)
    return best.values()


def _joint_score(query: Query, found: dict[str, Match], parts: int = 1) -> float:
    """For words that matched separately, in an element that has `parts` texts."""
    texts = set(found.values())
    matched = sum(map(len, found))
    filled = min(1.0, matched / sum(text.size for text in texts)) * min(1.0, len(texts) / parts)
    covered = matched / sum(map(len, query.words))
    return _score(all(text.is_label for text in texts), filled, covered)


def _newest_first(ids: Iterable[str]) -> list[str]:
    return sorted(ids, key=id_order, reverse=True)


def _rank_tuples(query: Query) -> Ranking:
    """A Proposition has the words of its Literal and predicate, and the names at its ends.

    They are joined here and not in the index, so a name that is changed, hidden or purged
    leaves no trace in the Propositions that refer to it.
    """
    found: defaultdict[str, dict[str, Match]] = defaultdict(dict)
    for word in query.words:
        for number, match in _tuples_with(query, word):
            known = found[f"P-{number}"].setdefault(word, match)
            if (match.is_label, -match.size) > (known.is_label, -known.size):
                found[f"P-{number}"][word] = match
    return best_first(
        {each: _joint_score(query, found[each], _PARTS_OF_A_TUPLE) for each in _newest_first(found)}
    )


def _tuples_with(query: Query, word: str) -> Iterator[tuple[int, Match]]:
    literals = _best_matches(query, word, mark("proposition"))
    yield from _tuples_by(query, "number", {int(match.element[2:]): match for match in literals})
    names = takewhile(lambda match: match.is_label, _best_matches(query, word, mark("concept")))
    ends = {
        end: match
        for match in names
        if query.can_see(match.element)
        for end in query.snapshot.merged_with(match.element)
    }
    yield from _tuples_by(query, "subject", ends)
    yield from _tuples_by(query, "object", ends)
    for match in _predicate_words(query.snapshot.schema).get(word, ()):
        if query.predicate in (None, match.element):
            yield from _tuples_by(query, "predicate", {match.element: match})


def _tuples_by(query: Query, column: str, wanted: dict[Any, Match]) -> Iterator[tuple[int, Match]]:
    """The newest active Propositions whose column has one of the wanted values."""
    sql, seq = _PROPOSITIONS.format(column=column), query.snapshot.seq
    values: list[Any] = [seq, seq]
    if query.predicate:
        # `|| ''` keeps the planner off the broad index of predicates.
        sql, values = sql + "predicate || '' = ? AND ", [*values, query.predicate]
    sql += f"{column} IN ({{}}) ORDER BY number DESC"
    if query.candidates:
        sql += f" LIMIT {query.candidates}"
    for number, value in query.space.store.rows_in(sql, wanted, *values):
        yield number, wanted[value]


def predicate_texts(schema: Environment) -> dict[str, tuple[str, str]]:
    """The name and description of each predicate, by lineage."""
    return {
        symbol.lineage: (local_name(symbol.ref), str(symbol.definition.get("description", "")))
        for symbol in schema.symbols("predicates")
    }


@lru_cache(maxsize=4)
def _predicate_words(schema: Environment) -> dict[str, list[Match]]:
    by_word = defaultdict(list)
    for lineage, (name, description) in predicate_texts(schema).items():
        for is_label, text in ((True, name), (False, description)):
            match = Match(lineage, is_label, size_of(text))
            for word in set(words_of(text)):
                by_word[word].append(match)
    return by_word

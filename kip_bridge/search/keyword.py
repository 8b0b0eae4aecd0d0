"""Ranking by words. A score depends on the query and the element's text, and on nothing else."""

from collections import defaultdict
from functools import lru_cache
from itertools import islice
from typing import Any

from contexts.store import Row
from contexts.words import words_of
from kip_bridge.schema import Environment
from kip_bridge.search.index import Match, mark, matches_among, size_of
from kip_bridge.search.query import Query, Ranking, best_first
from kip_bridge.store.elements import id_order

_PARTIAL = 0.5
"""A text that has every word scores at least this, and one that lacks some scores less."""
_PARTS_OF_A_TUPLE = 3
_PROPOSITIONS = (
    "SELECT number, subject, predicate, object FROM kip_propositions "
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
    for element_id, is_label, size in query.matches(query.words, scope):
        if element_id not in seen:
            seen.add(element_id)
            yield _score(is_label, asked / size), element_id
    if len(query.words) == 1 or query.threshold >= _PARTIAL:
        return
    lookups = [_Lookup(query, word, scope) for word in query.words]
    ids = {each for lookup in lookups for each in lookup.found} - seen
    for lookup in lookups:
        lookup.complete(ids)
    scores = {}
    for each in sorted(ids, key=id_order, reverse=True):
        found = {lookup.word: lookup.found[each] for lookup in lookups if each in lookup.found}
        scores[each] = _joint_score(query, found)
    yield from best_first(scores)


class _Lookup:
    """The best texts that have one word, by element. A common word has more than are read."""

    def __init__(self, query: Query, word: str, scope: str) -> None:
        self._query, self.word = query, word
        best = list(islice(query.matches([word], scope), query.candidates))
        self.found = {match.element: match for match in reversed(best)}
        self._cut_short = len(best) == query.candidates

    def complete(self, ids: set[str]) -> None:
        """Look in these too, so that no score depends on how common the word is."""
        if self._cut_short:
            space, seq = self._query.space, self._query.snapshot.seq
            self.found |= matches_among(space, seq, self.word, ids - self.found.keys())


def _joint_score(query: Query, found: dict[str, Match], parts: int = 1) -> float:
    """For words that matched separately, in an element that has `parts` texts."""
    texts = set(found.values())
    matched = sum(map(len, found))
    filled = min(1.0, matched / sum(text.size for text in texts)) * min(1.0, len(texts) / parts)
    covered = matched / sum(map(len, query.words))
    return _score(all(text.is_label for text in texts), filled, covered)


def _rank_tuples(query: Query) -> Ranking:
    """A Proposition has the words of its Literal and predicate, and the names at its ends.

    They are joined here and not in the index, so a name that is changed, hidden or purged
    leaves no trace in the Propositions that refer to it.
    """
    literals = [_Lookup(query, word, mark("proposition")) for word in query.words]
    names = [_Lookup(query, word, mark("concept")) for word in query.words]
    predicates = [_predicate_words(query.space.schema()[0]).get(word, {}) for word in query.words]
    tuples: dict[int, Row] = {}
    for literal, name, predicate in zip(literals, names, predicates, strict=True):
        ends = [end for each in _labels(name) for end in query.snapshot.merged_with(each)]
        tuples |= _tuples_by(query, "number", [int(each[2:]) for each in literal.found])
        tuples |= _tuples_by(query, "subject", ends) | _tuples_by(query, "object", ends)
        for lineage in predicate:
            if query.predicate in (None, lineage):
                tuples |= _tuples_by(query, "predicate", [lineage])
    canonical = query.snapshot.canonical
    parts = {
        f"P-{number}": (f"P-{number}", canonical(subject), predicate, canonical(object_))
        for number, subject, predicate, object_ in sorted(tuples.values(), reverse=True)
    }
    concepts = {part for each in parts.values() for part in each if part[0] == "C"}
    by_word = {}
    for word, literal, name, predicate in zip(
        query.words, literals, names, predicates, strict=True
    ):
        literal.complete(set(parts))
        name.complete(concepts)
        by_word[word] = literal.found | _labels(name) | predicate
    scores = {}
    for each, own in parts.items():
        found = {}
        for word, known in by_word.items():
            if having := [known[part] for part in own if part in known]:
                found[word] = min(having, key=lambda match: (not match.is_label, match.size))
        scores[each] = _joint_score(query, found, _PARTS_OF_A_TUPLE)
    return best_first(scores)


def _labels(names: _Lookup) -> dict[str, Match]:
    return {each: match for each, match in names.found.items() if match.is_label}


def _tuples_by(query: Query, column: str, wanted: list[Any]) -> dict[int, Row]:
    """The newest active Propositions whose column has one of the wanted values."""
    sql, seq = _PROPOSITIONS, query.snapshot.seq
    values: list[Any] = [seq, seq]
    if query.predicate:
        # `|| ''` keeps the planner off the broad index of predicates.
        sql, values = sql + "predicate || '' = ? AND ", [*values, query.predicate]
    sql += f"{column} IN ({{}}) ORDER BY number DESC"
    if query.candidates:
        sql += f" LIMIT {query.candidates}"
    rows = query.space.store.rows_in(sql, wanted, *values)
    return {row[0]: row for row in sorted(rows, reverse=True)[: query.candidates]}


@lru_cache(maxsize=4)
def _predicate_words(schema: Environment) -> dict[str, dict[str, Match]]:
    """For each word, the lineages whose name or description has it."""
    by_word: defaultdict[str, dict[str, Match]] = defaultdict(dict)
    for symbol in schema.symbols("predicates"):
        description = str(symbol.definition.get("description", ""))
        for is_label, text in ((False, description), (True, symbol.name)):
            match = Match(symbol.lineage, is_label, size_of(text))
            for word in words_of(text):
                by_word[word][symbol.lineage] = match
    return by_word

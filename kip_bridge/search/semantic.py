"""Ranking by meaning, alone or together with words."""

from functools import cache, lru_cache
from itertools import islice

import numpy as np

from contexts.words import words_of
from kip_bridge.call import Call
from kip_bridge.schema import local_name
from kip_bridge.search import keyword
from kip_bridge.search.index import mark
from kip_bridge.search.model import Matrix, Model, chosen_model, unit
from kip_bridge.search.query import Query, Ranking
from kip_bridge.search.vectors import corpus_at

_TUPLES_AT_ONCE = 512


def rank(call: Call, query: Query, kind: str, *, hybrid: bool) -> Ranking:
    model = chosen_model()
    asked = _vector_of(model, query.text)
    if kind == "proposition":
        ids, cosines = _tuples(call, query, model, asked)
    else:
        corpus = corpus_at(call, query.snapshot.seq, query.scope(kind), model)
        ids, cosines = corpus.ids, _cosines(corpus.matrix, asked) if corpus.ids else asked[:0]
    scores = cosines.astype(np.float64).clip(0, 1).round(4)
    if hybrid:
        by_words = islice(keyword.rank(query._replace(threshold=0), kind), query.candidates)
        lexical = {each: score for score, each in by_words}
        scores = 1 - (1 - scores) * (1 - np.array([lexical.get(each, 0.0) for each in ids]))
    for place in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]:
        yield float(scores[place]), ids[place]


def _cosines(vectors: Matrix, asked: Matrix) -> Matrix:
    # Not `@`, whose threads spin, and whose last bits vary with the number of vectors.
    cosines: Matrix = np.einsum("ij,j->i", vectors, asked)
    return cosines


def _vector_of(model: Model, text: str) -> Matrix:
    vector: Matrix = model.embed([text])[0]
    return vector


@lru_cache(maxsize=4096)
def _predicate_vector(model: Model, lineage: str) -> Matrix:
    name = local_name(lineage).rpartition("/")[2]
    return _vector_of(model, " ".join(w for w in words_of(name) if w != name.lower()) or name)


def _tuples(call: Call, query: Query, model: Model, asked: Matrix) -> tuple[list[str], Matrix]:
    """A Proposition's vector is the sum of those of its predicate and of the ends that are seen.

    So none is stored, and none outlasts a name that is changed or purged.
    """
    snapshot = query.snapshot
    sql = "SELECT number, subject, predicate, object FROM kip_propositions "
    sql += "WHERE since <= ? AND until > ? AND state = 'active' ORDER BY number DESC"
    rows = snapshot.store.rows(sql, (snapshot.seq, snapshot.seq))
    rows = [row for row in rows if query.predicate in (None, row[2])]
    if not rows:
        return [], asked[:0]
    concepts = corpus_at(call, snapshot.seq, mark("concept"), model)
    literals = corpus_at(call, snapshot.seq, mark("proposition"), model)
    predicates = list({row[2] for row in rows})
    parts = np.vstack(
        [
            np.zeros_like(asked),
            *(corpus.matrix for corpus in (concepts, literals) if corpus.ids),
            *(_predicate_vector(model, lineage) for lineage in predicates),
        ]
    )
    places = {key: n for n, key in enumerate([*concepts.ids, *literals.ids, *predicates], 1)}

    @cache
    def place_of(end: str) -> int:
        end = snapshot.canonical(end)
        return places[end] if end[0] == "C" and end in places and query.can_see(end) else 0

    ids = [f"P-{row[0]}" for row in rows]
    chosen = np.array(
        [
            (place_of(subject), places[predicate], places.get(each) or place_of(object_))
            for each, (_, subject, predicate, object_) in zip(ids, rows, strict=True)
        ]
    )
    batches = np.split(chosen, range(_TUPLES_AT_ONCE, len(chosen), _TUPLES_AT_ONCE))
    sums = (parts[batch[:, 0]] + parts[batch[:, 1]] + parts[batch[:, 2]] for batch in batches)
    return ids, np.concatenate([_cosines(unit(vectors), asked) for vectors in sums])

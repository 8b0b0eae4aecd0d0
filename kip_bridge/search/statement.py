"""The SEARCH statement."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from heapq import merge
from importlib.util import find_spec
from itertools import islice, tee
from typing import TypeAlias

from contexts.limits import MAX_SEARCH_WORDS
from contexts.words import query_words
from kip_bridge import limits
from kip_bridge.call import Answer, Call
from kip_bridge.cursors import Page
from kip_bridge.errors import KipError
from kip_bridge.language import ast
from kip_bridge.operands import need_fraction, need_one_of, need_text
from kip_bridge.schema.values import Json, violation
from kip_bridge.search import keyword
from kip_bridge.search.index import EXTENSION
from kip_bridge.search.query import Query, Ranking
from kip_bridge.search.texts import hit_for
from kip_bridge.store.elements import Element, status_of
from kip_bridge.store.snapshot import Snapshot

Operand: TypeAlias = ast.Value | None
Found: TypeAlias = Iterator[tuple[float, Element]]

SCORE_SEMANTICS = {
    "keyword": "word_coverage",
    "semantic": "cosine_similarity",
    "hybrid": "noisy_or_of_word_coverage_and_cosine_similarity",
}
MODES = tuple(SCORE_SEMANTICS)
DEFAULT_MODE = "keyword"
_EXTRA = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")


@cache
def has_semantic_extra() -> bool:
    return all(map(find_spec, _EXTRA))


def search(
    call: Call,
    kind_node: Operand,
    term: Operand,
    type_node: Operand,
    predicate_node: Operand,
    mode_node: Operand,
    threshold: Operand,
    as_of: Operand,
    *paging: Operand,
) -> Answer:
    kind, schema = call.value(kind_node), call.snapshot.schema
    _check_filters(kind, type_node is not None, predicate_node is not None)
    mode = need_one_of(call.value(mode_node), MODES, "MODE") if mode_node else DEFAULT_MODE
    page = Page(call, "search", call.count(as_of, "AS OF SEQ"))
    text = need_text(call.value(term), "The text of a SEARCH")
    query = Query(
        call.space,
        page.snapshot,
        text,
        _words(text, mode),
        schema.concept_type(call.value(type_node)).lineage if type_node else None,
        schema.predicate(call.value(predicate_node)).lineage if predicate_node else None,
        need_fraction(call.value(threshold), "THRESHOLD") if threshold else 0,
    )
    start = page.start.offset
    end = start + (limits.SEARCH_HITS_BY_DEFAULT if page.limit is None else page.limit)
    found = list(islice(_find(query, kind, _ranker(call, query, mode)), start, end + 1))
    hits = [
        hit_for(page.snapshot, element, query.words) | {"retrieval": {"score": score, "mode": mode}}
        for score, element in found[: end - start]
    ]
    cursor = page.cursor(end) if len(found) > len(hits) else None
    return Answer(hits, cursor, partial(_context, call, page.snapshot, mode), page.snapshot)


def _context(call: Call, snapshot: Snapshot, mode: str) -> Json:
    freshness = {"index_seq": snapshot.seq, "current_space_seq": call.snapshot.seq}
    ranking = {"mode": mode, "score_semantics": SCORE_SEMANTICS[mode]}
    return {"search": {**freshness, "consistency": "snapshot", **ranking}}


def _check_filters(kind: str, by_type: bool, by_predicate: bool) -> None:
    if by_type and (by_predicate or kind not in ("concept", "cognition")):
        raise violation(
            "WITH TYPE selects Concepts, and WITH PREDICATE Propositions and Assertions; "
            "use only the one that fits the kind."
        )
    if by_predicate and kind not in ("proposition", "assertion", "cognition"):
        raise violation("WITH PREDICATE selects only Propositions and Assertions; leave it out.")


def _words(text: str, mode: str) -> list[str]:
    if len(text) > limits.SEARCH_CHARACTERS:
        message = f"The text of a SEARCH has at most {limits.SEARCH_CHARACTERS:,} characters."
        raise KipError("ResourceExhausted", message)
    words = query_words(text)[0]
    if len(words) > MAX_SEARCH_WORDS and mode == "keyword":
        message = f"A keyword SEARCH has at most {MAX_SEARCH_WORDS} different words."
        raise KipError("ResourceExhausted", message)
    return words[:MAX_SEARCH_WORDS]


def _ranker(call: Call, query: Query, mode: str) -> Callable[[str], Ranking]:
    if mode == "keyword":
        return partial(keyword.rank, query)
    if not has_semantic_extra():
        message = f'MODE "{mode}" needs the extra "semantic": pip install ".[semantic]".'
        raise KipError("SearchModeUnsupported", message)
    from kip_bridge.search import semantic

    rank = partial(semantic.rank, call, query, hybrid=mode == "hybrid")
    return lambda kind: (hit for hit in rank(kind) if kind != "concept" or query.can_see(hit[1]))


def _find(query: Query, kind: str, rank: Callable[[str], Ranking]) -> Found:
    if not query.space.engine.extension_version(EXTENSION):
        return iter(())
    if query.type:
        return _admitted(query, rank("concept"))
    if kind == "assertion":
        return _assertions(query.snapshot, _admitted(query, rank("proposition")))
    if kind != "cognition":
        return _admitted(query, rank(kind))
    propositions, asserted = tee(_admitted(query, rank("proposition")))
    streams = [propositions, _assertions(query.snapshot, asserted)]
    if not query.predicate:
        streams[:0] = [_admitted(query, rank(each)) for each in ("concept", "evidence", "activity")]
    return merge(*streams, key=lambda found: -found[0])


def _admitted(query: Query, ranking: Ranking) -> Found:
    for exact, element_id in ranking:
        score = round(exact, 4)
        if score < query.threshold:
            return
        if element := query.snapshot.get(element_id):
            yield score, element


def _assertions(snapshot: Snapshot, propositions: Found) -> Found:
    """An Assertion scores as its Proposition does. Those that still stand come first."""
    for score, proposition in propositions:
        about = snapshot.select("assertion", {"proposition": proposition["id"], "state": "active"})
        about.sort(key=lambda each: status_of(each) == "active")
        for assertion in reversed(about):
            yield score, assertion

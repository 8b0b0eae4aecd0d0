"""SPARQL over a copy of the knowledge base. No query can write, or reach the network."""

import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, TypeVar

from contexts.commits import AsOf
from contexts.errors import KoiniiError, excerpt
from contexts.terms import Symbol, normal_text
from koinii.formats.rdf.copies import copy_of
from koinii.formats.rdf.names import PREFIXES
from koinii.formats.rdf.results import SparqlResult, to_value
from koinii.formats.selection import Selection

if TYPE_CHECKING:
    from pyoxigraph import Store

    from koinii.knowledge_base import KnowledgeBase

MAX_QUERY_LENGTH = 50_000
# pyoxigraph recurses on a query's structure, and the process dies if its stack runs out.
_STACK_BYTES = 512 * 2**20
_stack_setting = threading.Lock()

_service = re.compile(r"(?P<first>s)(?P<rest>ervice(\s*silent)?)", re.IGNORECASE)
_escaped_letter = re.compile(r"\\(?:u[0+]0|U[0+]00000)((?i:[46][1-9a-f]|[57][0-9a]))")
_update = re.compile(
    r"(?:\s|#.*|PREFIX\s+\S*\s*<[^>]*>|BASE\s*<[^>]*>)*+"
    r"(INSERT|DELETE|LOAD|CLEAR|DROP|CREATE|ADD|MOVE|COPY|WITH)\b",
    re.IGNORECASE,
)
_place = re.compile(r"error at (\d+):(\d+): (.*)", re.DOTALL)
_Result = TypeVar("_Result")


def sparql(
    kb: "KnowledgeBase",
    query: str,
    *,
    context: str | Symbol | None = None,
    as_of: AsOf | None = None,
) -> SparqlResult:
    """Run a SELECT, ASK, CONSTRUCT or DESCRIBE query, with `PREFIXES` declared.

    It runs on a copy in memory of what `context` sees, which serves again until the next commit.
    """
    from pyoxigraph import Store

    if not isinstance(query, str):
        raise KoiniiError("bad-input", f"A query is text, not a {type(query).__name__}.")
    if len(query) > MAX_QUERY_LENGTH:
        raise KoiniiError(
            "too-large", f"A query may have at most {MAX_QUERY_LENGTH:,} characters; split it."
        )
    query = normal_text(query.removeprefix("\ufeff"))
    if update := _update.match(query):
        raise KoiniiError(
            "read-only",
            f"{update[1].upper()} would change the data, and SPARQL here only reads; make a move.",
        )
    on_a_deep_stack(lambda: _check(Store(), query))
    store = copy_of(Selection(kb.engine, context, as_of))
    return on_a_deep_stack(lambda: _run(store, query))


def _check(empty: "Store", query: str) -> None:
    """Refuse bad syntax, and SERVICE, which pyoxigraph would send over HTTP.

    The word may also stand in a name or a string. Only the parser can tell those from the
    keyword, so it is given the query with each one misspelled, which only a keyword minds.
    """
    plain = _escaped_letter.sub(lambda found: chr(int(found[1], 16)), query)
    if not _service.search(plain):
        plain = query

    def fault(respelled: str) -> SyntaxError | None:
        try:
            empty.query(_service.sub(respelled, plain), prefixes=PREFIXES)
        except SyntaxError as error:
            return error
        return None

    # The filler is new each time, so that no misspelled name can equal another in the query.
    error = fault(rf"\g<first>x{os.urandom(8).hex()}\g<rest>")
    if error is None:
        return
    if fault("GRAPH") is None:
        raise KoiniiError(
            "no-network", "SERVICE would reach the network; export, and query both elsewhere."
        )
    # A misspelling of the same length gives the true column.
    raise _syntax_error(fault(r"Z\g<rest>") or error)


def _run(store: "Store", query: str) -> SparqlResult:
    from pyoxigraph import QueryBoolean, QuerySolutions

    found = store.query(query, prefixes=PREFIXES)
    if isinstance(found, QueryBoolean):
        return SparqlResult("ask", answer=bool(found))
    if isinstance(found, QuerySolutions):
        variables = [variable.value for variable in found.variables]
        return SparqlResult("select", variables, [tuple(map(to_value, row)) for row in found])
    triples = [tuple(map(to_value, triple)) for triple in dict.fromkeys(found)]
    return SparqlResult("graph", ["subject", "predicate", "object"], triples)


def _syntax_error(error: SyntaxError) -> KoiniiError:
    found = _place.match(error.msg)
    where = f" at line {found[1]}, column {found[2]}" if found else ""
    cause = " ".join((found[3] if found else error.msg).split())
    if "Prefix not found" in cause:
        cause = f"a prefix is not declared; add PREFIX, or use {', '.join(PREFIXES)}"
    return KoiniiError("syntax", f"The query is not SPARQL{where}: {excerpt(cause, 200)}.")


def on_a_deep_stack(work: Callable[[], _Result]) -> _Result:
    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except KoiniiError as error:
            outcome.set_exception(KoiniiError(error.code, error.message))
        except BaseException as error:
            # A new error, since pyoxigraph's objects in the traceback must stay on this thread.
            outcome.set_exception(KoiniiError("bad-query", f"The query failed: {error}."))

    with _stack_setting:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            threading.Thread(target=run, daemon=True).start()
        finally:
            threading.stack_size(usual)
    return outcome.result()

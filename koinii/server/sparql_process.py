"""Answers one query. In: a line of JSON, then N-Quads. Out: a line of media type, then a body."""

import faulthandler
import json
import sys
from typing import Any

import pyoxigraph

import koinii
from contexts.errors import KoiniiError
from contexts.terms import normal_text
from koinii.formats.rdf.names import PREFIXES
from koinii.formats.rdf.queries import on_a_deep_stack, sparql

_MOST_MEMORY = 4 * 2**30
_RESULTS = b"application/sparql-results+json\n"


def _answer(query: str, triples: bool) -> bytes:
    store = pyoxigraph.Store()
    store.load(sys.stdin.buffer, pyoxigraph.RdfFormat.N_QUADS, lenient=True)
    found = store.query(query, prefixes=PREFIXES)
    if not isinstance(found, pyoxigraph.QueryTriples):
        return _RESULTS + (found.serialize(format=pyoxigraph.QueryResultsFormat.JSON) or b"")
    if triples:
        return b"application/n-triples\n" + (
            found.serialize(format=pyoxigraph.RdfFormat.N_TRIPLES) or b""
        )
    graph = pyoxigraph.Store()
    graph.extend(pyoxigraph.Quad(*triple) for triple in found)
    rows: Any = graph.query("SELECT ?subject ?predicate ?object { ?subject ?predicate ?object }")
    return _RESULTS + bytes(rows.serialize(format=pyoxigraph.QueryResultsFormat.JSON))


def main() -> None:
    wish = json.loads(sys.stdin.buffer.readline())
    # The server stops it sooner. This is for when the server has itself been killed.
    faulthandler.dump_traceback_later(wish["seconds"] + 5, exit=True)
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_DATA)[1] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, _MOST_MEMORY))
    try:
        # Asked of an empty knowledge base first, which refuses SERVICE, updates and bad syntax.
        sparql(koinii.open(), wish["query"], as_of=0)
        query = normal_text(wish["query"].removeprefix("\ufeff"))
        output = on_a_deep_stack(lambda: _answer(query, wish["triples"]))
    except KoiniiError as error:
        output = b"error\n" + json.dumps([error.code, error.message]).encode()
    sys.stdout.buffer.write(output)


if __name__ == "__main__":
    main()

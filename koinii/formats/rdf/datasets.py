"""The knowledge base as an rdflib Dataset."""

from functools import cache
from typing import TYPE_CHECKING, Any

from contexts.commits import AsOf
from contexts.terms import Symbol
from koinii.formats.rdf.mapping import Quads
from koinii.formats.rdf.names import PREFIXES
from koinii.formats.rdf.syntaxes import parsed
from koinii.formats.selection import Selection

if TYPE_CHECKING:
    from rdflib import Dataset

    from koinii.knowledge_base import KnowledgeBase

_STRING = PREFIXES["xsd"] + "string"


def to_rdflib(
    kb: "KnowledgeBase", *, context: str | Symbol | None = None, as_of: AsOf | None = None
) -> "Dataset":
    """A copy of what the RDF exports hold, with our prefixes bound."""
    import pyoxigraph
    from rdflib import Dataset, Literal, URIRef
    from rdflib.graph import DATASET_DEFAULT_GRAPH_ID

    dataset = Dataset()
    for prefix, namespace in PREFIXES.items():
        dataset.bind(prefix, namespace)

    @cache
    def node(term: Any) -> URIRef | Literal:
        if type(term) is pyoxigraph.NamedNode:
            return URIRef(term.value)
        datatype = term.datatype.value
        return Literal(term.value, datatype=None if datatype == _STRING else datatype)

    @cache
    def graph(name: Any) -> Any:
        named = type(name) is pyoxigraph.NamedNode
        return dataset.graph(URIRef(name.value) if named else DATASET_DEFAULT_GRAPH_ID)

    add = dataset.store.add
    for quad in parsed(Quads(Selection(kb.engine, context, as_of))):
        add((node(quad.subject), node(quad.predicate), node(quad.object)), graph(quad.graph_name))
    return dataset

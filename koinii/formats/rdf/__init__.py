"""The knowledge base as RDF 1.1. docs/rdf.md describes the vocabulary."""

from koinii.formats.rdf.datasets import to_rdflib
from koinii.formats.rdf.names import PREFIXES
from koinii.formats.rdf.queries import sparql
from koinii.formats.rdf.results import Iri, SparqlResult

__all__ = ["PREFIXES", "Iri", "SparqlResult", "sparql", "to_rdflib"]

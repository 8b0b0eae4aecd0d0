"""Writing the quads in each RDF syntax."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, BinaryIO

from koinii.formats.rdf.mapping import Quads
from koinii.formats.rdf.names import PREFIXES
from koinii.formats.selection import Selection

if TYPE_CHECKING:
    from pyoxigraph import Quad


def parsed(quads: Quads) -> Iterator["Quad"]:
    from pyoxigraph import RdfFormat, parse

    # Lenient, because checking each IRI that `names` made would take most of the time.
    return chain.from_iterable(parse(page, RdfFormat.N_QUADS, lenient=True) for page in quads)


def write_rdf(selection: Selection, output: BinaryIO, syntax: str) -> int:
    # Turtle has no graphs. The descriptions say all that the graphs do, so those are left out.
    quads = Quads(selection, named_graphs=syntax != "turtle")
    if syntax == "nquads":
        for page in quads:
            output.write(page)
        return quads.count

    from pyoxigraph import RdfFormat, serialize

    if syntax == "jsonld":
        serialize(parsed(quads), output, RdfFormat.JSON_LD)
        output.write(b"\n")
    else:
        serialize(parsed(quads), output, RdfFormat.TRIG, prefixes=PREFIXES)
    return quads.count

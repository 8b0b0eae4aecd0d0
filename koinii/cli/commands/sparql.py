"""`koinii sparql`."""

import math
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from contexts.instants import to_iso
from koinii.cli.options import AsOfOption, ContextOption, JsonOption, KbOption
from koinii.cli.output import print_json, print_table, say
from koinii.cli.storage import open_existing
from koinii.operations.fields import commit_or_time

if TYPE_CHECKING:
    from koinii.formats.rdf.results import Value


def command(
    query: Annotated[
        str,
        typer.Argument(
            metavar="QUERY", help="The query, a .rq or .sparql file, or - for standard input."
        ),
    ],
    context: ContextOption = None,
    as_of: AsOfOption = None,
    kb: KbOption = None,
    as_json: JsonOption = False,
) -> None:
    """Query the knowledge base as RDF."""
    from koinii.formats.rdf import Iri, sparql

    with open_existing(kb) as source:
        result = sparql(source, _text_of(query), context=context, as_of=commit_or_time(as_of))
    if result.kind == "ask":
        if as_json:
            print_json({"answer": result.answer})
        else:
            say("yes" if result.answer else "no")
    elif as_json:
        rows = [{name: _plain(value) for name, value in row.items()} for row in result]
        print_json({"variables": result.variables, "items": rows})
    else:
        print_table(
            result.variables,
            ([v.short if isinstance(v, Iri) else _plain(v) for v in row] for row in result.rows),
        )


def _text_of(query: str) -> str:
    from koinii.formats.transcripts import open_text

    if query != "-" and not query.lower().endswith((".rq", ".sparql")):
        return query
    with open_text(sys.stdin.fileno() if query == "-" else Path(query)) as file:
        return file.read()


def _plain(value: "Value") -> object:
    """What JSON can hold."""
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return to_iso(value) if isinstance(value, datetime) else value

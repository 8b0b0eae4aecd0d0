"""The answer to a SPARQL query, in Python's own values."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeAlias

from koinii.formats.rdf.names import PREFIXES


class Iri(str):
    """An IRI, or a blank node written `_:name`, as against text."""

    __slots__ = ()

    @property
    def short(self) -> str:
        """As a query would name it: `sentex:7`, or else `<…>`."""
        for prefix, namespace in PREFIXES.items():
            if self.startswith(namespace):
                return f"{prefix}:{self.removeprefix(namespace)}"
        return str(self) if self.startswith("_:") else f"<{self}>"


Value: TypeAlias = Iri | str | int | float | bool | datetime | None
"""None stands for an unbound variable."""


@dataclass(frozen=True)
class SparqlResult:
    """Iterating gives each row as a dict. It is true if it has rows, or if ASK said yes."""

    kind: Literal["select", "ask", "graph"]
    """CONSTRUCT and DESCRIBE give a graph, whose variables are subject, predicate and object."""
    variables: list[str] = field(default_factory=list)
    rows: list[tuple[Value, ...]] = field(default_factory=list)
    answer: bool | None = None
    """For ASK."""

    def __iter__(self) -> Iterator[dict[str, Value]]:
        return (dict(zip(self.variables, row, strict=True)) for row in self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __bool__(self) -> bool:
        return bool(self.answer or self.rows)


_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_READERS: dict[str, Callable[[str], Value]] = {
    PREFIXES["xsd"] + "integer": int,
    PREFIXES["xsd"] + "decimal": float,
    PREFIXES["xsd"] + "double": float,
    PREFIXES["xsd"] + "float": float,
    PREFIXES["xsd"] + "boolean": _BOOLEANS.__getitem__,
    PREFIXES["xsd"] + "dateTime": datetime.fromisoformat,
}


def to_value(term: Any) -> Value:
    """A term of pyoxigraph's. A literal of any other datatype is given as its text."""
    match type(term).__name__:
        case "NamedNode":
            return Iri(term.value)
        case "BlankNode":
            return Iri(f"_:{term.value}")
        case "Literal":
            with suppress(KeyError, ValueError):
                return _READERS.get(term.datatype.value, str)(term.value)
            return str(term.value)
    return None if term is None else str(term)

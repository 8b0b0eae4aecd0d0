"""Namespaces, and names and values written as N-Quads terms."""

import re
from functools import lru_cache
from json.encoder import encode_basestring

from contexts.instants import to_datetime, to_iso

PREFIXES = {
    "koinii": "urn:koinii:vocabulary:",
    "sentex": "urn:koinii:sentex:",
    "context": "urn:koinii:context:",
    "agent": "urn:koinii:agent:",
    "symbol": "urn:koinii:symbol:",
    "keyword": "urn:koinii:keyword:",
    "variable": "urn:koinii:variable:",
    "term": "urn:koinii:term:",
    "prov": "http://www.w3.org/ns/prov#",
    "cito": "http://purl.org/spar/cito/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}

# Letters of every script stay readable, so that a query can say symbol:数据库.
_unsafe = re.compile(r"[^\w-]")

text = encode_basestring
"""A string literal. JSON's escapes are a subset of those of N-Quads."""


def _percent_encoded(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in found[0].encode())


@lru_cache(maxsize=8192)
def iri(prefix: str, name: str) -> str:
    return f"<{PREFIXES[prefix]}{_unsafe.sub(_percent_encoded, name)}>"


def sentex_iri(handle: int) -> str:
    return f"<{PREFIXES['sentex']}{handle}>"


_INTEGER, _DOUBLE, _BOOLEAN, _TIME = (
    iri("xsd", name) for name in ("integer", "double", "boolean", "dateTime")
)


def integer(value: int) -> str:
    return f'"{value}"^^{_INTEGER}'


def double(value: float) -> str:
    return f'"{value!r}"^^{_DOUBLE}'


def boolean(value: bool) -> str:
    return f'"{"true" if value else "false"}"^^{_BOOLEAN}'


def time(instant: int) -> str:
    return f'"{to_iso(to_datetime(instant))}"^^{_TIME}'

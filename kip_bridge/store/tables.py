"""The side tables that index record sentexes, and what an element puts in them.

Each version of an element has a row, which holds from `since` up to but not including `until`.
Both are values of `space_seq`.
"""

from typing import Any

from kip_bridge.digests import canonical_json, digest_bytes
from kip_bridge.schema import Environment
from kip_bridge.store.elements import Element, status_of

OPEN = 2**53
"""The `until` of a current version."""
_LONGEST_KEY = 200

TABLES = {
    "concept": "kip_concepts",
    "proposition": "kip_propositions",
    "assertion": "kip_assertions",
    "evidence": "kip_evidence",
    "activity": "kip_activities",
}
COLUMNS = {
    "concept": ("type", "key", "name", "canonical_id", "merged_into", "client_key"),
    "proposition": ("subject", "predicate", "object"),
    "assertion": (
        "proposition", "asserted_by", "stance", "mode", "status", "confidence", "client_key",
    ),
    "evidence": ("evidence_class", "status", "client_key"),
    "activity": ("activity_class", "status", "client_key"),
}  # fmt: skip
BROAD_COLUMNS = ("type", "predicate", "evidence_class", "activity_class")
"""Indexed, but shared by so many rows that any other index is the better way in."""

_INDEXES = {
    "concept": ("type", "key", "name", "canonical_id", "merged_into", "client_key"),
    "proposition": ("subject, predicate, object", "object, predicate", "predicate"),
    "assertion": ("proposition", "asserted_by", "client_key"),
    "evidence": ("evidence_class", "client_key"),
    "activity": ("activity_class", "client_key"),
}


def _element_table(kind: str) -> list[str]:
    table = TABLES[kind]
    own = "".join(
        f"    {name} {'DOUBLE PRECISION' if name == 'confidence' else 'TEXT'},\n"
        for name in COLUMNS[kind]
    )
    statements = [
        f"CREATE TABLE {table} (\n"
        "    number BIGINT NOT NULL,  -- the 7 of C-7\n"
        "    record BIGINT NOT NULL,  -- the handle of this version's sentex\n"
        "    since BIGINT NOT NULL,\n"
        "    until BIGINT NOT NULL,\n"
        "    state TEXT,\n"
        f"{own}    PRIMARY KEY (number, record)\n) WITHOUT ROWID"
    ]
    for columns in _INDEXES[kind]:
        first = columns.partition(",")[0]
        statements.append(
            f"CREATE INDEX {table}_by_{first} ON {table} ({columns}) WHERE {first} IS NOT NULL"
        )
    return statements


VERSION_1 = (
    *(statement for kind in TABLES for statement in _element_table(kind)),
    """CREATE TABLE kip_links (      -- structural references that any version has had
        target TEXT NOT NULL,
        field TEXT NOT NULL,          -- a Core field's name, or a lineage
        source TEXT NOT NULL,
        PRIMARY KEY (target, field, source)
    ) WITHOUT ROWID""",
    "CREATE INDEX kip_links_by_field ON kip_links (field)",
    """CREATE TABLE kip_unique (     -- Facet members that no two elements may share
        field TEXT NOT NULL,
        value TEXT NOT NULL,
        element TEXT NOT NULL,
        PRIMARY KEY (field, value)
    ) WITHOUT ROWID""",
    """CREATE TABLE kip_transactions (
        seq INTEGER PRIMARY KEY,
        commit_number BIGINT NOT NULL,
        committed_at TEXT NOT NULL,
        schema_version BIGINT NOT NULL,
        merges BIGINT NOT NULL,       -- how many of each there have been so far
        concepts BIGINT NOT NULL,
        propositions BIGINT NOT NULL,
        assertions BIGINT NOT NULL,
        evidence BIGINT NOT NULL,
        activities BIGINT NOT NULL,
        principal TEXT NOT NULL,
        request_digest TEXT,
        changes TEXT NOT NULL         -- JSON: the entries of its Change Envelope
    )""",
    """CREATE TABLE kip_schema (
        position INTEGER PRIMARY KEY,
        after_seq BIGINT NOT NULL,
        package TEXT,                 -- JSON; if NULL, the row extends the generic package
        predicate TEXT
    )""",
    """CREATE TABLE kip_outcomes (   -- what a request with an idempotency key answered
        principal TEXT NOT NULL,
        key TEXT NOT NULL,
        position INTEGER NOT NULL,    -- of the operation, where each commits by itself
        request_digest TEXT NOT NULL,
        outcome TEXT NOT NULL,
        reads TEXT,                   -- the results of an atomic batch's reads, until a purge
        PRIMARY KEY (principal, key, position)
    )""",
    "CREATE INDEX kip_outcomes_with_reads ON kip_outcomes (principal) WHERE reads IS NOT NULL",
)


def text_key(text: str | None) -> str | None:
    """A user's text as an index holds it: as a digest if it is long or has control characters."""
    if text is None or (len(text) <= _LONGEST_KEY and text.isprintable()):
        return text
    return "\x01" + digest_bytes(text.encode())


def endpoint_key(endpoint: Any) -> str | None:
    """An element's id, or the JSON of a Literal or of a reference by canonical id."""
    if type(endpoint) is dict and "id" in endpoint:
        return str(endpoint["id"])
    return text_key(canonical_json(endpoint).decode())


def column_values(element: Element, schema: Environment) -> tuple[Any, ...]:
    """In the order of COLUMNS."""
    kind, get = element["kind"], element.get
    if element["_system"]["state"] == "purged":
        lineage = schema.lineage(element["schema_ref"]) if kind == "concept" else None
        kept = {"type": lineage, f"{kind}_class": text_key(get(f"{kind}_class"))}
        return tuple(map(kept.get, COLUMNS[kind]))
    if kind == "proposition":
        predicate = schema.lineage(element["predicate_ref"])
        return element["subject"]["id"], predicate, endpoint_key(element["object"])
    client_key = text_key(element["client_key"]) if "client_key" in element else None
    if kind == "assertion":
        return (
            element["proposition"]["id"], element["asserted_by"]["id"], element["stance"],
            element["mode"], element["lifecycle"]["status"], get("confidence"), client_key,
        )  # fmt: skip
    if kind == "concept":
        names = text_key(get("key")), text_key(get("name")), text_key(get("canonical_id"))
        merged_into = get("merged_into", {}).get("id")
        return schema.lineage(element["schema_ref"]), *names, merged_into, client_key
    return text_key(element[f"{kind}_class"]), status_of(element), client_key

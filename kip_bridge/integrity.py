"""Checking the side tables of KIP, the bridge and search against the records that they index."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter

import orjson

from contexts.engine import Engine
from contexts.errors import KoiniiError
from contexts.integrity.findings import Finding, Layer, derived_table, offenders, word_index
from contexts.integrity.history import HEAD
from contexts.integrity.structure import made_by
from contexts.table import COLUMNS as SENTEX_COLUMNS
from contexts.table import to_sentex
from kip_bridge.bridge import tables as bridge_tables
from kip_bridge.bridge.mirrors import is_mirrored
from kip_bridge.capsules import ledger
from kip_bridge.opening import space_of
from kip_bridge.schema import unique_keys
from kip_bridge.search import index
from kip_bridge.store import tables
from kip_bridge.store.elements import Element, state_of
from kip_bridge.store.records import CONTEXT, read_record
from kip_bridge.store.rows import link_rows
from kip_bridge.store.tables import COLUMNS, OPEN, TABLES, column_values, text_key

_LETTERS = dict(zip(TABLES, "CPAEX", strict=True))
_CLAIM_KEY = (
    "INSERT INTO kip_unique VALUES (?, ?, ?) "
    "ON CONFLICT (field, value) DO UPDATE SET element = excluded.element"
)


def _versions(engine: Engine, kind: str) -> Iterator[tuple[str, int, Element | None, list[object]]]:
    """The id and record of each unpurged version; its element, if that is readable and its own;
    and the row's `until`, `state` and columns."""
    sql = (
        f"SELECT number, record, sentence, until, state, {', '.join(COLUMNS[kind])} "
        f"FROM {TABLES[kind]} LEFT JOIN (SELECT handle, sentence FROM sentexes) s "
        "ON handle = record WHERE state IS NOT NULL OR until <> since ORDER BY number, record"
    )
    for number, record, sentence, *row in engine.store.stream(sql):
        element_id = f"{_LETTERS[kind]}-{number}"
        try:
            element = read_record(sentence)
            is_own = element["id"] == element_id and state_of(element)
        except (KoiniiError, TypeError, KeyError):
            is_own = False
        yield element_id, record, element if is_own else None, row


def kip_elements(engine: Engine) -> Iterator[Finding]:
    store, schema = engine.store, space_of(engine).schema()[0]
    for kind, table in TABLES.items():
        names = ("state", *COLUMNS[kind])
        update = f"UPDATE {table} SET {', '.join(f'{name} = ?' for name in names)} "
        update += "WHERE number = ? AND record = ?"
        for element_id, record, element, (until, *columns) in _versions(engine, kind):
            if element is None:
                yield Finding("kip", f"Handle {record} is not a readable record of {element_id}.")
                continue
            wanted = [state_of(element), *column_values(element, schema)]
            if wanted != columns:
                cure = partial(store.rows, update, (*wanted, int(element_id[2:]), record))
                yield Finding("index", f"A row of {element_id} differs from its record.", cure)
            if until == OPEN and "facets" in element:
                yield from _unique_keys(engine, element)


def _unique_keys(engine: Engine, element: Element) -> Iterator[Finding]:
    sql = "SELECT element FROM kip_unique WHERE field = ? AND value = ?"
    for field, value in unique_keys(element):
        key = field, text_key(value)
        if engine.store.rows(sql, key) != [(element["id"],)]:
            cure = partial(engine.store.rows, _CLAIM_KEY, (*key, element["id"]))
            yield Finding("index", f"kip_unique lacks the {field} of {element['id']}.", cure)


def kip_versions(engine: Engine) -> Iterator[Finding]:
    """Each element has one current row, whose record is live, and no live record lacks a row."""
    store, current = engine.store, 0
    head = space_of(engine).head()
    for (kind, table), count in zip(TABLES.items(), head[-len(TABLES) :], strict=True):
        letter = _LETTERS[kind]
        rules = {
            f"{letter}-{{}} has {{}} current versions.": (
                f"SELECT number, count(*) FILTER (WHERE until = {OPEN}) FROM {table} "
                f"GROUP BY number HAVING count(*) FILTER (WHERE until = {OPEN}) <> 1"
            ),
            f"The row of {letter}-{{}} does not hold when its record, handle {{}}, does.": (
                f"SELECT number, record FROM {table} JOIN sentexes ON handle = record "
                f"WHERE (until = {OPEN}) <> (removed IS NULL) OR since > until "
                f"OR since > {head.seq}"
            ),
        }
        yield from offenders(store, "kip", rules)
        ((found,),) = store.rows(f"SELECT count(*) FROM {table} WHERE until = {OPEN}")
        current += found
        if found != count:
            yield Finding("kip", f"{table} has {found:,} elements, but {count:,} were made.")
    ((records,),) = store.rows(
        "SELECT count(*) FROM sentexes WHERE lookup IS NULL AND removed IS NULL AND context = ?",
        (CONTEXT,),
    )
    if records != current:
        yield Finding("kip", f"There are {records:,} live records for {current:,} elements.")


def kip_links(engine: Engine) -> Iterator[Finding]:
    schema = space_of(engine).schema()[0]

    def wanted() -> Iterator[tuple[str, str, str]]:
        for kind in TABLES:
            for _, versions in groupby(_versions(engine, kind), itemgetter(0)):
                elements = filter(None, map(itemgetter(2), versions))
                yield from {row for element in elements for row in link_rows(schema, element)}

    return derived_table(engine.store, "kip_links", "the records", wanted)


def kip_transactions(engine: Engine) -> Iterator[Finding]:
    rule = (
        "SELECT t.seq FROM kip_transactions t LEFT JOIN kip_transactions b ON b.seq = t.seq - 1 "
        "WHERE (t.seq <> 1 AND b.seq IS NULL) OR t.commit_number < b.commit_number "
        f"OR t.commit_number > {HEAD}"
    )
    yield from offenders(engine.store, "kip", {"KIP transaction {} is out of turn.": rule})
    texts = {
        "KIP transaction": "SELECT seq, changes FROM kip_transactions",
        "The kept outcome of the key": "SELECT key, outcome FROM kip_outcomes",
    }
    for what, sql in texts.items():
        for which, text in engine.store.stream(sql):
            try:
                orjson.loads(text)
            except ValueError:
                yield Finding("kip", f"{what} {which} cannot be read.")


def the_bridge(engine: Engine) -> Iterator[Finding]:
    def no_concept(number: str) -> str:
        return f"NOT EXISTS (SELECT 1 FROM kip_concepts c WHERE c.number = {number})"

    assertion = f"kip_assertions a ON a.number = p.assertion AND a.until = {OPEN}"
    rules = {
        "A-{} and handle {} are paired, but one is missing or of another Proposition.": (
            f"SELECT assertion, sentex FROM kip_pairs p LEFT JOIN {assertion} "
            "LEFT JOIN sentexes ON handle = sentex WHERE handle IS NULL OR a.number IS NULL "
            "OR a.proposition <> 'P-' || p.proposition"
        ),
        "A-{} is active, but its sentex, handle {}, is gone.": (
            f"SELECT assertion, sentex FROM kip_pairs p JOIN {assertion} "
            "JOIN sentexes ON handle = sentex WHERE removed + 0 > 0 AND a.state = 'active' "
            "AND a.status = 'active'"
        ),
        "The record {} supports handle {}, which is not paired with any Assertion.": (
            "SELECT record, conclusion FROM direct_supports WHERE removed = 0 "
            "AND NOT EXISTS (SELECT 1 FROM kip_pairs WHERE sentex = conclusion)"
        ),
        "The symbol {} is of C-{}, which is missing.": (
            f"SELECT symbol, concept FROM kip_symbols WHERE {no_concept('concept')}"
        ),
        "The agent {} speaks for {}, which is missing.": (
            "SELECT name, concept FROM kip_actors a "
            f"WHERE {no_concept('CAST(substr(a.concept, 3) AS BIGINT)')}"
        ),
    }
    yield from offenders(engine.store, "bridge", rules)
    unpaired = (
        f"SELECT {SENTEX_COLUMNS} FROM sentexes WHERE creator IS NOT NULL AND removed IS NULL "
        "AND NOT EXISTS (SELECT 1 FROM kip_pairs WHERE sentex = handle)"
    )
    for move in filter(is_mirrored, map(to_sentex, engine.store.stream(unpaired))):
        yield Finding("bridge", f"The move with handle {move.handle} has no Assertion.")


def kip_search(engine: Engine) -> Iterator[Finding]:
    store, space = engine.store, space_of(engine)
    schema, seq = space.schema()[0], space.head().seq
    if len(store.rows("SELECT 1 FROM kip_texts_indexed")) != 1:
        yield Finding("kip", "kip_texts_indexed must have one row.")
    for kind in [kind for kind in TABLES if kind != "assertion"]:
        for element_id, _, element, (until, *_) in _versions(engine, kind):
            if element and until == OPEN and not index.has_text_of(store, schema, element):
                cure = partial(index.renew_text, engine.journal, schema, element, seq)
                yield Finding("index", f"The searched text of {element_id} is out of date.", cure)
    rule = "SELECT number FROM kip_vectors v WHERE NOT EXISTS (SELECT 1 FROM kip_texts t "
    for (number,) in store.stream(rule + "WHERE t.number = v.number AND entries <> '')"):
        delete = partial(store.rows, "DELETE FROM kip_vectors WHERE number = ?", (number,))
        yield Finding("index", f"Vector {number} is of no text.", delete)
    yield from word_index(store, index.WORDS, partial(index.word_entries, store))


_LAYERS = {
    "kip": Layer(
        tables.VERSION_1, (kip_elements, kip_versions, kip_links, kip_transactions), ["kip_links"]
    ),
    bridge_tables.EXTENSION: Layer(bridge_tables.VERSION_1, (the_bridge,)),
    index.EXTENSION: Layer(index.VERSIONS[0], (kip_search,), ["kip_vectors"], [index.WORDS]),
    ledger.EXTENSION: Layer([statement for version in ledger.VERSIONS for statement in version]),
}


def layers_in(engine: Engine) -> list[Layer]:
    there = engine.store.names()
    listed = {name for (name,) in engine.store.rows("SELECT name FROM extensions")}
    used = {name for name, layer in _LAYERS.items() if there.intersection(made_by([layer]))}
    if unlisted := sorted(used - listed):
        # Reading the Space would make its tables again.
        found = [Finding("missing", f"extensions has no row for {name}.") for name in unlisted]
        return [Layer((), [lambda _: found])]
    return [layer for name, layer in _LAYERS.items() if name in listed]

"""Each of Koinii's own readers as a function of bytes, with sound inputs to start from.

A reader may refuse with a KoiniiError. Any other exception is a fault, and so is accepting input
that leaves a knowledge base which fails its check.
"""

import io
import json
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import orjson

import kip_bridge
import koinii
from fuzz.importing import Importing, Undo
from fuzz.operations import requests
from kip_bridge.capsules.api import Capsules
from kip_bridge.capsules.integrity import seal
from koinii.formats.exporting import export
from koinii.formats.importing import import_files
from koinii.operations import Caller, run
from tests.faults.mixed import PACKAGE, Writer, open_kb

EXAMPLES = Path(__file__).parent.parent / "examples"
PARAMETERS = {"who": {"id": "C-1"}, "text": "Alice", "n": 2}
COMMANDS = [
    'FIND(?p.name, COUNT(?a)) WHERE { ?p {type: "Person"} ?a ASSERTION {asserted_by: ?p} '
    'FILTER(?a.confidence > 0.5 || REGEX(?p.name, "^P")) } ORDER BY ?p.name DESC LIMIT :n',
    'FIND(?s, ?o) WHERE { (?s, "timezone", ?o) OPTIONAL { ?a ASSERTION {asserted_by: ?s} } '
    "NOT { ?s {name: :text} } UNION { (?s, ?p, ?o) } } AS OF SEQ 2",
    'FIND(?b.status) WHERE { ?b BELIEF (:who, "timezone", "+01") }',
    'FIND(?o) WHERE { (:who, "timezone"{1,3}, ?o) }',
    'MUTATE { CREATE CONCEPT ?p { TYPE "Person" NAME :text SET ATTRIBUTES { age: [1, {a: null}] } }'
    ' ASSERT ?a (?p, "timezone", "+02") { by: ?p, mode: "stated", confidence: 0.5, '
    'valid: { from: "2026-01-01T00:00:00.000Z" } } }',
    'UPSERT CONCEPT ?p { MATCH {type: "Person", key: "k"} SET FIELDS { name: "K" } }',
    'CREATE EVIDENCE ?e { SET FIELDS { evidence_class: "message", payload: {a: 1} } }',
    "UPDATE ?p SET ATTRIBUTES { n: ADD(COALESCE(?p.attributes.n, 0), 1) } "
    'WHERE { ?p {type: "Person"} } LIMIT 5',
    'TRANSITION "A-2" TO "retracted"',
    'MERGE CONCEPT "C-2" INTO "C-1"',
    'PURGE "A-1" REFERENCE POLICY "authorized_cascade" CONFIRM "PURGE"',
    'SEARCH CONCEPT "person" THRESHOLD 0.1 LIMIT 3',
    'HISTORY ELEMENT "A-1"',
    "CHANGES AFTER SEQ 1 LIMIT 2",
    'DESCRIBE TYPE "Person"',
    "LIST PREDICATES LIMIT 2",
    'PREVIEW KML "TRANSITION \\"A-1\\" TO \\"archived\\""',
    "EXPORT CAPSULE ?a WHERE { ?a ASSERTION {} }",
]


class Reader(NamedTuple):
    read: Callable[[bytes], object]
    seeds: Callable[[], list[bytes]]


@cache
def _talk():
    writer = Writer(open_kb(max_firings=500), 0)
    for kind in ("join", "claim", "kip", "kip", "reply", "rule", "supersede", "revise", "defeat"):
        writer.step(kind)
    atlas, boreas, _ = writer.agents
    boreas.dispute(atlas.claim("(up Prod)"))
    boreas.query("Why?")
    return writer.kb


def _tried(work):
    """Each input meets the same knowledge base."""
    kb = _talk()
    with suppress(Undo, koinii.KoiniiError), kb.transaction():
        work(kb)
        for hook in kb.engine.journal.before_commit + kb.engine.journal.each_block:
            hook()
        raise Undo


_into_new, _into_used = Importing(), Importing(used=True)


@cache
def _folder():
    return tempfile.TemporaryDirectory()


def _imported(name, data, into=_into_new):
    path = Path(_folder().name, name)
    # Truncating a file makes some file systems flush it.
    path.unlink(missing_ok=True)
    path.write_bytes(data)
    return into(lambda kb: import_files(kb, path, context="CxFuzz"))


def _sound(report):
    assert report is None or report.ok, report.faults
    return report


def terms(data):
    with suppress(koinii.KoiniiError):
        term = koinii.read(data.decode(errors="surrogateescape"))
        printed = koinii.show(term)
        try:
            again = koinii.show(koinii.read(printed))
        except koinii.KoiniiError as error:
            again = error
        assert again == printed, "it does not read back"
        _tried(lambda kb: kb.assert_(printed, "CxDeploy"))
        _tried(lambda kb: kb.ask(printed, "CxDeploy"))


def kip_commands(data):
    command = data.decode(errors="surrogateescape")
    _tried(lambda kb: kip_bridge.Nexus(kb).run(command, **PARAMETERS))


def _as_json(data):
    with suppress(ValueError, RecursionError):
        return json.loads(data)


def kip_envelopes(data):
    def execute(kb):
        response = json.dumps(kip_bridge.Nexus(kb).execute(_as_json(data)), allow_nan=False)
        assert '"code": "InternalError"' not in response, response

    _tried(execute)


def operations(data):
    _tried(lambda kb: json.dumps(run(Caller.owner(kb), _as_json(data)), allow_nan=False))


def _operations():
    handles = [_talk().match(pattern)[0].handle for pattern in ("(up Prod)", "(queries ?a ?b)")]
    return list(map(orjson.dumps, requests(*handles)))


def kip_packages(data):
    _tried(lambda kb: kip_bridge.Nexus(kb).install_package(_as_json(data)))


def capsules(data):
    # A digest that fits lets the input past the first check.
    capsule = data
    with suppress(Exception):
        capsule = orjson.dumps(seal(json.loads(data)["payload"]))
    return _sound(_into_new(lambda kb: Capsules(kb).import_(capsule, install_schema=True)))


def archives(data, into=_into_new):
    with suppress(Exception):
        check, lines = 0, []
        for entry in map(orjson.loads, data.splitlines()):
            entry.pop("check", None)
            check = crc32(orjson.dumps(entry, option=orjson.OPT_SORT_KEYS), check)
            lines.append(orjson.dumps(entry | {"check": f"{check:08x}"}))
        data = b"\n".join(lines)
    # A forged archive may hold beliefs that its reasons do not give. The check must only finish.
    return _imported("archive.jsonl", data, into)


@cache
def _short_talk():
    kb = open_kb()
    atlas, boreas = (kb.channel("CxDeploy").join(name) for name in ("Atlas", "Boreas"))
    kb.assert_("(exceptWhen (old ?x) (implies (up ?x) (ready ?x)))", "CxDeploy")
    boreas.dispute(claim := atlas.claim("(up Prod)", valid_from="2026-01-01"), reason="No.")
    kb.governance.classify(atlas.revise(claim, "(up Test)", key="k"), "secret")
    return kb


def _archives():
    """The short one is three times as quick to try."""
    outputs = {_short_talk(): io.BytesIO(), _talk(): io.BytesIO()}
    for kb, output in outputs.items():
        export(kb, output, "jsonl")
    return [output.getvalue() for output in outputs.values()]


def _capsules():
    kb = open_kb()
    atlas, boreas = (kb.channel("CxDeploy").join(name) for name in ("Atlas", "Boreas"))
    boreas.dispute(atlas.claim("(uses Prod Postgres)"), reason="No.")
    whole = Capsules(_talk()).export(include_schema=True)
    return [orjson.dumps(Capsules(kb).export()), orjson.dumps(whole)]


def _envelopes():
    return [
        orjson.dumps(
            {
                "kip": "2.0",
                "request_id": "r",
                "execution": {"mode": mode, "idempotency_key": "k"},
                "parameters": PARAMETERS,
                "operations": [
                    {"op_id": "a", "command": command, "parameters": {"n": 1}},
                    {"command": COMMANDS[2]},
                ],
            }
        )
        for mode, command in zip(("atomic", "sequence", "independent") * 9, COMMANDS, strict=False)
    ]


def _files(*names):
    return lambda: [(EXAMPLES / name).read_bytes() for name in names]


def _terms():
    return [
        b'(says "a\\n\\u00e9" :key [1 -2.5e3 nil] {true (sentexHandle 7)}) ; why',
        b"(exceptWhen (penguin ?x) (set/defaultRule (implies (and (bird ?x) (p ?y)) (flies ?x))))",
        b"(not (uses Host0 Disk1 Now))",
        b"(genlCx CxDeploy CxOther)",
        b"(disjoint bird fish)",
        b"(except (sentexHandle 40))",
    ]


READERS = {
    "terms": Reader(terms, _terms),
    "knowledge-files": Reader(lambda data: _sound(_imported("a.kb", data)), _files("deploy.kb")),
    "kip-commands": Reader(kip_commands, lambda: [command.encode() for command in COMMANDS]),
    "kip-envelopes": Reader(kip_envelopes, _envelopes),
    "kip-packages": Reader(
        kip_packages, lambda: [orjson.dumps(PACKAGE).replace(b"people", b"others")]
    ),
    "capsules": Reader(capsules, _capsules),
    "transcripts": Reader(lambda data: _sound(_imported("a.jsonl", data)), _files("deploy.jsonl")),
    "operations": Reader(operations, _operations),
    "aif": Reader(lambda data: _sound(_imported("a.json", data)), _files("mill-street.json")),
    "archives": Reader(archives, _archives),
    "merges": Reader(lambda data: archives(data, _into_used), _archives),
    "spreadsheets": Reader(
        lambda data: _sound(_imported("a.csv", data)), _files("temporal/ferries.csv")
    ),
}

import io
import re
from zlib import crc32

import orjson
import pytest

import koinii
from contexts.store import schema
from koinii.formats.archive import layers
from koinii.formats.exporting import export


@pytest.fixture
def story(kb, clock):
    """A knowledge base with a row of every kind in every table."""
    deploy, payroll = kb.channel("CxDeploy"), kb.channel("CxPayroll")
    atlas, boreas, cyra = (deploy.join(name) for name in ("Atlas", "Boreas", "Cyra 数据 🦉"))
    claim = atlas.claim("(usesDatabase Prod Postgres)", confidence=0.1 + 0.2, key="first")
    clock.advance(hours=1)
    boreas.endorse(claim)
    cyra.dispute(claim, reason='We "moved"\nin May.\u2028\0')
    atlas.answer(boreas.query("Which version?"), {"major": 16, "extras": [None, 1e-7]})
    boreas.justify(claim, koinii.cite(boreas.say("It is in the runbook."), claim))
    payroll.join("Atlas").say("Secret salaries", key="secret")
    kb.register("Dora", trust=0.5)
    kb.assert_(
        "(exceptWhen (penguin ?x) (set/defaultRule (implies (bird ?x) (flies ?x))))", "CxDeploy"
    )
    kb.assert_("(bird Tweety)", "CxDeploy")
    kb.assert_("(bird Pingu)", "CxDeploy")
    clock.advance(days=1)
    kb.assert_("(penguin Pingu)", "CxDeploy")
    kb.assert_("(open Gate)", "CxDeploy", valid_from="2026-01-01", valid_until="2027-01-01")
    kb.assert_("(not (open Gate))", "CxDeploy", strength="monotonic", valid_from="2026-09-01")
    port = atlas.claim("(port Prod 5432)")
    boreas.endorse(port)
    atlas.revise(port, "(port Prod 6432)")
    gone = cyra.say("Never mind.")
    cyra.retract(gone)
    boreas.refuse(gone)
    atlas.disregard(atlas.say("Ignore this."))
    with kb.transaction():
        for number in range(150):
            atlas.claim(f"(reading Sensor {number} Celsius)")
    atlas.claim("(port Prod 6432)", key="changes nothing")
    return kb


@pytest.fixture
def saved(tmp_path):
    """`saved(kb, …)` exports an archive and returns its path."""

    def save(kb, **options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.jsonl"
        export(kb, path, "jsonl", **options)
        return path

    return save


@pytest.fixture
def tables():
    """`tables(kb)` is every row of every table but the word index and the caches' version."""

    def read(kb):
        with kb.engine.reading:
            rows = kb.engine.store.rows
            carried = layers.tables_of(dict(rows("SELECT name, version FROM extensions")))
            names = {*re.findall(r"CREATE TABLE (\w+)", str(schema.VERSIONS)), *carried}
            names.discard("kip_texts_indexed")
            found = {name: sorted(rows(f"SELECT * FROM {name}"), key=repr) for name in names}
        return found | {"commits": sorted(row[:3] for row in found["commits"])}

    return read


@pytest.fixture
def forged(tmp_path):
    """`forged(kb, edit)` is an archive whose entries were edited, with checksums to match."""

    def forge(kb, edit):
        output = io.BytesIO()
        export(kb, output, "jsonl")
        entries = [orjson.loads(line) for line in output.getvalue().splitlines()]
        edit(entries)
        check, path = 0, tmp_path / "forged.jsonl"
        for entry in entries:
            entry.pop("check", None)
            check = crc32(orjson.dumps(entry, option=orjson.OPT_SORT_KEYS), check)
            entry["check"] = f"{check:08x}"
        path.write_bytes(b"\n".join(map(orjson.dumps, entries)))
        return path

    return forge

"""Every later Koinii must open the stored sample of each format version, and read the same."""

import shutil
from pathlib import Path

import pytest

import kip_bridge
import koinii
from contexts.store.schema import FORMAT_VERSION
from koinii.formats.copying import copy

HERE = Path(__file__).parent
JULY, OCTOBER = "2026-07-01", "2026-10-01"


@pytest.fixture
def kb(tmp_path):
    with koinii.open(shutil.copy(HERE / "format-1.koinii", tmp_path), create=False) as opened:
        yield opened


def texts(sentexes):
    return [sentex.text for sentex in sentexes]


def test_each_format_version_has_a_sample():
    assert all((HERE / f"format-{n}.koinii").exists() for n in range(1, FORMAT_VERSION + 1))


def test_it_checks_clean_and_can_be_copied(kb):
    assert kb.check().faults == []
    with koinii.open() as other:
        copy(kb, other)
        assert other.moves() == kb.moves() and other.check().faults == []


def test_the_conversation(kb):
    deploy = kb.channel("CxDeploy")
    assert deploy.members() == ["Atlas", "Boreas", "Cyra 数据"]
    (claim,) = deploy.match("(usesDatabase Prod ?db)")
    assert (claim.creator, claim.confidence) == ("Atlas", 0.9)
    (dispute,) = deploy.disputes(at=JULY)
    assert (dispute.supporters, dispute.opponents) == (["Atlas", "Boreas"], ["Cyra 数据"])
    (question,) = deploy.match("(queries Boreas ?what)")
    assert "{" in deploy.answers_to(question.handle)[0].text
    (port,) = deploy.match("(port Prod ?port)")
    assert port.text == "(port Prod 6432)"
    assert texts(deploy.match("(port Prod ?port)", as_of=port.added - 1)) == ["(port Prod 5432)"]
    assert {"retracted", "superseded", "swept"} <= {move["removal"] for move in kb.moves()}
    assert texts(kb.search("cafe 数据库 🦉")) == ['(statement "Café 数据库 🦉 is in the runbook.")']
    assert texts(kb.search("celsius 7")) == ["(reading Sensor 7 Celsius)"]
    again = deploy.join("Atlas").claim("(usesDatabase Prod Postgres)", confidence=0.9, key="first")
    assert again == claim.handle


def test_rules_defeat_and_periods(kb):
    (flies,) = kb.match("(flies ?x)")
    assert flies.text == "(flies Tweety)" and "(bird Tweety)" in str(kb.why(flies.handle))
    assert texts(kb.match("(near ?a ?b)")) == ["(near Dock Gate)", "(near Gate Dock)"]
    assert kb.match("(open Gate)", at=JULY) and not kb.match("(open Gate)", at=OCTOBER)


def test_grants(kb):
    reader = kb.acting_as("reader")
    assert kb.search("vault") and not reader.search("vault") and reader.search("runbook")
    assert kb.governance.access("reader").agents == {"Boreas"}


def test_kip(kb):
    nexus = kip_bridge.Nexus(kb)
    assert "Mallory" not in str(nexus.run('FIND(?p) WHERE { ?p {type: "Person"} }'))
    alice = {"id": nexus.run('SEARCH CONCEPT "alice"')[0]["id"]}
    belief = 'FIND(?b.status) WHERE { ?b BELIEF (:alice, "timezone", "+01:00") }'
    assert nexus.run(belief, alice=alice) == ["accepted"]
    assert texts(kb.match("(timezone ?who ?zone)")) == ['(timezone Alice "+01:00")']
    assert len(nexus.run('SEARCH EVIDENCE "paris"')) == 1
    mirrored = 'FIND(?db.name) WHERE { ({key: "Prod"}, "usesDatabase", ?db) }'
    assert nexus.run(mirrored) == ["Postgres"]
    assert [s.creator for s in kb.match("(berth Kittiwake North)")] == ["Tern (imported)"]


def test_it_takes_new_moves(kb):
    deploy = kb.channel("CxDeploy")
    bird = deploy.join("Eve").claim("(bird Robin)")
    assert kb.match("(flies Robin)") and kip_bridge.Nexus(kb).assertions_of(bird)
    (claim,) = deploy.match("(usesDatabase Prod ?db)")
    assert deploy.join("Atlas").retract(claim.handle).swept
    assert kb.check().faults == []

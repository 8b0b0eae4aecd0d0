import io
import re
from importlib import resources

import pytest

import kip_bridge
import koinii
from koinii import temporal
from koinii.formats.archive import import_archive, layers
from koinii.formats.exporting import FORMATS, export
from koinii.formats.rdf import sparql
from koinii.shortlists import tables as shortlists

CREATE = 'CREATE CONCEPT ?who { TYPE "Person" NAME :name }'
NAMES = 'FIND(?person.name) WHERE { ?person {type: "Person"} }'


def test_kip_works_after_a_restore(kb, saved, tables, clock):
    nexus = kip_bridge.Nexus(kb)
    nexus.run(CREATE, name="Alice")
    copy = koinii.open(clock=clock)
    report = import_archive(copy, saved(kb))
    assert tables(copy) == tables(kb) and not report.skipped
    twin = kip_bridge.Nexus(copy)
    assert twin.run(CREATE, name="Bob") == nexus.run(CREATE, name="Bob")
    assert twin.run(NAMES) == ["Alice", "Bob"]


def test_temporal_knowledge_works_after_a_restore(kb, saved, clock):
    fact = {"entity": "Ferry", "attribute": "berth", "value": 4, "source": "timetable"}
    temporal.execute(kb, {"operation": "assert", "assertions": [fact]})
    copy = koinii.open(clock=clock)
    import_archive(copy, saved(kb))
    rival = {"operation": "assert", "assertions": [fact | {"value": 5, "source": "radio"}]}
    reply = temporal.execute(copy, rival)
    assert reply == temporal.execute(kb, rival) and reply["conflicts"]


def test_every_layer_has_been_thought_about():
    """A module that makes side tables must be carried by LAYERS, be rebuilt, or be secret."""
    secret = {"tokens.py"}
    makers = {
        path
        for package in ("koinii", "kip_bridge")
        for path in resources.files(package).rglob("*.py")
        if "archive" not in path.parts and path.name not in secret
    }
    made = {
        name
        for path in makers
        for name in re.findall(r"CREATE TABLE (\w+) ", path.read_text(encoding="utf-8"))
    }
    newest = {name: len(layer().versions) for name, layer in layers.LAYERS.items()}
    assert made and made - set(shortlists.NAMES) <= layers.tables_of(newest).keys()
    assert all(table.key for table in layers.tables_of(newest).values())


@pytest.fixture
def governed(kb, atlas, boreas):
    secret = atlas.claim("(launchCode Zebra)")
    boreas.dispute(secret)
    atlas.say("Lunch is at noon.")
    kb.governance.classify(secret, "secret")
    kb.governance.grant("guest", "read", channel="CxDeploy")
    return kb


def what_a_guest_reads(kb):
    kb.governance.grant("guest", "read", channel="*")
    return str(kb.acting_as("guest").moves())


def test_a_restore_keeps_grants_and_classifications(governed, saved, tables):
    copy = koinii.open()
    import_archive(copy, saved(governed))
    assert tables(copy) == tables(governed) and copy.governance.audit()


@pytest.mark.parametrize("context", [None, "CxDeploy", "CxBoreas"])
@pytest.mark.parametrize("used", [False, True])
def test_a_secret_stays_secret(governed, saved, context, used):
    copy, path = koinii.open(), saved(governed, context=context)
    if used:
        copy.assert_("(other Fact)", "CxOther")
    import_archive(copy, path)
    head = copy.head
    import_archive(copy, path)
    assert copy.head == head
    assert bool(copy.governance.principals()) == (context is None and not used)
    assert "Zebra" in str(copy.moves()) and "Zebra" not in what_a_guest_reads(copy)


def test_a_principal_gets_only_what_it_may_read(governed, saved, refused):
    guest = governed.acting_as("guest")
    refused("forbidden", export, guest, io.BytesIO(), "csv", context="CxDeploy")
    governed.governance.grant("guest", "export", channel="CxDeploy")
    for format in FORMATS[:-1]:
        output = io.BytesIO()
        export(guest, output, format, context="CxDeploy")
        assert b"noon" in output.getvalue() and b"Zebra" not in output.getvalue()
    query = "ASK { ?sentex ?argument symbol:Zebra }"
    assert sparql(governed, query) and not sparql(guest, query)
    refused("forbidden", export, guest, io.BytesIO(), "jsonl", context="CxDeploy")
    refused("forbidden", import_archive, guest, saved(governed))

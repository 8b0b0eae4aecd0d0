"""A write starts with the elements that the last one read, and never with a stale one."""

from contextlib import suppress

import pytest

import kip_bridge
import koinii

RENAME = "UPDATE :who SET FIELDS {name: :name}"
TOUCH = "UPDATE :who SET ATTRIBUTES {note: :note}"
NAME = "FIND(?c.name) WHERE { ?c {id: :who} }"


@pytest.fixture
def kb(tmp_path):
    with koinii.open(tmp_path / "kb.db", durability="process") as kb:
        yield kb


@pytest.fixture
def nexus(kb):
    """Its last write has read C-1 and left it unchanged."""
    nexus = kip_bridge.Nexus(kb)
    nexus.run('CREATE CONCEPT ?c { TYPE "Person" NAME "Ada" }')
    nexus.run('CREATE CONCEPT ?c { TYPE "Preference" NAME "Tea" }')
    nexus.run('ENSURE PROPOSITION ?p (:s, "prefers", :o)', s={"id": "C-1"}, o={"id": "C-2"})
    return nexus


def name_after_another_write(nexus):
    nexus.run(TOUCH, who="C-1", note="seen")
    return nexus.run(NAME, who="C-1")


def test_after_its_own_change(nexus):
    nexus.run(RENAME, who="C-1", name="Grace")
    assert name_after_another_write(nexus) == ["Grace"]


def test_after_another_connections_change(nexus, tmp_path):
    with koinii.open(tmp_path / "kb.db") as other:
        kip_bridge.Nexus(other).run(RENAME, who="C-1", name="Grace")
    assert name_after_another_write(nexus) == ["Grace"]


def test_after_a_rollback(nexus, kb):
    with suppress(ZeroDivisionError), kb.transaction():
        nexus.run(RENAME, who="C-1", name="Grace")
        nexus.run('ASSERT (:s, "prefers", :o) {by: :s, mode: "stated"}', s="C-1", o="C-2")
        raise ZeroDivisionError
    assert name_after_another_write(nexus) == ["Ada"]

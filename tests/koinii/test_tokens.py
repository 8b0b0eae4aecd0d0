import io
from datetime import timedelta

import pytest

import koinii
from koinii import tokens
from koinii.formats.exporting import export
from koinii.operations import run


def caller(kb, **options):
    return tokens.caller_for(kb, tokens.find(kb, tokens.create(kb, **options)))


def test_one_commit_makes_the_principal_its_grants_and_its_seat(kb):
    head = kb.head
    token = tokens.find(kb, tokens.create(kb, agent="Atlas", channel="CxDeploy"))
    access = kb.governance.access(token.principal)
    assert kb.head == head + 1 and kb.channel("CxDeploy").members() == ["Atlas"]
    assert access.grants == {("read", "CxDeploy"), ("assert", "CxDeploy")}
    assert access.agents == {"Atlas"}


def test_the_secret_is_stored_nowhere_and_no_archive_has_its_hash(tmp_path):
    with koinii.open(tmp_path / "kb.db") as kb:
        secret = tokens.create(kb, agent="Atlas", channel="CxDeploy")
        export(kb, archive := io.BytesIO(), "jsonl")
        assert secret[-20:] not in repr(tokens.listed(kb))
    stored = (tmp_path / "kb.db").read_bytes()
    assert secret[-20:].encode() not in stored and tokens.digest(secret).encode() in stored
    assert tokens.digest(secret).encode() not in archive.getvalue()


def test_a_second_token_does_not_widen_the_first(kb, refused):
    first = caller(kb, agent="Atlas", channel="CxDeploy")
    caller(kb, agent="Atlas", channel="CxDeploy", permit=["rule"])
    tokens.create(kb, agent="Atlas", channel="CxOps")
    assert first.kb.channels() == ["CxDeploy"]
    refused("forbidden", run, first, {"op": "notify"})


@pytest.mark.parametrize(
    "options",
    [
        {"agent": "Atlas", "channel": "CxDeploy", "read_only": True},
        {"channel": "CxDeploy"},
        {"channel": "*"},
        {"owner": True, "read_only": True},
    ],
)
def test_a_reader_reads_and_cannot_write(kb, boreas, refused, options):
    claim, reader = boreas.claim("(up Prod)"), caller(kb, **options)
    assert run(reader, {"op": "sentex", "handle": claim})["sentex"]["creator"] == "Boreas"
    move = {"op": "claim", "sentence": "(p a)", "agent": "Atlas"}
    for body in (move, move | {"channel": "CxDeploy"}, {"op": "retract", "target": claim}):
        refused("forbidden", run, reader, body)


def test_an_existing_principal_keeps_just_its_grants(kb, refused):
    refused("not-found", tokens.create, kb, principal="bot")
    access = kb.governance.grant("bot", "read", "assert", channel="CxDeploy")
    bot, move = caller(kb, principal="bot"), {"op": "say", "text": "Hi.", "channel": "CxDeploy"}
    assert kb.governance.access("bot") == access
    refused("forbidden", run, bot, move | {"agent": "Atlas"})
    kb.governance.bind("bot", "Atlas")
    assert kb.sentex(run(bot, move | {"agent": "Atlas"})["handle"]).creator == "Atlas"


def test_expiry_and_revocation(kb, clock, refused):
    brief = tokens.create(kb, owner=True, expires=timedelta(hours=1))
    lasting = tokens.create(kb, owner=True)
    clock.advance(minutes=59)
    assert tokens.find(kb, brief)
    clock.advance(minutes=1)
    assert "expired" in refused("unauthorized", tokens.find, kb, brief)
    revoked = tokens.revoke(kb, tokens.find(kb, lasting).id)
    assert "revoked" in refused("unauthorized", tokens.find, kb, lasting)
    assert tokens.revoke(kb, lasting) == revoked
    assert kb.governance.audit()[-1].action == "revoke token"
    refused("not-found", tokens.revoke, kb, "0badf00d")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"agent": "Atlas"},
        {"agent": "Atlas", "channel": "*"},
        {"owner": True, "channel": "CxDeploy"},
        {"channel": "CxDeploy", "permit": ["fly"]},
        {"agent": "Atlas", "channel": "CxDeploy", "expires": "2001-01-01"},
    ],
)
def test_a_bad_choice_changes_nothing(kb, refused, options):
    refused("bad-input", tokens.create, kb, **options)
    assert tokens.listed(kb) == [] and kb.channels() == []


def test_only_the_owner_handles_tokens(kb, refused):
    secret = tokens.create(kb, channel="*")
    view = kb.acting_as(tokens.find(kb, secret).principal)
    refused("forbidden", tokens.create, view, owner=True)
    refused("forbidden", tokens.listed, view)
    refused("forbidden", tokens.revoke, view, secret)

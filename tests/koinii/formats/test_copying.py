import pytest

import koinii
from koinii import tokens
from koinii.cli import main
from koinii.formats.copying import copy


def test_a_round_trip_through_postgres_keeps_handles_and_history(tmp_path, postgres_url):
    first, last = str(tmp_path / "first.db"), str(tmp_path / "last.db")
    with koinii.open(first) as kb:
        deploy = kb.channel("CxDeploy")
        claim = deploy.join("Atlas").say("数据库 is slow.", valid_from="2020-01-01", confidence=0.1)
        deploy.join("Dr. Boreas").dispute(claim, reason="No.")
        kb.governance.classify(claim, "secret")
        kb.retract(claim)
        secret = tokens.create(kb, agent="Atlas", channel="CxDeploy")
        original = kb.head, kb.changes(), kb.governance.audit()
    assert main(["copy", first, postgres_url]) == main(["copy", postgres_url, last]) == 0
    for location in (postgres_url, last):
        with koinii.open(location) as kb:
            assert (kb.head, kb.changes(), kb.governance.audit()) == original
            assert tokens.find(kb, secret).agent == "Atlas"
            assert kb.governance.classification(claim) == "secret"
            assert kb.search("数据库") and kb.channel("CxDeploy").join("Atlas").say("More.") > claim


def test_a_backup_is_one_commit_though_others_write_meanwhile(tmp_path):
    with koinii.open(tmp_path / "kb.db") as kb, koinii.open(tmp_path / "kb.db") as other:
        claims = [kb.assert_(f"(p {number})", "CxA") for number in range(150)]
        before = kb.changes()
        backup = koinii.open()
        copy(kb, backup, progress=lambda *_: other.retract(claims.pop()))
        assert len(claims) < 150
        assert backup.changes() == before


def test_a_used_target_is_refused(kb, atlas):
    with pytest.raises(koinii.KoiniiError, match="already holds"):
        copy(koinii.open(), kb)

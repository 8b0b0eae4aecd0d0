import pytest

import koinii


def test_a_transaction_is_one_commit(kb, atlas, boreas):
    before = kb.head
    with kb.transaction():
        claim = atlas.claim("(p a)")
        boreas.dispute(claim)
        assert len(kb.contradictions()) == 1
    assert kb.head == before + 1


def test_an_exception_undoes_all_of_it(kb, deploy, atlas):
    before = kb.head, kb.match("?all")
    with pytest.raises(ZeroDivisionError), kb.transaction():
        kb.assert_("(targetFollowingPredicate likes)", "CxSpeechActs")
        kb.assert_("(implies (p ?x) (q ?x))", "CxDeploy")
        deploy.join("Newcomer").claim("(p a)")
        raise ZeroDivisionError
    assert (kb.head, kb.match("?all")) == before
    assert deploy.members() == ["Atlas"]
    atlas.claim("(p a)")
    assert kb.match("(q ?x)") == []


def test_a_caught_refusal_undoes_only_its_own_move(kb, atlas, boreas):
    with kb.transaction():
        claim = atlas.claim("(p a)")
        with pytest.raises(koinii.KoiniiError):
            # The rebuttal and the dispute are already written when the reason is refused.
            boreas.dispute(claim, reason=koinii.cite(999))
        boreas.endorse(claim)
    assert [move["op"] for move in kb.moves()] == ["claim", "endorse"]


def test_a_write_that_changes_nothing_makes_no_commit(kb, deploy, atlas):
    claim = atlas.claim("(p a)")
    before = kb.head
    assert atlas.claim("(p a)") == claim
    deploy.join("Atlas")
    koinii.speech_acts.load_speech_acts(kb)
    assert kb.head == before


def test_handles_are_never_reused(atlas):
    first = atlas.claim("(p a)")
    atlas.retract(first)
    assert atlas.claim("(p a)") > first


def test_an_agent_whose_join_was_rolled_back_cannot_speak(kb, deploy, refused):
    with kb.preview():
        ghost = deploy.join("Ghost")
    refused("not-a-member", ghost.claim, "(p a)")

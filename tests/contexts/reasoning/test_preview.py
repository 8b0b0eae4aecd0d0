"""`kb.preview` shows what moves would change, and commits nothing."""

import pytest

import koinii


def texts(sentexes):
    return [sentex.text for sentex in sentexes]


@pytest.fixture
def crashed(owner):
    owner.say("(implies (crashed ?x) (down ?x))")
    return owner.say("(crashed Web)")


def test_it_lists_what_would_come_and_go(owner, crashed):
    before = owner.kb.head, owner.kb.match("?anything")
    with owner.kb.preview() as preview:
        assert repr(preview) == "no change"
        owner.retract(crashed)
        owner.say("(crashed Api)")
        owner.retract(owner.say("(crashed Db)"))
        assert owner.places("(down Api)") == ["CxLeft"]
    assert texts(preview.added) == ["(crashed Api)", "(down Api)"]
    assert texts(preview.removed) == ["(crashed Web)", "(down Web)"]
    assert (owner.kb.head, owner.kb.match("?anything")) == before


def test_it_lists_changes_of_belief_and_of_strength(owner, crashed):
    with owner.kb.preview() as defeat:
        owner.insist("(not (crashed Web))")
    with owner.kb.preview() as insistence:
        owner.insist("(crashed Web)")
    denial = owner.insist("(not (crashed Web))")
    with owner.kb.preview() as revival:
        owner.retract(denial)
    for found in (defeat.defeated, insistence.changed, revival.revived):
        assert texts(found) == ["(crashed Web)", "(down Web)"]
    assert defeat.revived == defeat.changed == insistence.defeated == []


def test_a_change_that_is_undone_is_no_change(owner, crashed):
    with owner.kb.preview() as preview:
        owner.retract(owner.insist("(not (crashed Web))"))
    assert repr(preview) == "no change"


def test_inside_a_transaction_it_shows_and_undoes_only_its_own_moves(owner, crashed):
    with owner.kb.transaction():
        denial = owner.insist("(not (crashed Web))")
        with owner.kb.preview() as preview:
            owner.retract(denial)
            owner.say("(implies (down ?x) (paged ?x))")
    assert texts(preview.revived) == ["(crashed Web)", "(down Web)"]
    owner.retract(denial)
    assert owner.places("(paged Web)") == []


def test_an_error_passes_through_and_keeps_nothing(owner):
    with pytest.raises(koinii.KoiniiError, match="variable"), owner.kb.preview():
        owner.kb.channel("CxOps").join("Atlas").claim("(up Web)")
        owner.say("(up ?x)")
    assert owner.kb.agents() == owner.places("(up Web)") == []

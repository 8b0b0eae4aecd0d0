import pytest

import koinii
from koinii.formats.aif.ledger import Ledger
from koinii.formats.archive import import_archive


@pytest.fixture
def used():
    kb = koinii.open()
    kb.channel("CxLegal").join("Atlas").say("Privileged advice")
    return kb


def thread(kb):
    (claim,) = kb.match("(usesDatabase ?cluster ?db)")
    return [(move.op, move.creator, move.depth) for move in kb.thread(claim.handle)]


def test_handles_are_remapped(story, used, saved):
    report = import_archive(used, saved(story))
    assert thread(used) == thread(story) and len(thread(used)) == 6
    assert len(used.moves()) == len(story.moves()) + 1
    assert [s.text for s in used.match("(flies ?who)", "CxDeploy")] == ["(flies Tweety)"]
    assert used.match("(open Gate)", at="2026-03-01") and not used.match(
        "(open Gate)", at="2026-10-01"
    )
    assert not used.match('(statement "Ignore this.")', "CxDeploy")
    (port,) = used.match("(port Prod ?port)")
    assert "(port Prod 5432)" in [change.sentex.text for change in used.history(port.handle)]
    assert "commit numbers, times" in report.skipped[-1].reason and len(report.skipped) == 1


def test_repeating_adds_nothing_and_revives_nothing(story, used, saved):
    path = saved(story)
    import_archive(used, path)
    used.retract(used.match("(usesDatabase ?cluster ?db)")[0].handle)
    head, moves = used.head, used.moves()
    assert import_archive(used, path).added == 0
    assert (used.head, used.moves()) == (head, moves)


def test_what_was_imported_there_counts_as_imported_here(kb, atlas, used, saved):
    with kb.transaction():
        Ledger(kb.engine.journal, "CxDeploy").once("node 7", lambda: atlas.say("Ship it."))
    import_archive(used, saved(kb))
    assert Ledger(used.engine.journal, "CxDeploy").recall("node 7") == used.search("ship")[0].handle


def test_channels_stay_apart(story, used, saved):
    import_archive(used, saved(story))
    assert not used.search("privileged", "CxDeploy") and not used.search("salaries", "CxDeploy")
    assert [move["content"] for move in used.moves("CxLegal")] == ["Privileged advice"]
    assert used.search("salaries", "CxPayroll")


def test_a_retraction_there_does_not_take_a_move_made_here(kb, atlas, saved):
    here = koinii.open()
    own = here.channel("CxDeploy").join("Atlas").say("Ship it.")
    there = atlas.say("Ship it.")
    import_archive(here, saved(kb))
    atlas.retract(there)
    import_archive(here, saved(kb))
    assert here.sentex(own) is not None


@pytest.mark.parametrize("first", ["restored", "merged"])
def test_a_later_archive_brings_what_has_happened_since(kb, atlas, boreas, used, saved, first):
    copy = koinii.open() if first == "restored" else used
    old, kept = atlas.say("Old."), atlas.say("Kept.", confidence=0.5)
    earlier = saved(kb)
    import_archive(copy, earlier)
    atlas.retract(old)
    atlas.say("Kept.", confidence=0.9)
    boreas.endorse(kept)
    assert import_archive(copy, saved(kb)).added == 1
    import_archive(copy, earlier)
    assert [(m["op"], m["confidence"], m["removal"]) for m in copy.moves("CxDeploy")] == [
        ("claim", None, "retracted"),
        ("claim", 0.9, None),
        ("endorse", None, None),
    ]


def test_a_reply_to_what_was_retracted_here_is_swept(kb, atlas, boreas, used, saved):
    claim = atlas.say("Ship it.")
    import_archive(used, saved(kb))
    used.retract(used.search("ship")[0].handle)
    boreas.endorse(claim)
    report = import_archive(used, saved(kb))
    assert used.moves()[-1]["removal"] == "swept" and "retracted here" in report.skipped[0].reason


def test_a_reply_to_a_missing_sentex_never_lands_on_another(story, used, saved):
    for number in range(100):
        used.assert_(f"(filler {number})", "CxOther")
    report = import_archive(used, saved(story, context="CxBoreas"))
    assert [move["op"] for move in used.moves(agent="Boreas")] == ["query", "claim"]
    assert sum(skipped.kind == "sentex" for skipped in report.skipped) == 4


def test_a_clash_with_the_vocabulary_here_changes_nothing(story, used, saved):
    used.assert_("(arity reading 1)", "CxCore")
    moves = used.moves()
    with pytest.raises(koinii.KoiniiError, match=r"line \d+: reading takes 1"):
        import_archive(used, saved(story))
    assert used.moves() == moves and used.channels() == ["CxLegal"]

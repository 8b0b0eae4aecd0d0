import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import koinii
from contexts.purge import purge
from contexts.sentences import Literal
from contexts.spans import NEVER
from koinii.formats.archive import import_archive
from koinii.formats.archive.entries import entries_of
from koinii.formats.archive.loading import load_entries


def restored(path):
    kb = koinii.open()
    import_archive(kb, path)
    return kb


def test_every_table_is_equal(story, saved, tables):
    copy = koinii.open()
    report = import_archive(copy, saved(story))
    assert tables(copy) == tables(story)
    assert copy.head == story.head == report.counts["commits restored"]
    assert report.added > len(story.moves()) and not report.skipped
    assert copy.changes() == story.changes()
    assert copy.search("runbook") == story.search("runbook") != []
    assert saved(copy).read_bytes() == saved(story).read_bytes()


def test_the_copy_carries_on_as_the_original_does(story, saved, tables, clock):
    copy = koinii.open(clock=clock)
    import_archive(copy, saved(story))
    for kb in (story, copy):
        atlas = kb.channel("CxDeploy").join("Atlas")
        atlas.retract(
            atlas.claim("(usesDatabase Prod Postgres)", confidence=0.1 + 0.2, key="first")
        )
        kb.assert_("(exceptWhen (penguin ?y) (implies (bird ?y) (flies ?y)))", "CxDeploy")
        kb.retract(kb.match("(bird Tweety)")[0].handle)
    assert tables(copy) == tables(story)


def test_repeating_adds_nothing(story, saved, tables):
    path = saved(story)
    for kb in (restored(path), story):
        head, moves = kb.head, kb.moves()
        assert import_archive(kb, path).added == 0
        assert (kb.head, kb.moves()) == (head, moves)


def test_another_connection_sees_the_restore(story, saved, tmp_path):
    with koinii.open(tmp_path / "new.db") as writer, koinii.open(tmp_path / "new.db") as reader:
        assert not reader.sees("CxDeploy", "CxAtlas")
        import_archive(writer, saved(story))
        assert reader.sees("CxDeploy", "CxAtlas")
        handle = reader.channel("CxDeploy").join("Atlas").say("After.")
        assert writer.sentex(handle).added == story.head + 1


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_restore_rolls_back_with_its_transaction(story, saved, tables, tmp_path, on_disk):
    path = saved(story)
    with koinii.open(tmp_path / "new.db" if on_disk else None) as kb:
        before = tables(kb)
        with pytest.raises(ZeroDivisionError), kb.transaction():
            import_archive(kb, path)
            assert kb.sees("CxDeploy", "CxAtlas")
            raise ZeroDivisionError
        assert tables(kb) == before and kb.head == 1 and not kb.sees("CxDeploy", "CxAtlas")
        with kb.transaction():
            with kb.preview():
                import_archive(kb, path)
            assert not kb.sees("CxDeploy", "CxAtlas")
            handle = kb.assert_("(new Fact)", "CxOther")
        assert (handle, kb.head) == (len(before["sentexes"]) + 1, 2)


def test_moves_after_a_restore_in_one_transaction_are_the_next_commit(story, saved):
    kb = koinii.open()
    with kb.transaction():
        import_archive(kb, saved(story))
        handle = kb.channel("CxDeploy").join("Atlas").say("After.")
    assert kb.sentex(handle).added == kb.head == story.head + 1
    assert kb.moves()[:-1] == story.moves()


def test_as_of_is_the_knowledge_base_as_it_stood(kb, saved, tables):
    deploy, states = kb.channel("CxDeploy"), {}
    steps = [
        lambda: deploy.join("Atlas"),
        lambda: deploy.join("Atlas").claim("(open Gate)", key="k"),
        lambda: deploy.join("Boreas").dispute(kb.match("(open Gate)")[0].handle),
        lambda: kb.register("Dora", trust=1.0),
        lambda: kb.channel("CxOps").join("Atlas"),
        lambda: kb.assert_("(not (open Gate))", "CxAtlas", strength="monotonic"),
        lambda: kb.retract_moves(agent="Atlas"),
    ]
    for step in steps:
        step()
        states[kb.head] = tables(kb)
    for commit, state in states.items():
        assert tables(restored(saved(kb, as_of=commit))) == state


def test_a_context_has_nothing_from_the_others(story, saved):
    path = saved(story, context="CxDeploy")
    assert not any(word in path.read_text() for word in ("Secret", "Payroll", "Dora"))
    copy = restored(path)
    assert copy.moves() == story.moves("CxDeploy")
    assert copy.match("?all", "CxDeploy", at="any") == story.match("?all", "CxDeploy", at="any")
    assert copy.search("runbook") and copy.channels() == ["CxDeploy"]


def test_a_reply_whose_target_is_left_out_is_swept(story, saved):
    copy = koinii.open()
    path = saved(story, context="CxBoreas")
    report = import_archive(copy, path)
    assert {m["removal"] for m in copy.moves() if m["op"] in ("endorse", "justify")} == {"swept"}
    assert "kept as swept" in report.skipped[0].reason
    moves = story.moves()
    import_archive(story, path)
    assert story.moves() == moves


def test_what_follows_only_from_swept_replies_goes_with_them(kb, atlas, boreas, saved):
    claim = atlas.say("Ship it.")
    for predicate in ("endorses", "disputes"):
        kb.assert_(f"(implies ({predicate} ?who ?what) (active ?who))", "CxBoreas")
    boreas.endorse(claim)
    boreas.dispute(claim)
    assert kb.match("(active Boreas)")
    assert not restored(saved(kb, context="CxBoreas")).match("(active Boreas)")


def test_the_past_of_a_purge_restores(story, saved):
    before = story.head
    with story.transaction():
        purge(story.engine, [m["handle"] for m in story.moves() if "Sensor" in m["sentence"]][:2])
    assert restored(saved(story, as_of=before)).moves() == story.moves(as_of=before)


def test_a_purged_sentence_stays_erased(story, saved, tables):
    with story.transaction():
        purge(story.engine, [story.search("salaries")[0].handle])
    path = saved(story)
    assert "salaries" not in path.read_text()
    assert tables(restored(path)) == tables(story)


def test_an_unlisted_layer_is_never_carried(story, saved):
    with story.transaction():
        story.engine.extend("access", [["CREATE TABLE tokens (hash TEXT PRIMARY KEY)"]])
        story.engine.store.rows("INSERT INTO tokens VALUES ('0ddba11')")
    path = saved(story)
    assert "0ddba11" not in path.read_text()
    assert "access" in import_archive(koinii.open(), path).skipped[0].reason


def test_claims_outlive_the_records_that_are_left_out(kb, atlas, boreas, saved):
    engine = kb.engine
    with kb.transaction():
        record = engine.add_record(koinii.read('(kipRecord "A-1" "{}")'), "CxSystemKip")
        shown, _ = (
            engine.support(Literal(koinii.read(text)), "CxAtlas", record, creator="Atlas", **how)
            for text, how in (("(likes Al Tea)", {}), ("(likes Al Gin)", {"during": NEVER}))
        )
    boreas.endorse(shown)
    used = koinii.open()
    used.assert_("(other Fact)", "CxOther")
    for copy, path in ((koinii.open(), saved(kb, context="CxDeploy")), (used, saved(kb))):
        report = import_archive(copy, path)
        (claim,) = copy.match("(likes Al ?drink)", "CxDeploy")
        assert (claim.text, claim.creator, claim.asserted) == ("(likes Al Tea)", "Atlas", True)
        assert len(copy.retract(claim.handle).swept) == 1
        assert not copy.match("(kipRecord ?id ?json)")
        assert any("plain assertions" in skipped.reason for skipped in report.skipped)


MOVES = st.tuples(
    st.sampled_from(["claim", "endorse", "dispute", "retract", "revise", "refuse", "strong"]),
    st.sampled_from(["Atlas", "Boreas"]),
    st.integers(0, 9),
)


@settings(max_examples=40)
@given(st.lists(st.lists(MOVES, max_size=4), max_size=10))
def test_any_history_restores_and_merges(commits):
    kb = koinii.open()
    kb.assert_("(implies (p ?x) (q ?x))", "CxDeploy")
    for moves in commits:
        with kb.transaction():
            for op, name, number in moves:
                agent, made = kb.channel("CxDeploy").join(name), kb.moves()
                target = made[number % len(made)]["handle"]
                try:
                    if op == "claim":
                        agent.claim(f"(p {number % 3})")
                    elif op == "strong":
                        kb.assert_(f"(not (p {number % 3}))", "CxDeploy", strength="monotonic")
                    else:
                        getattr(agent, op)(target, *[f"(q {number % 3})"] * (op == "revise"))
                except koinii.KoiniiError:
                    continue
    copy, used = koinii.open(), koinii.open()
    used.assert_("(other Fact)", "CxOther")
    for target in (copy, used):
        load_entries(target, enumerate(entries_of(kb), 1), "stream")
        assert not load_entries(target, enumerate(entries_of(kb), 1), "stream").added
    assert list(entries_of(copy)) == list(entries_of(kb))

    def summary(of):
        return sorted(
            (m["op"], m["agent"] or "", m["removal"] or "", "" if m["target"] else m["sentence"])
            for m in of.moves("CxDeploy")
            if "sentexHandle" not in m["sentence"] or m["target"]
        )

    assert summary(used) == summary(kb)

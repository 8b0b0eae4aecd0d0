"""A purge reaches every copy of the words, on both sides."""

import pytest

import koinii

CASCADE = 'PURGE :id REFERENCE POLICY "authorized_cascade" CONFIRM "PURGE"'
TOMBSTONE = 'PURGE :id REFERENCE POLICY "tombstone_reference" CONFIRM "PURGE"'
PLAIN = 'PURGE :id CONFIRM "PURGE"'
SECRET = '(:alice, "nickname", "Zanzibar")'


@pytest.fixture
def kb(kb, request, tmp_path, clock):
    """A file for the tests that read it, and otherwise each backend."""
    if "on_disk" not in request.fixturenames:
        yield kb
        return
    with koinii.open(tmp_path / "kb.db", clock=clock, durability="process") as opened:
        yield opened


@pytest.fixture
def on_disk(tmp_path):
    return lambda: any(b"zanzibar" in path.read_bytes().lower() for path in tmp_path.iterdir())


def fill_search_index(kb):
    with kb.transaction():
        for number in range(130):
            kb.assert_(f"(filler {number})", "CxFiller")


@pytest.mark.parametrize("command", [CASCADE, TOMBSTONE])
def test_a_propositions_words_leave_claims_rebuttals_and_conclusions(
    kb, kip, commons, asserts, on_disk, command
):
    kb.assert_("(implies (nickname ?x ?y) (known ?y))", "CxCommons")
    kb.assert_("(implies (known ?y) (famous ?y))", "CxCommons")
    dana = commons.join("Dana")
    dana.dispute(asserts("old", SECRET))
    kip('TRANSITION :old TO "retracted"')
    dana.endorse(asserts("a", SECRET))
    kept = dana.claim("(likes alice tea)")
    fill_search_index(kb)
    assert on_disk()
    kip(command, id="P-1")
    assert not on_disk() and kb.search("zanzibar", as_of=kb.head - 1) == []
    assert kb.sentex(kept) and len(kip.nexus.assertions_of(kept)) == 1


@pytest.mark.parametrize("command", [CASCADE, TOMBSTONE])
def test_a_concepts_name_leaves_symbols_agents_and_contexts(
    kb, kip, commons, asserts, on_disk, command
):
    kip('CREATE CONCEPT ?z { TYPE "Person" NAME "Zanzibar" }')
    claim = asserts("a", '(:z, "likes", :tea)', by="z")
    asserts("b", by="z", mode="predicted")
    dana = commons.join("Dana")
    commons.agent(kb.sentex(claim).creator).dispute(dana.claim("(likes bob tea)"))
    commons.agent(kb.sentex(claim).creator).query("Who?")
    dana.dispute(claim)
    dana.claim("(person Zanzibar)")
    kb.assert_("(between Zanzibar A B)", "CxNotes")
    fill_search_index(kb)
    kip(command, id="C-6")
    assert not on_disk() and commons.members() == ["Dana"]
    kip('CREATE CONCEPT ?z { TYPE "Person" NAME "Zanzibar" }')
    assert kb.sentex(asserts("a", '(:z, "likes", :tea)')).text.startswith("(likes Zanzibar-C")


@pytest.mark.parametrize("sentence", ['(statement "Zanzibar")', "(password Db Zanzibar)"])
def test_purging_a_mirror_erases_the_move(kb, kip, atlas, on_disk, sentence):
    kept = atlas.claim("(database Db)")
    claim = atlas.claim(sentence)
    kip(PLAIN, id=kip.nexus.assertions_of(claim)[0])
    assert not on_disk() and kb.sentex(claim) is None and kb.sentex(kept)
    assert kb.history(claim)[-1].sentex.text == "(purged)"


def test_a_cascade_erases_replies_and_their_mirrors(kb, kip, atlas, boreas, on_disk):
    claim = atlas.say("Zanzibar")
    atlas.justify(boreas.dispute(claim, reason="Not Zanzibar."), "Zanzibar!")
    kip(CASCADE, id="A-1")
    assert not on_disk()
    assert kip("FIND(COUNT(?a)) WHERE { ?a ASSERTION {} }") == [0]


@pytest.mark.parametrize("reference", ["reply", "rebuttal", "conclusion"])
def test_references_deny_a_plain_purge(kb, kip, commons, asserts, reference):
    claim, dana = asserts("a", SECRET), commons.join("Dana")
    if reference == "reply":
        move = dana.justify(claim, "I heard it.")
    elif reference == "rebuttal":
        dana.retract(dana.dispute(claim))
        move = kb.match("(not (nickname ?x ?y))")[0].handle
    else:
        move = kb.assert_("(implies (nickname ?x ?y) (known ?y))", "CxCommons")
    kip.refuses("PurgeDenied", PLAIN, id="A-1")
    kb.retract(move)
    kip(PLAIN, id="A-1")
    assert kb.sentex(claim) is None


def test_a_claim_stays_while_another_assertion_holds_it(kb, kip, commons, asserts):
    claim, _ = asserts("a", SECRET), asserts("b", SECRET)
    reply = commons.join("Dana").endorse(claim)
    kip(PLAIN, id="A-1")
    assert kb.sentex(reply) and kip.nexus.assertions_of(claim) == ["A-2"]


def test_a_preview_erases_nothing(kb, kip, asserts):
    claim = asserts("a")
    kip("PREVIEW KML :command", command=CASCADE.replace(":id", '"C-1"'))
    assert asserts("b") == claim and kb.sentex(claim).creator == "Alice (C-1)"


@pytest.mark.parametrize("other_stands", [True, False])
def test_a_purged_assertion_stops_supporting_a_claim_that_it_shared(kb, kip, asserts, other_stands):
    claim = asserts("a")
    asserts("b")
    if not other_stands:
        kip('TRANSITION :b TO "retracted"')
    kip(PLAIN, id=kip.ids["a"])
    assert (kb.sentex(claim) is not None) == other_stands
    assert kb.check().ok

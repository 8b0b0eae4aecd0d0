import pytest

import kip_bridge
import koinii
from kip_bridge.search import index
from kip_bridge.store.snapshot import Snapshot

NOTE = 'CREATE EVIDENCE ?e { SET FIELDS {evidence_class: "note", payload: :payload} }'


@pytest.fixture(params=["unfinished block", "indexed"])
def settle(request, kip, add):
    """Leaves the texts so far outside the full-text index, or pushes them into it."""
    return lambda: request.param == "indexed" and add("filler", about="x" * 3000)


def test_names_rank_above_details_and_parts(add, found, settle):
    exact, longer = add("Dark mode"), add("Dark mode in the editor")
    alias = add("Night theme", aliases=["the dark mode"])
    detail, part = add("Setting", about={"deep": ["turns dark mode on"]}), add("Dark roast")
    add("Light")
    settle()
    assert found("CONCEPT", "DARK mode") == [exact, alias, longer, detail, part]
    assert found("CONCEPT", "dark mode", "THRESHOLD 0.5") == [exact, alias, longer, detail]
    assert found("CONCEPT", "dark mode", "THRESHOLD 1") == [exact]
    assert found("CONCEPT", "dark mode", "LIMIT 0") == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("生产数据库集群", "数据库"),
        ("猫が好き", "猫"),
        ("Café Zoë", "cafe zoe"),
        ("Resume", "résumé"),
        ("Ship it 🚀", "🚀"),
        ("Москва", "МОСКВА"),
        ("usesDatabase", "database"),
        ("हिन्दी भाषा", "हिन्दी"),
        ('NEAR "x" AND y*', 'near("x" AND -y*) ^col:'),
        ("100% of a_b", "100% a_b'"),
    ],
)
def test_any_text_is_found(add, found, settle, name, text):
    wanted = add(name)
    settle()
    assert found("CONCEPT", text) == [wanted]
    assert found("CONCEPT", '*"%\0') == []


def test_hit_and_context(kip):
    outcome = kip.send('SEARCH CONCEPT "alice"')["results"][0]
    (hit,) = outcome["result"]
    assert (hit["id"], hit["kind"], hit["name"]) == (kip.ids["alice"], "concept", "Alice")
    assert hit["schema_ref"].endswith("/Person")
    assert hit["retrieval"] == {"score": 1, "mode": "keyword"}
    search = outcome["context"]["search"]
    assert search["index_seq"] == search["current_space_seq"] == 5


def test_an_empty_space_has_no_hits(kb):
    assert kip_bridge.Nexus(kb).run('SEARCH COGNITION "x"') == []


def test_every_kind(kip, found, settle):
    kip('ASSERT ?old (:alice, "likes", :tea) {by: :alice, mode: "stated"}')
    kip('ASSERT ?new (:alice, "likes", :tea) {by: :alice, mode: "stated"} SUPERSEDING :old')
    kip('ENSURE PROPOSITION ?nick (:bob, "nickname", "Tea Baron")')
    kip(NOTE, payload={"said": "word " * 200 + "green tea is best"})
    kip('CREATE ACTIVITY ?x { SET FIELDS {activity_class: "tea_tasting"} }')
    settle()
    assert found("PROPOSITION", "alice likes tea") == ["P-1", "P-2"]
    assert found("PROPOSITION", "baron") == found("PROPOSITION", "nickname") == ["P-2"]
    assert found("PROPOSITION", "tea", 'WITH PREDICATE "nickname" LIMIT 1') == ["P-2"]
    assert found("ASSERTION", "tea") == ["A-2", "A-1"]
    assert found("ACTIVITY", "tasting") == ["X-1"]
    assert "green tea is best" in kip('SEARCH EVIDENCE "green"')[0]["snippet"]
    assert kip('SEARCH ASSERTION "tea"')[1]["status"] == "superseded"
    assert kip('SEARCH PROPOSITION "likes"')[0]["snippet"] == "Alice likes Tea"
    everything = found("COGNITION", "tea")
    assert everything[0] == kip.ids["tea"]
    assert set(everything[1:]) == {"P-1", "P-2", "A-1", "A-2", "E-1", "X-1"}
    assert found("COGNITION", "tea", 'WITH TYPE "Thing"') == [kip.ids["tea"]]
    assert found("COGNITION", "tea", 'WITH PREDICATE "likes"') == ["P-1", "A-2", "A-1"]


def test_filters_come_before_the_limit_and_pages_join_up(kip, add, found):
    person = add("Smith of the long name", "Person")
    with kip.kb.transaction():
        things = [add(f"Smith {n}") for n in range(150)]
    assert found("CONCEPT", "smith", 'WITH TYPE "Person" LIMIT 1') == [person]
    assert len(found("CONCEPT", "smith")) == 100
    for text in ("smith", "smith 7"):
        whole = found("CONCEPT", text, "LIMIT 999")
        pages = kip.pages(f'SEARCH CONCEPT "{text}" LIMIT 40', lambda: add("Smith"))
        assert [hit["id"] for page in pages for hit in page] == whole
        assert set(whole) >= {person, *things}


def test_a_common_word_reads_only_a_page(kip, add, monkeypatch):
    with kip.kb.transaction():
        oldest, *_ = [add("Smith" + " x" * bool(n) + str(n or "")) for n in range(200)]
    read, admit = [], Snapshot.admit
    monkeypatch.setattr(Snapshot, "admit", lambda own, rows: read.extend(rows) or admit(own, rows))
    hits = kip('SEARCH CONCEPT "smith" LIMIT 3')
    assert hits[0]["id"] == oldest and len(read) == 4


def test_common_words_do_not_change_a_score(kip, add, monkeypatch):
    monkeypatch.setattr("kip_bridge.limits.SEARCH_CANDIDATES", 3)
    kip('ENSURE PROPOSITION (:s, "nickname", "old tea lover")', s=add("Zed of the tea house"))
    commands = ['SEARCH CONCEPT "zed tea x"', 'SEARCH PROPOSITION "zed nickname tea house old"']
    before = [kip(command)[0] for command in commands]
    for n in range(8):
        kip('ENSURE PROPOSITION (:s, "nickname", "old")', s=add(f"Tea house {n}"))
    for hit, command in zip(before, commands, strict=True):
        assert hit in kip(command)


def test_changes_are_seen_at_once_and_the_past_is_kept(kip, found, settle):
    before = kip('ENSURE PROPOSITION (:alice, "likes", :tea)')["space_seq"]
    settle()
    kip('UPDATE :tea SET FIELDS {name: "Matcha"}')
    assert found("CONCEPT", "matcha") == [kip.ids["tea"]]
    assert found("PROPOSITION", "matcha") == ["P-1"] and found("PROPOSITION", "tea") == []
    assert found("COGNITION", "matcha", f"AS OF SEQ {before}") == []
    assert kip(f'SEARCH PROPOSITION "tea" AS OF SEQ {before}')[0]["snippet"] == "Alice likes Tea"
    kip('UPDATE :tea SET FIELDS {name: "Tea"}')
    assert found("CONCEPT", "tea") == [kip.ids["tea"]] and found("CONCEPT", "matcha") == []


@pytest.mark.parametrize("state", ["archived", "tombstoned"])
def test_only_active_elements_are_found(kip, found, state):
    seq = kip('ASSERT ?a (:alice, "likes", :tea) {by: :alice, mode: "stated"}')["space_seq"]
    for target, left in (("A-1", ["C-4", "P-1"]), ("P-1", ["C-4"]), ("C-4", [])):
        kip("TRANSITION :target TO :state", target=target, state=state)
        assert found("COGNITION", "tea") == left
    assert found("COGNITION", "tea", f"AS OF SEQ {seq}") == ["C-4", "P-1", "A-1"]


def test_a_merged_concept_gives_way_to_its_target(kip, found):
    kip('ENSURE PROPOSITION (:bob, "likes", :tea)')
    kip("MERGE CONCEPT :bob INTO :carol")
    assert found("CONCEPT", "bob") == []
    assert kip('SEARCH PROPOSITION "carol"')[0]["snippet"] == "Carol likes Tea"


def test_a_transaction_sees_its_own_writes_until_they_are_undone(kip, add, found):
    with pytest.raises(ZeroDivisionError), kip.kb.transaction():
        made = add("Ephemeral")
        assert found("CONCEPT", "ephemeral") == [made]
        raise ZeroDivisionError
    add("Lasting")
    assert found("CONCEPT", "ephemeral") == []


def test_hidden_elements_leave_no_trace(kip, add):
    nexus = kip.guest()
    kip('ENSURE PROPOSITION (:alice, "likes", :tea)')
    before = nexus.run('SEARCH COGNITION "tea time"')
    kip.guest(*(add("Tea time") for _ in range(30)))
    assert nexus.run('SEARCH COGNITION "tea time"') == before
    kip.guest(kip.ids["tea"])
    assert nexus.run('SEARCH COGNITION "tea"') == []
    assert nexus.run('SEARCH PROPOSITION "alice"') == []


@pytest.mark.parametrize("padding", [0, 3000])
def test_a_purge_erases_the_words(tmp_path, kip_on, padding):
    with koinii.open(tmp_path / "kb.db") as kb:
        kip = kip_on(kb)
        kip('CREATE CONCEPT ?c { TYPE "Thing" NAME "Qzxoldname" }')
        kip('UPDATE :c SET FIELDS {name: "Qzxnewname"}')
        seq = kip(NOTE, payload="Qzxpayload " + "y" * padding)["space_seq"]
        assert len(kip('SEARCH COGNITION "qzxnewname qzxpayload"')) == 2
        kip('PURGE :c CONFIRM "PURGE"')
        kip('PURGE PAYLOAD :e CONFIRM "PURGE"')
        for when in ("", "AS OF SEQ 1", f"AS OF SEQ {seq}"):
            assert kip(f'SEARCH COGNITION "qzxoldname qzxnewname qzxpayload" {when}') == []
        assert kip(f'SEARCH EVIDENCE "note" AS OF SEQ {seq}')[0]["snippet"] == "note"
        assert len(kip('SEARCH EVIDENCE "note"')) == 1
        stored = b"".join(path.read_bytes() for path in tmp_path.iterdir()).lower()
        assert [word for word in (b"oldname", b"newname", b"qzxpayload") if word in stored] == []


def test_an_index_is_rebuilt_from_its_tables(kip, add, found, settle):
    wanted = add("Restored")
    settle()
    with kip.kb.engine.writing:
        kip.kb.engine.store.rows("DROP TABLE kip_words")
        index.rebuild(kip.kb.engine)
    assert found("CONCEPT", "restored") == [wanted]


def test_a_purge_on_each_backend(kip, add, found, settle):
    secret = add("Secret")
    settle()
    kip('PURGE :id CONFIRM "PURGE"', id=secret)
    assert found("CONCEPT", "secret") == []


def test_moves_are_found(kip, atlas, found):
    atlas.claim("(usesDatabase ProdCluster Postgres)")
    atlas.say("The backups are late.")
    assert found("ASSERTION", "prod database") == ["A-1"]
    assert found("ASSERTION", "backups") == ["A-2"]


@pytest.mark.parametrize(
    ("code", "command"),
    [
        ("ConstraintViolation", 'SEARCH PROPOSITION "a" WITH TYPE "Person"'),
        ("ConstraintViolation", 'SEARCH CONCEPT "a" WITH PREDICATE "likes"'),
        ("ConstraintViolation", 'SEARCH CONCEPT "a" THRESHOLD 1.5'),
        ("ConstraintViolation", 'SEARCH CONCEPT "a" MODE :words'),
        ("TypeMismatch", "SEARCH CONCEPT 7"),
        ("SchemaSymbolNotFound", 'SEARCH CONCEPT "a" WITH TYPE "Nope"'),
        ("HistoricalSnapshotUnavailable", 'SEARCH CONCEPT "a" AS OF SEQ 99'),
        ("CursorInvalid", 'SEARCH CONCEPT "a" CURSOR "x"'),
        ("ResourceExhausted", "SEARCH CONCEPT :words"),
        ("ResourceExhausted", "SEARCH CONCEPT :long"),
    ],
)
def test_refusals(kip, code, command):
    kip.refuses(code, command, words=" ".join(map(str, range(65))), long="a" * 10_001)

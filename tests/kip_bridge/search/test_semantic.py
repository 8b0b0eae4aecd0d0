"""On the real model, which is downloaded on first use."""

import shutil
import subprocess
import sys

import pytest

import kip_bridge
import koinii
from kip_bridge.search import model, statement

SEMANTIC = 'MODE "semantic"'


@pytest.fixture
def embedded(monkeypatch):
    texts, embed = [], model.Model.embed
    monkeypatch.setattr(model.Model, "embed", lambda m, some: texts.extend(some) or embed(m, some))
    return texts


def test_meaning_is_found_without_shared_words(kip, add, found):
    car, doctor = add("Automobile"), add("Physician", "Person")
    assert found("CONCEPT", "car") == []
    assert found("CONCEPT", "car", SEMANTIC)[0] == car
    assert found("CONCEPT", "doctor", f"{SEMANTIC} THRESHOLD 0.6") == [doctor]
    assert found("CONCEPT", "doctor", f'WITH TYPE "Thing" {SEMANTIC} THRESHOLD 0.6') == []
    pages = kip.pages(f'SEARCH CONCEPT "car" {SEMANTIC} LIMIT 2', lambda: add("Car"))
    then = found("CONCEPT", "car", f"{SEMANTIC} AS OF SEQ 7")
    assert [hit["id"] for page in pages for hit in page] == then


def test_every_kind(kip, found):
    kip('ASSERT (:alice, "likes", :coffee) {by: :alice, mode: "stated"}')
    kip('ASSERT (:bob, "timezone", "Europe/Berlin") {by: :bob, mode: "stated"}')
    assert found("EVIDENCE", "storage", SEMANTIC) == []
    for payload in ("The disk is full.", "Lunch is at noon."):
        kip('CREATE EVIDENCE ?e { SET FIELDS {evidence_class: "note", payload: :p} }', p=payload)
    assert found("PROPOSITION", "enjoys espresso", SEMANTIC)[0] == "P-1"
    assert found("ASSERTION", "German clock", SEMANTIC)[0] == "A-2"
    assert found("PROPOSITION", "Alice", f'WITH PREDICATE "timezone" {SEMANTIC}') == ["P-2"]
    assert found("COGNITION", "out of storage space", SEMANTIC)[0] == "E-1"


def test_hybrid_finds_both_words_and_meaning(kip, add, found):
    code, meaning = add("Vessel", about="registered as car 7"), add("Automobile")
    assert set(found("CONCEPT", "car", 'MODE "hybrid" LIMIT 2')) == {code, meaning}
    hit = kip('SEARCH CONCEPT "alice" MODE "hybrid"')[0]
    assert hit["retrieval"] == {"score": 1, "mode": "hybrid"}


def test_hidden_names_add_nothing_to_a_score(kip):
    nexus = kip.guest(kip.ids["tea"])
    kip('ENSURE PROPOSITION (:alice, "likes", :tea)')
    before = nexus.run(f'SEARCH COGNITION "whisky" {SEMANTIC}')
    kip('UPDATE :tea SET FIELDS {name: "Whisky"}')
    assert nexus.run(f'SEARCH COGNITION "whisky" {SEMANTIC}') == before != []


def test_a_rolled_back_text_leaves_no_vector(kip, add, found):
    with pytest.raises(ZeroDivisionError), kip.kb.transaction():
        made = add("Automobile")
        assert found("CONCEPT", "car", f"{SEMANTIC} THRESHOLD 0.7") == [made]
        raise ZeroDivisionError
    add("Banana")
    assert found("CONCEPT", "car", f"{SEMANTIC} THRESHOLD 0.7") == []


def test_vectors_are_saved_on_each_backend(kip, found, embedded):
    before = found("CONCEPT", "drink", SEMANTIC)
    kip.kb.engine.journal.cache.clear()
    embedded.clear()
    assert found("CONCEPT", "drink", SEMANTIC) == before and embedded == ["drink"]


def test_vectors_are_made_once_and_purged(tmp_path, kip_on, embedded):
    search = f'SEARCH CONCEPT "pet" {SEMANTIC}'
    with koinii.open(tmp_path / "kb.db") as kb:
        kip = kip_on(kb)
        kip.concepts("Thing", "Dog", "Tax")
        head = kb.head
        assert embedded == [] and kip(search)[0]["name"] == "Dog" and kb.head == head
    with koinii.open(tmp_path / "kb.db") as kb:
        kip = kip_on(kb)
        kip.concepts("Thing", "Road")
        embedded.clear()
        kip(search)
        assert embedded == ["pet", "Road"]
        vector = kb.engine.store.rows("SELECT vector FROM kip_vectors WHERE number = 1")[0][0]
        kip('PURGE "C-1" CONFIRM "PURGE"')
        assert "C-1" not in [hit["id"] for hit in kip(search + " AS OF SEQ 2")]
        assert not any(vector[:32] in path.read_bytes() for path in tmp_path.iterdir())


def test_a_model_in_a_folder(kip, found, tmp_path, monkeypatch):
    before = found("CONCEPT", "espresso", SEMANTIC)
    downloaded = model._locate(model._DEFAULT)[0].removesuffix("tokenizer.json")
    monkeypatch.setenv(model.SETTING, str(tmp_path))
    error = kip.refuses("SearchIndexUnavailable", f'SEARCH CONCEPT "a" {SEMANTIC}')
    assert model.SETTING in error["message"]
    monkeypatch.setenv(model.SETTING, downloaded)
    assert found("CONCEPT", "espresso", SEMANTIC) == before


def test_vectors_of_other_weights_are_made_again(kip, found, tmp_path, monkeypatch, embedded):
    (tmp_path / "onnx").mkdir()
    tokenizer, weights = model._locate(model._DEFAULT)
    shutil.copy(tokenizer, tmp_path)
    (tmp_path / "onnx" / "model.onnx").symlink_to(weights)
    monkeypatch.setenv(model.SETTING, str(tmp_path))
    found("CONCEPT", "drink", SEMANTIC)
    for is_changed in (False, True):
        if is_changed:
            with (tmp_path / "tokenizer.json").open("a") as file:
                file.write(" ")
        model._load.cache_clear()
        embedded.clear()
        found("CONCEPT", "drink", SEMANTIC)
        assert ("Tea" in embedded) == is_changed
    assert len(kip.kb.engine.store.rows("SELECT DISTINCT model FROM kip_vectors")) == 1


def test_the_default_model_is_its_pinned_revision_wherever_it_comes_from(kip, monkeypatch):
    import huggingface_hub

    files = dict(zip(model._FILES, model._locate(model._DEFAULT), strict=True))

    def a_mirror_of_main(name, file, revision):
        if revision != "main":
            raise huggingface_hub.errors.LocalEntryNotFoundError("no such revision")
        return files[file]

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", a_mirror_of_main)
    model._load.cache_clear()
    assert kip(f'SEARCH CONCEPT "espresso" {SEMANTIC}')[0]["name"] == "Coffee"
    files["tokenizer.json"] = __file__
    model._load.cache_clear()
    error = kip.refuses("SearchIndexUnavailable", f'SEARCH CONCEPT "a" {SEMANTIC}')
    assert model._REVISION in error["message"]


def test_a_vector_does_not_depend_on_the_texts_beside_it():
    texts = ["tea", "a much longer text about coffee " * 80, "", "tea", *map(str, range(300))]
    together = model.chosen_model().embed(texts)
    for place in (0, 1, 2, 3, 250):
        assert abs(model.chosen_model().embed([texts[place]])[0] - together[place]).max() < 1e-5


def test_a_reader_saves_no_vector_and_the_next_writer_does(kip, embedded):
    def saved():
        return kip.kb.engine.store.rows("SELECT count(*) FROM kip_vectors")[0][0]

    search = f'SEARCH CONCEPT "drink" {SEMANTIC}'
    kip.kb.governance.grant("reader", "read", channel="CxCommons")
    hits = kip_bridge.Nexus(kip.kb, read_only=True).run(search)
    assert kip_bridge.Nexus(kip.kb.acting_as("reader")).run(search) == hits and saved() == 0
    kip.kb.engine.journal.cache.clear()
    assert kip(search) == hits and saved() == 5 and embedded.count("Tea") == 1


def test_without_the_extra(kip, monkeypatch):
    assert kip("DESCRIBE CAPABILITIES")["supported"]["semantic_search"] is True
    monkeypatch.setattr(statement, "_EXTRA", ("no_such_library",))
    statement.has_semantic_extra.cache_clear()
    try:
        assert kip("DESCRIBE CAPABILITIES")["supported"]["hybrid_search"] is False
        error = kip.refuses("SearchModeUnsupported", 'SEARCH CONCEPT "a" MODE "hybrid"')
        assert "[semantic]" in error["message"]
        required = kip.send('SEARCH CONCEPT "a"', requires={"semantic_search": True})
        assert required["error"]["code"] == "UnsupportedCapability"
    finally:
        statement.has_semantic_extra.cache_clear()


def test_nothing_is_imported_until_it_is_asked_for():
    script = """
import sys, koinii, kip_bridge
nexus = kip_bridge.Nexus(koinii.open())
nexus.run('CREATE CONCEPT ?c { TYPE "Person" NAME "A" }')
nexus.run('SEARCH CONCEPT "a"'), nexus.run("DESCRIBE CAPABILITIES")
assert not {"numpy", "onnxruntime", "tokenizers", "huggingface_hub"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)

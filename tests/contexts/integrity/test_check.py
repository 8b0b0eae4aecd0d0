"""Each table is damaged in turn, on each backend."""

import json
import re

import pytest

import kip_bridge
import koinii
from contexts.integrity import findings
from contexts.purge import purge
from koinii.cli import main
from koinii.formats.exporting import export
from koinii.formats.importing import import_files
from tests.faults.mixed import contents
from tests.samples.make import fill


def handle(sentence):
    return f"(SELECT min(handle) FROM sentexes WHERE sentence = '{sentence}')"


CLAIM = handle("(usesDatabase Prod Postgres)")
THE_CLAIM = f"WHERE handle = {CLAIM}"
REMOVE = "UPDATE sentexes SET removed = (SELECT max(number) FROM commits), removal = 'retracted' "

DERIVED = [
    f"UPDATE sentexes SET lookup = 'x' {THE_CLAIM}",
    f"UPDATE sentexes SET predicate = 'x', arity = 9, last_key = NULL {THE_CLAIM}",
    "UPDATE sentexes SET target = 1 WHERE predicate = 'endorses'",
    "UPDATE sentexes SET negated = 0 WHERE predicate = 'open'",
    "UPDATE sentexes SET lookup = 'x' WHERE predicate IN ('implies', 'exceptWhen')",
    "DELETE FROM mentions WHERE key = '7'",
    "INSERT INTO mentions VALUES ('x', 1)",
    "DROP TABLE mentions",
    "DELETE FROM predicates WHERE name = 'bird'",
    "UPDATE predicates SET folded = 'x' WHERE name = 'bird'",
    "DELETE FROM premises",
    "UPDATE premises SET support = support + 1000",
    "DROP INDEX live_lookup",
    "DROP INDEX kip_concepts_by_key",
    "DROP TABLE move_words",
    "DROP TABLE kip_words",
    "UPDATE kip_concepts SET name = 'Eve' WHERE name = 'Alice'",
    "UPDATE kip_propositions SET object = 'x' WHERE number = 1",
    "UPDATE kip_assertions SET stance = 'reject' WHERE number = 1",
    "UPDATE kip_evidence SET evidence_class = 'x'",
    "UPDATE kip_activities SET state = 'archived'",
    "DELETE FROM kip_links",
    "INSERT INTO kip_vectors VALUES (999, 'model', '')",
]
LASTING = [
    ("commit", "before 6 is missing", "DELETE FROM commits WHERE number = 5"),
    ("commit", "Commit 5 is earlier", "UPDATE commits SET at = 0 WHERE number = 5"),
    ("commit", "backwards", "UPDATE commits SET last_handle = 1 WHERE number = 5"),
    ("handle", "Handle 3 is missing", "DELETE FROM sentexes WHERE handle = 3"),
    ("handle", "does not fit commit 2", f"UPDATE sentexes SET added = 2 {THE_CLAIM}"),
    ("handle", "removal", f"UPDATE sentexes SET removal = 'swept' {THE_CLAIM}"),
    ("handle", "out of range", f"UPDATE sentexes SET confidence = 7 {THE_CLAIM}"),
    ("handle", "empty period", "UPDATE sentexes SET valid_until = 0 WHERE predicate = 'open'"),
    ("sentence", "holds (uses", f"UPDATE sentexes SET sentence = '(uses' {THE_CLAIM}"),
    ("sentence", "printed form", f"UPDATE sentexes SET sentence = '(a  b)' {THE_CLAIM}"),
    ("sentence", "no context", f"UPDATE sentexes SET context = 'x y' {THE_CLAIM}"),
    (
        "duplicate",
        "are one sentex",
        "UPDATE sentexes SET sentence = '(bird Pingu)', lookup = '(bird Pingu)' "
        "WHERE sentence = '(bird Tweety)'",
    ),
    ("reply", "which is gone", REMOVE + THE_CLAIM),
    ("revision", "is missing", "DELETE FROM revisions"),
    ("revision", "does not fit", "UPDATE revisions SET revised = 1"),
    ("support", "rests on", REMOVE + f"WHERE handle = {handle('(bird Tweety)')}"),
    ("support", "cannot be read", "UPDATE supports SET facts = 'x' WHERE id = 1"),
    ("support", "its conclusion", "UPDATE supports SET conclusion = 9999 WHERE id = 1"),
    ("support", "rests on", "UPDATE direct_supports SET record = record + 9999"),
    ("belief", "no well-founded", "DELETE FROM direct_supports"),
    ("belief", "no well-founded", "DELETE FROM supports WHERE id = 1"),
    ("belief", "differs", f"UPDATE sentexes SET belief = 0 {THE_CLAIM}"),
    ("belief", "differs", "UPDATE sentexes SET patches = NULL WHERE predicate = 'open'"),
    ("belief", "no well-founded", "UPDATE sentexes SET stated = 0 WHERE predicate = 'near'"),
    ("directory", "not an agent", "DELETE FROM agents WHERE key = 'Atlas'"),
    ("directory", "has the key", "UPDATE agents SET name = 'Eve' WHERE key = 'Atlas'"),
    ("directory", "its home", "DELETE FROM owners WHERE agent = 'Atlas'"),
    ("directory", "The seat of", "UPDATE seats SET context = 'CxAtlas'"),
    ("access", "classification", "UPDATE classifications SET level = 9"),
    ("access", "quoting", "UPDATE quotations SET source = source + 9999"),
    ("access", "Audit", "UPDATE audit SET added = 9999"),
    ("access", "retry key", "UPDATE retry_keys SET added = 9999"),
    ("access", "no permission", "UPDATE grants SET permission = 'x' WHERE permission = 'read'"),
    ("missing", "table seats", "DROP TABLE seats"),
    ("missing", "kip_imported", "DROP TABLE kip_imported"),
    ("missing", "kip_bridge", "DELETE FROM extensions WHERE name = 'kip_bridge'"),
    ("kip", "were made", "DELETE FROM kip_evidence"),
    ("kip", "current versions", "UPDATE kip_concepts SET until = 1 WHERE name = 'Alice'"),
    ("kip", "readable record", "UPDATE kip_activities SET record = 1"),
    ("kip", "out of turn", "DELETE FROM kip_transactions WHERE seq = 2"),
    ("kip", "cannot be read", "UPDATE kip_transactions SET changes = '[' WHERE seq = 2"),
    ("kip", "cannot be read", "UPDATE kip_outcomes SET outcome = '{'"),
    ("unfinished", "kip elements", "UPDATE kip_schema SET package = '{' WHERE package IS NOT NULL"),
    ("kip", "one row", "DELETE FROM kip_texts_indexed"),
    ("bridge", "no Assertion", f"DELETE FROM kip_pairs WHERE sentex = {CLAIM}"),
    ("bridge", "not paired", "DELETE FROM kip_pairs WHERE origin = 'kip'"),
    ("bridge", "another Proposition", "UPDATE kip_pairs SET proposition = 9999"),
    ("bridge", "is missing", "UPDATE kip_symbols SET concept = 9999 WHERE symbol = 'Alice'"),
    ("bridge", "speaks for", "UPDATE kip_actors SET concept = 'C-9999'"),
]


@pytest.fixture
def full(kb):
    fill(kb)
    return kb


def damage(kb, sql):
    with kb.transaction():
        kb.engine.store.rows(sql)


def without_commits(kb):
    return contents(kb) | {"commits": None}


def test_a_sound_store_has_no_fault_and_is_not_changed(full):
    before = contents(full)
    report = full.check(repair=True)
    assert report.ok and not report.repaired and report.commits == full.head
    assert contents(full) == before


def test_what_is_derived_is_named_and_rebuilt(full):
    sound = without_commits(full)
    for sql in DERIVED:
        damage(full, sql)
        head, report = full.head, full.check()
        assert any(fault.repairable for fault in report.faults), sql
        assert full.head == head
        report = full.check(repair=True)
        assert report.ok and report.repaired, (sql, report.faults)
        assert without_commits(full) == sound, sql
    assert [s.text for s in full.search("celsius 7")] == ["(reading Sensor 7 Celsius)"]


@pytest.mark.parametrize(("code", "words", "sql"), LASTING, ids=[case[2][:50] for case in LASTING])
def test_other_damage_is_named_and_left(full, code, words, sql):
    damage(full, sql)
    for repair in (False, True):
        faults = full.check(repair=repair).faults
        assert [f for f in faults if f.code == code and words in f.message and not f.repairable]


def test_word_indexes_are_compared_with_the_texts(full):
    with full.transaction():
        full.engine.store.index_words("move_words", [(9999, "stray")])
        full.engine.store.empty_word_index("kip_words")
        full.engine.store.rows("DELETE FROM kip_texts WHERE entries LIKE '% alice %'")
    assert full.check().counts["index"] >= 3
    assert full.check(repair=True).ok
    assert kip_bridge.Nexus(full).run('SEARCH CONCEPT "alice"')


def test_a_cycle_cannot_hold_itself_up_across_pages(kb, monkeypatch):
    monkeypatch.setattr(findings, "_ROWS_AT_ONCE", 1)
    kb.assert_("(implies (near ?a ?b) (near ?b ?a))", "CxMap")
    first = kb.assert_("(near Dock Gate)", "CxMap")
    kb.assert_("(near Gate Dock)", "CxMap")
    kb.retract(first)
    assert kb.check().ok
    damage(kb, "UPDATE sentexes SET stated = 0 WHERE predicate = 'near'")
    assert kb.check().counts.keys() == {"belief"}


def test_a_reply_may_outlive_a_target_that_went_while_it_was_unmarked(kb):
    target = kb.assert_("(page One)", "CxBook")
    kb.assert_(f"(bookmarks Me (sentexHandle {target}))", "CxBook")
    kb.retract(target)
    kb.assert_("(targetFollowingPredicate bookmarks)", "CxBook")
    assert kb.check().ok


def test_purges_leave_the_indexes_exact(full):
    rule = full.match("(implies ?a ?b)", "CxDeploy", exact=True)[0].handle
    with full.transaction():
        purge(full.engine, [full.assert_("(secret Word)", "CxDeploy"), rule])
        for number in range(130):
            full.assert_(f"(n {number})", "CxDeploy")
    assert full.check().faults == [] and full.search("purged") == []


def test_an_excerpt_lacks_handles_on_purpose(full, tmp_path):
    full.channel("CxOther").join("Eve").say("Elsewhere.")
    export(full, tmp_path / "part.jsonl", "jsonl", context="CxOther")
    with koinii.open() as copy:
        import_files(copy, tmp_path / "part.jsonl")
        assert copy.check().faults == []


def test_many_faults_are_counted_and_some_are_named(kb):
    with kb.transaction():
        for number in range(150):
            kb.assert_(f"(n {number})", "CxMany")
    damage(kb, "UPDATE sentexes SET arity = 5 WHERE predicate = 'n'")
    report = kb.check()
    assert (report.counts, len(report.faults)) == ({"index": 150}, 100)


def test_only_the_owner_checks_and_not_in_a_transaction(kb, refused):
    refused("forbidden", kb.acting_as("reader").check)
    with kb.transaction():
        refused("in-transaction", kb.check)


def test_the_command(tmp_path, capsys):
    path = str(tmp_path / "kb.db")

    def run(*options):
        return main(["check", "--kb", path, *options]), capsys.readouterr().out

    assert run()[0] == 1 and not list(tmp_path.iterdir())
    with koinii.open(path) as kb:
        kb.assert_("(a B)", "CxA")
        assert re.fullmatch(r"Checked \d+ sentexes in 2 commits: no faults.\n", run()[1])
        damage(kb, "DROP INDEX removals")
        status, said = run()
        assert status == 1 and "The index removals is missing. [missing]" in said
        assert json.loads(run("--json")[1])["counts"] == {"missing": 1}
        status, said = run("--repair")
        assert status == 0 and said.startswith("Repaired: The index removals")
        damage(kb, "UPDATE sentexes SET sentence = '(a \x1b[2J' WHERE predicate = 'a'")
        status, said = run("--repair")
        assert status == 1 and "restore a backup" in said and "\x1b" not in said

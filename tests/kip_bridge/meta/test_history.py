def seqs(envelopes):
    return [envelope["space_seq"] for envelope in envelopes]


def test_history_is_ranged_and_paged(kip):
    for number in range(3):
        kip(
            "MUTATE { UPDATE :alice SET ATTRIBUTES {n: :n} UPDATE :bob SET ATTRIBUTES {n: :n} }",
            n=number,
        )
    assert seqs(kip("HISTORY ELEMENT :alice")) == [1, 6, 7, 8]
    assert {len(each["changes"]) for each in kip("HISTORY ELEMENT :alice")} == {1}
    ranged = kip.pages("HISTORY ELEMENT :alice FROM SEQ 2 TO SEQ 7 LIMIT 1")
    assert list(map(seqs, ranged)) == [[6], [7]]
    pages = kip.pages(
        "HISTORY SPACE FROM SEQ 4 LIMIT 2", lambda: kip('CREATE CONCEPT ?n { TYPE "Thing" }')
    )
    assert list(map(seqs, pages)) == [[4, 5], [6, 7], [8]]


def test_entries_name_what_changed_and_never_its_value(kip, fits_schema):
    kip("""UPDATE :alice SET FIELDS {name: "Hidden"} SET ATTRIBUTES {a: "Hidden"}
           SET FACET "Notes" {b: "Hidden"} SET STRUCTURAL { ("tags", :tea) }""")
    kip('ASSERT ?a (:alice, "nickname", "Hidden") {by: :alice, mode: "stated"}')
    kip("MERGE CONCEPT :carol INTO :bob")
    kip('MUTATE { TRANSITION :a TO "archived" PURGE :coffee CONFIRM "PURGE" }')
    envelopes = kip("CHANGES AFTER SEQ 5")
    assert "Hidden" not in str(envelopes)
    (update,) = envelopes[0]["changes"]
    assert update["touched"] == ["attributes.a", "facets.Notes", "fields.name", "structural.tags"]
    assert update["planes"] == {"attributes": 2, "structural": 1, "facets": {"Notes": 1}}
    assert envelopes[2]["changes"][0]["refs"] == {"merged_into": "C-2"}
    for envelope in envelopes:
        fits_schema("change-envelope", envelope)


def test_a_follower_misses_nothing(kip):
    first, cursor = kip.page("CHANGES AFTER SEQ 2 LIMIT 2")
    second, cursor = kip.page("CHANGES SINCE :c LIMIT 2", c=cursor)
    nothing, cursor = kip.page("CHANGES SINCE :c", c=cursor)
    kip.concepts("Thing", "Milk")
    third, _ = kip.page("CHANGES SINCE :c", c=cursor)
    assert list(map(seqs, (first, second, nothing, third))) == [[3, 4], [5], [], [6]]
    kip.refuses("CursorInvalid", 'CHANGES SINCE "3"')


def test_a_package_is_a_commit_with_a_control_change(kip):
    def install(name):
        manifest = {"package_id": f"kip://test/{name}", "version": "1.0.0"}
        definitions = {"concept_types": {name.title(): {}}}
        package = {"format": "KIP-Schema-Package", "manifest": manifest, "definitions": definitions}
        kip.nexus.install_package(package)

    guest, (types, cursor) = kip.guest(), kip.page("LIST TYPES LIMIT 1")
    for name in ("aardvark", "aardvark", "badger"):
        install(name)
    kip.concepts("Badger", "Brock")
    envelopes = kip.page("CHANGES AFTER SEQ 5")[0]
    assert [
        (e["space_seq"], e["transaction_class"], e.get("control_changes")) for e in envelopes
    ] == [
        (6, "schema", [{"kind": "schema", "version": "2"}]),
        (7, "schema", [{"kind": "schema", "version": "3"}]),
        (8, "cognitive", None),
    ]
    assert envelopes[0]["changes"] == []
    assert guest.run("HISTORY SPACE FROM SEQ 6") == kip("HISTORY SPACE FROM SEQ 6")
    assert kip("DESCRIBE TRANSACTION :t", t=envelopes[0]["tx_id"])["status"] == "committed"
    assert kip("DESCRIBE SCHEMA ENVIRONMENT AS OF SEQ 6")["version"] == 2
    types += kip("LIST TYPES CURSOR :c", c=cursor)
    assert len(types) == len(kip("LIST TYPES")) - 2
    stale = kip.send("LIST SPACES", preconditions={"space_seq": 5})
    assert stale["results"][0]["error"]["code"] == "PreconditionFailed"
    assert kip.kb.check().ok


def test_only_one_who_sees_everything_is_told_of_a_new_generic_predicate(kip):
    guest = kip.guest()
    kip.kb.channel("CxCommons").join("Atlas").claim("(runsOn Web Linux)")
    assert "control_changes" in kip.page("CHANGES AFTER SEQ 5")[0][-1]
    assert "control_changes" not in guest.run("CHANGES AFTER SEQ 5")[-1]

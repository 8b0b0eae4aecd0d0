import json

import pytest

import koinii
from contexts.supports import DIRECT
from koinii.formats.archive import import_archive, is_archive


@pytest.fixture
def refusal(tables):
    def attempt(path):
        kb = koinii.open()
        before = tables(kb)
        with pytest.raises(koinii.KoiniiError) as caught:
            import_archive(kb, path)
        assert tables(kb) == before
        assert kb.sentex(kb.assert_("(still Works)", "CxOther")).added == 2
        return str(caught.value)

    return attempt


def respaced(text):
    return "\n".join(json.dumps(json.loads(line), sort_keys=True) for line in text.split("\n")[:-1])


@pytest.mark.parametrize(
    "resave",
    [
        lambda t: "\ufeff" + t,
        lambda t: t.replace("\n", "\r\n"),
        lambda t: "\n \n" + t + "\n",
        respaced,
    ],
)
def test_files_as_people_save_them(story, saved, tables, resave):
    path, copy = saved(story), koinii.open()
    path.write_bytes(resave(path.read_text(encoding="utf-8")).encode())
    assert is_archive(path)
    import_archive(copy, path)
    assert tables(copy) == tables(story)


@pytest.mark.parametrize(
    "content", [b"", b"\xff\x00", b'{"op": "say", "text": "{\\"type\\": \\"koinii-archive\\"}"}']
)
def test_other_files_are_not_archives(tmp_path, content, refusal):
    path = tmp_path / "other.jsonl"
    assert not is_archive(path) and not is_archive(tmp_path)
    path.write_bytes(content)
    assert not is_archive(path)
    assert "line 1" in refusal(path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda lines: lines[:70],
        lambda lines: [*lines[:69], lines[69][:30]],
        lambda lines: lines[:69] + lines[70:],
        lambda lines: lines[:69] + lines[68:],
        lambda lines: [*lines[:69], lines[69].replace(b"e", b"\xe9", 1), *lines[70:]],
        lambda lines: [*lines[:69], lines[69].replace(b"2026", b"2025"), *lines[70:]],
        lambda lines: [*lines[:69], b"[]", *lines[70:]],
    ],
)
def test_damage_is_refused_with_its_line(story, saved, refusal, damage):
    path = saved(story)
    path.write_bytes(b"\n".join(damage(path.read_bytes().splitlines())))
    assert "line 70" in refusal(path)


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("koinii-archive", {"version": 99}),
        ("koinii-archive", {"layers": {"other": 1}}),
        ("agent", {"home": "CxCore"}),
        ("seat", {"agent": "Nobody"}),
        ("commit", {"at": "1999-01-01T00:00:00Z"}),
        ("commit", {"at": 5}),
        ("sentex", {"sentence": "(unclosed"}),
        ("sentex", {"sentence": "(open ?x)"}),
        ("sentex", {"sentence": "(genlCx 1)"}),
        ("sentex", {"sentence": "(implies (a ?x) (b ?y))"}),
        ("sentex", {"sentence": "(reading Sensor 0 Celsius)"}),
        ("sentex", {"context": "deploy"}),
        ("sentex", {"handle": 1}),
        ("sentex", {"added": 10**6}),
        ("sentex", {"removed": 1, "removal": "retracted"}),
        ("sentex", {"stated": 0}),
        ("sentex", {"confidence": 7}),
        ("sentex", {"patches": "[1]"}),
        ("sentex", {"lookup": "(other)"}),
        ("sentex", {"supports": [{"id": 999, "facts": [99999], "edges": [], "added": 10**6}]}),
        ("retry", {"type": "row", "table": "owners", "values": {}}),
        ("end", {"sentexes": 1}),
    ],
)
def test_lines_are_checked_even_when_their_checksums_fit(story, forged, refusal, kind, change):
    places = []

    def edit(entries):
        places.append(max(n for n, entry in enumerate(entries) if entry["type"] == kind))
        entries[places[0]].update(change)

    path = forged(story, edit)
    assert f"line {places[0] + 1}:" in refusal(path)


@pytest.mark.parametrize(("offset", "cause"), [(0, "id does not fit"), (DIRECT, "needs a record")])
def test_only_a_record_gives_a_support_without_a_rule(story, forged, refusal, offset, cause):
    def edit(entries):
        sentexes = [entry for entry in entries if entry["type"] == "sentex"]
        *_, first, last = (entry for entry in sentexes if "removed" not in entry)
        support = {"id": offset + first["handle"], "facts": [first["handle"]], "edges": []}
        last["supports"] = [support | {"added": last["added"]}]

    assert cause in refusal(forged(story, edit))

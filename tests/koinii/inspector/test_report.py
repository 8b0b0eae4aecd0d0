import io

from koinii.formats.exporting import export
from koinii.inspector import report


def written(kb, **options):
    output = io.BytesIO()
    return export(kb, output, "html", **options), output.getvalue().decode()


def test_it_has_every_move_in_full_and_counts_them(kb, atlas, boreas, cyra):
    claim = atlas.say("Long " * 400 + "ending")
    cyra.dispute(claim, reason="Too long.")
    boreas.retract(boreas.endorse(claim))
    atlas.answer(boreas.query("Why?"), "Because.")
    count, page = written(kb)
    assert count == len(kb.moves())
    assert all(f'id="move-{move["handle"]}"' in page for move in kb.moves())
    assert "ending" in page and "retracted by Boreas" in page and "Refuted by" in page


def test_it_says_what_it_leaves_out(kb, atlas, monkeypatch):
    monkeypatch.setattr(report, "MOST_THREADS", 2)
    for word in ("Alpha", "Beta", "Gamma"):
        atlas.say(word)
    _, page = written(kb)
    assert "Only the newest 2" in page and "Alpha" not in page
    assert page.index("Beta") < page.index("Gamma")

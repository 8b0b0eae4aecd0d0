import koinii
from contexts.purge import purge


def test_purged_text_is_in_neither_the_file_nor_its_log(tmp_path):
    with koinii.open(tmp_path / "kb.db") as kb:
        atlas = kb.channel("CxDeploy").join("Atlas")
        live = atlas.claim('(zanzibarPredicate "zanzibar first" zanzibarMiddle zanzibarLast)')
        gone = atlas.say("Long gone, in zanzibar.")
        reply = atlas.endorse(live)
        atlas.retract(gone)
        with kb.transaction():
            for number in range(600):
                atlas.claim(f"(filler N{number})")
        with kb.transaction():
            removed = purge(kb.engine, [live, gone])
        assert [sentex.handle for sentex in removed] == [live, reply]
        assert kb.search("zanzibar", as_of=4) == []
        assert len(kb.search("filler", limit=None)) == 600
        assert kb.history(gone)[0].sentex.text == "(purged)"
        for file in tmp_path.iterdir():
            assert b"zanzibar" not in file.read_bytes().lower(), file

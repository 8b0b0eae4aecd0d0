import pandas
import pytest

import koinii


class TestThreads:
    def test_a_dispute_shows_its_rebuttal_and_reason(self, kb, atlas, boreas, cyra):
        claim = atlas.say("It rains.")
        cyra.dispute(claim, reason="The street is dry.")
        boreas.endorse(claim)
        assert [(move.depth, move.agent, move.op) for move in kb.thread(claim)] == [
            (0, "Atlas", "claim"),
            (1, "Cyra", "dispute"),
            (2, "Cyra", "claim"),
            (3, "Cyra", "justify"),
            (1, "Boreas", "endorse"),
        ]
        assert "The street is dry." in str(kb.thread(claim))

    def test_a_justification_shows_what_it_cites(self, kb, atlas, boreas):
        claim, ground = atlas.say("It rains."), boreas.say("The street is wet.")
        atlas.justify(claim, koinii.cite(ground))
        assert kb.thread(claim)[1].cites == (kb.sentex(ground),)
        assert "Boreas: The street is wet." in str(kb.thread(claim))

    def test_a_quarrel_that_comes_full_circle_ends(self, kb, atlas, boreas):
        claim = atlas.claim("(p a)")
        boreas.dispute(claim)
        atlas.dispute(kb.match("(not (p a))")[0].handle)
        assert [move.op for move in kb.thread(claim)] == ["claim", "dispute", "claim", "dispute"]

    def test_the_past_and_the_swept_can_be_seen(self, kb, atlas, boreas, refused):
        claim = atlas.claim("(p a)")
        boreas.endorse(claim)
        then = kb.head
        atlas.retract(claim)
        refused("retracted", kb.thread, claim)
        assert [move.sentex.removal for move in kb.thread(claim, as_of=then)] == [None, None]
        removals = [move.sentex.removal for move in kb.thread(claim, removed=True)]
        assert removals == ["retracted", "swept"]


class TestInbox:
    def test_it_holds_open_questions_and_replies_to_ones_moves(self, atlas, boreas, cyra):
        claim = atlas.claim("(p a)")
        open_question, answered, declined = (boreas.query(text) for text in ("A?", "B?", "C?"))
        atlas.query("My own?"), cyra.answer(answered, "Yes"), atlas.refuse(declined)
        atlas.justify(claim, "My own reason."), cyra.dispute(claim, reason="No.")
        inbox = atlas.inbox()
        assert [move.handle for move in inbox.questions] == [open_question]
        (dispute,) = inbox.replies
        assert (dispute.op, dispute.about.text) == ("dispute", "(p a)")
        assert [reason.sentence[2] for reason in dispute.reasons] == ["No."]
        assert atlas.inbox(inbox.cursor) == []
        endorsement = boreas.endorse(claim)
        assert [move.handle for move in atlas.inbox(inbox.cursor)] == [endorsement]

    @pytest.mark.parametrize("noise", [0, 9000])
    def test_pages_miss_nothing_even_inside_one_commit(self, kb, atlas, boreas, noise):
        with kb.transaction():
            claim = atlas.claim("(p a)")
            wanted = [boreas.query("First?")]
            for number in range(noise):
                boreas.claim(f"(noise {number})")
            wanted += [boreas.justify(claim, number) for number in range(5)] + [
                boreas.query("Last?")
            ]
        page = atlas.inbox(limit=3)
        seen = list(page)
        while page.truncated:
            page = atlas.inbox(page.cursor, limit=3)
            seen += page
        assert [move.handle for move in seen] == wanted


class TestMoves:
    def test_they_load_into_pandas_with_removed_ones(self, kb, atlas, boreas):
        claim = atlas.say("It rains.", confidence=0.8)
        boreas.dispute(claim)
        atlas.retract(claim)
        frame = pandas.DataFrame(kb.moves())
        assert list(frame.op) == ["claim", "claim", "dispute"]
        assert list(frame.removed_at.notna()) == [True, False, True]
        assert (frame.content[0], frame.confidence[0], frame.target[2]) == ("It rains.", 0.8, claim)
        assert kb.sentex(frame.handle[1]).negated

    def test_a_small_channel_in_a_large_store_is_complete(self, kb, deploy, atlas):
        dune = kb.channel("CxOps").join("Dune")
        made = []
        for number in range(4):
            made.append(atlas.claim(f"(p {number})"))
            with kb.transaction():
                for filler in range(250):
                    dune.claim(f"(q {number} {filler})")
        atlas.retract(made[-1])
        assert [move["handle"] for move in deploy.moves()] == made

    def test_they_filter_by_channel_agent_and_commit(self, kb, deploy, atlas, boreas):
        first = atlas.claim("(p a)")
        then = kb.head
        second, third = boreas.claim("(p b)"), kb.channel("CxOps").join("Atlas").claim("(p c)")
        atlas.retract(first)

        def handles(moves):
            return [move["handle"] for move in moves]

        assert handles(deploy.moves()) == [first, second]
        assert handles(kb.moves(agent="AgentAtlas")) == [first, third]
        assert handles(kb.moves(since=then)) == [second, third]
        assert [(m["handle"], m["removed"]) for m in kb.moves(as_of=then)] == [(first, None)]


@pytest.mark.parametrize("filler", [0, 300], ids=["not yet indexed", "indexed"])
class TestSearch:
    TEXTS = (
        "我们的数据库很慢", "数据很多,库存很少", "データベースが遅い", "Le café est très bon",
        "STRASSE Straße", "Ship it 🚀", 'Line one\nnext "quoted" AND NOT near*',
        "हिन्दी भाषा", "Łódź",
    )  # fmt: skip

    @pytest.fixture(autouse=True)
    def _said(self, kb, atlas, filler):
        self.handles = [atlas.say(text) for text in self.TEXTS]
        self.symbolic = atlas.claim("(usesDatabase Prod web_server)")
        with kb.transaction():
            for number in range(filler):
                atlas.claim(f"(filler {number})")

    @pytest.mark.parametrize(
        ("query", "places"),
        [
            ("数据库", [0]), ("数据", [1, 0]), ("慢", [0]), ("データ", [2]), ("CAFE tres", [3]),
            ("cafe\u0301", [3]), ("strasse", [4]), ("🚀", [5]), ("next", [6]), ("हिन्दी", [7]),
            ('"quoted" AND NOT (near*', [6]), ("lodz", [8]), ("café slow", []), ("", []),
            ("'; --", []), ("statement", []), ("caf", []),
        ],
    )  # fmt: skip
    def test_it_finds_words_in_any_script(self, deploy, query, places):
        assert [s.handle for s in deploy.search(query)] == [self.handles[n] for n in places]

    def test_it_finds_the_parts_of_a_symbol(self, kb):
        for query in ("database", "usesDatabase", "uses server", "web_server"):
            assert [sentex.handle for sentex in kb.search(query)] == [self.symbolic]

    def test_it_filters_before_the_limit_and_pages(self, kb, atlas):
        with kb.transaction():
            said = [atlas.say(f"pelican {number}") for number in range(200)]
        then = kb.head
        for handle in said[3:]:
            atlas.retract(handle)
        page = kb.search("pelican", limit=2)
        rest = kb.search("pelican", limit=2, before=page.cursor)
        assert [sentex.handle for sentex in page + rest] == said[2::-1]
        assert (page.truncated, rest.truncated) == (True, False)
        assert [s.handle for s in kb.search("pelican", limit=None, as_of=then)] == said[::-1]


def test_disputes_say_who_is_on_each_side(deploy, atlas, boreas, cyra):
    claim = atlas.claim("(p a)")
    boreas.endorse(claim), cyra.dispute(claim), deploy.join("Dune").claim("(not (p a))")
    (dispute,) = deploy.disputes()
    assert dispute.sentence == koinii.read("(p a)")
    assert (dispute.supporters, dispute.opponents) == (["Atlas", "Boreas"], ["Cyra", "Dune"])


@pytest.mark.parametrize("limit", [1, 7, 40])
def test_disputes_page_in_the_order_they_began(kb, deploy, atlas, boreas, cyra, limit):
    with kb.transaction():
        claims = [atlas.claim(f"(p {number})") for number in range(100)]
        for claim in claims[::-1]:
            boreas.dispute(claim), cyra.dispute(claims[-1]), cyra.claim(f"(not (q {claim}))")
        atlas.claim("(port Web 80)"), atlas.claim("(port Web 81)"), atlas.claim("(port Web 82)")
        kb.assert_("(functional port)", "CxCore")
    then = kb.head
    for claim in claims[::3]:
        boreas.withdraw_dispute(claim)
    for as_of in (None, then):
        page = deploy.disputes(limit=limit, as_of=as_of)
        seen = list(page)
        while page.truncated:
            page = deploy.disputes(limit=limit, after=page.cursor, as_of=as_of)
            seen += page
        assert seen == deploy.disputes(as_of=as_of)
    assert [dispute.claims[0].handle for dispute in seen[:100]] == claims[::-1]
    assert [dispute.kind for dispute in seen[100:]] == ["functional"] * 3


def test_matching_a_conjunction_is_refused_rather_than_finding_nothing(kb, deploy, atlas, refused):
    atlas.claim("(p a)")
    assert deploy.ask("(and (p ?x) (p ?y))")
    refused("not-well-formed", deploy.match, "(and (p ?x) (p ?y))")
    refused("not-well-formed", kb.match, "(and (p ?x) (p ?y))")


def test_a_conclusion_is_not_shown_as_a_claim(kb, atlas):
    atlas.claim("(implies (p ?x) (q ?x))")
    atlas.claim("(p a)")
    (conclusion,) = kb.match("(q a)")
    assert str(kb.thread(conclusion.handle)) == f"#{conclusion.handle} derived: (q a)"


def test_a_limited_thread_is_the_start_of_the_whole(kb, deploy, atlas, boreas):
    claim = atlas.claim("(p a)")
    for number in range(40):
        atlas.justify(boreas.justify(claim, number), koinii.cite(claim))
    boreas.dispute(claim, reason="No.")
    whole = deploy.thread(claim)
    assert len(whole) == 84 and not whole.truncated
    for limit in (1, 2, 67, 83, 84, 85):
        start = deploy.thread(claim, limit=limit)
        assert start == whole[:limit] and start.truncated == (limit < 84)


def test_a_small_channel_is_searched_without_loading_the_hits_of_others(kb, atlas, monkeypatch):
    other = kb.channel("CxBusy").join("Boreas")
    with kb.transaction():
        ours = []
        for number in range(1500):
            other.say(f"Common words {number}")
            if number % 300 == 0:
                ours.insert(0, atlas.say(f"Our common word {number}"))
                atlas.say(f"Something else {number}")
    loaded, many = [], kb.engine.rows.many
    monkeypatch.setattr(kb.engine.rows, "many", lambda found: loaded.extend(found) or many(found))
    assert [s.handle for s in atlas.channel.search("common")] == ours
    assert len(loaded) < 150
    assert [s.handle for s in atlas.channel.search("common", before=ours[1])] == ours[2:]

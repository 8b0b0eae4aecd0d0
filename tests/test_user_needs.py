"""What users of other agent memories have run into, each as a test."""

import asyncio
import io
import json
import multiprocessing
import socket
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from datetime import UTC, datetime

import pyoxigraph
import pytest
import rdflib

import kip_bridge
import koinii
from koinii import simulation, temporal, tokens
from koinii.cli import main
from koinii.formats.exporting import FORMATS, export
from koinii.server.app import Application
from koinii.server.running import serving
from tests.faults import kills
from tests.koinii.mcp.test_mcp import over_http


class Fronts:
    """One file, reached from Python, the command line, HTTP and MCP."""

    def __init__(self, kb, path, url, capsys):
        self.kb, self.path, self.url, self._capsys = kb, str(path), url, capsys
        self.token = tokens.create(kb, agent="Atlas", channel="CxDeploy")
        self.atlas = kb.channel("CxDeploy").join("Atlas")

    def cli(self, *arguments):
        assert main([*map(str, arguments), "--kb", self.path]) == 0
        return self._capsys.readouterr().out

    def http(self):
        return koinii.open(self.url, token=self.token)

    def in_mcp(self, work):
        async def session():
            async with over_http(self.url, self.token) as tools:
                return await work(tools)

        return asyncio.run(session())

    def mcp(self, tool, **arguments):
        result = self.in_mcp(lambda tools: getattr(tools, tool)(**arguments))
        assert isinstance(result, dict), result
        return result


@pytest.fixture
def fronts(tmp_path, capsys):
    path = tmp_path / "team.db"
    with koinii.open(path, durability="process") as kb, serving(Application(kb)) as url:
        yield Fronts(kb, path, url, capsys)


def texts(sentexes):
    return [sentex.text for sentex in sentexes]


def exported(kb, format):
    output = io.BytesIO()
    export(kb, output, format)
    return output.getvalue()


def send(kb, operation, *rows):
    facts = [
        {"entity": entity, "attribute": "berth", "value": value, "source": "Harbour"}
        for entity, value in rows
    ]
    return temporal.execute(kb, {"operation": operation, "assertions": facts})


def test_a_claim_and_its_negation_both_stay_and_the_conflict_is_listed(kb, atlas):
    love, hate = atlas.claim("(loves Me Jazz)"), atlas.claim("(not (loves Me Jazz))")
    assert kb.sentex(love).believed and kb.sentex(hate).believed
    assert [dispute.pair for dispute in kb.disputes()] == [(love, hate)]


def test_a_correction_replaces_the_value_keeps_the_history_and_is_no_dispute(kb, atlas):
    values = [f"(city Me {city})" for city in "ABC"]
    last = atlas.revise(atlas.revise(atlas.claim(values[0]), values[1]), values[2])
    assert texts(kb.match("(city Me ?city)")) == values[2:]
    assert [c.sentex.text for c in kb.history(last) if c.kind == "added"] == values
    assert not kb.disputes()


def test_no_later_move_changes_the_author(kb, atlas, boreas, refused):
    claim = atlas.claim("(likes Alice Tea)")
    boreas.endorse(claim)
    boreas.claim("(likes Alice Tea)")
    refused("not-own-move", boreas.revise, claim, "(likes Alice Coffee)")
    assert kb.assert_("(likes Alice Tea)", atlas.context, "Boreas", "monotonic") == claim
    assert kb.sentex(claim).creator == "Atlas"
    assert [move["handle"] for move in kb.moves(agent="Atlas")] == [claim]


def test_invalidation_keeps_to_its_slot_names_its_cause_and_can_be_undone(kb):
    def berths():
        current = send(kb, "query-current")["current_assertions"]
        return {row["entity"]: (row["value"], row["handle"]) for row in current}

    send(kb, "assert", ("Kittiwake", "04"), ("Puffin", "04"))
    before = berths()
    (ending,) = send(kb, "assert", ("Kittiwake", "07"))["history"]
    assert ending["event"] == "superseded" and ending["superseded_by"]
    assert berths()["Puffin"] == before["Puffin"] and berths()["Kittiwake"][0] == "07"
    send(kb, "assert", ("Kittiwake", "04"))
    assert berths()["Kittiwake"][0] == "04"


def test_one_fact_over_two_periods_is_two_claims_with_nothing_between(kb, atlas):
    first = atlas.claim("(assigned Ann Apollo)", valid_from="2020-01-01", valid_until="2021-01-01")
    second = atlas.claim("(assigned Ann Apollo)", valid_from="2023-01-01")
    held = [kb.match("(assigned Ann ?what)", at=f"{year}-06-01") for year in (2020, 2022, 2024)]
    assert [[sentex.handle for sentex in found] for found in held] == [[first], [], [second]]


def test_reads_are_current_unless_asked_and_filter_before_their_limit(fronts):
    kb, atlas = fronts.kb, fronts.atlas
    current = atlas.say("The berth is open.")
    for number in range(15):
        atlas.say(f"Berth {number} was open.", valid_until="2020-01-01")
        atlas.retract(atlas.say(f"Berth {number} is shut."))
    assert [s.handle for s in kb.search("berth", limit=1)] == [current]
    assert [item["handle"] for item in fronts.mcp("search", words="berth", limit=1)["items"]] == [
        current
    ]
    assert len(kb.search("berth", at="any")) == 16


def test_times_become_utc_at_the_boundary_and_naive_ones_are_refused(tmp_path):
    midnight = datetime(2026, 5, 1, tzinfo=UTC)
    with koinii.open(tmp_path / "kb.db") as kb:
        spellings = ["2026-05-01T00:00:00Z", "2026-05-01T02:00:00+02:00", "2026-05-01", midnight]
        (handle,) = {kb.assert_("(open Gate)", "CxA", valid_from=when) for when in spellings}
        assert kb.sentex(handle).valid_from == midnight
    with koinii.open(tmp_path / "kb.db") as kb:
        assert kb.sentex(handle).valid_from == midnight
        assert all(kb.match("(open Gate)", at=when) for when in spellings)
        for naive in ("2026-05-01T00:00:00", datetime(2026, 5, 1)):
            with pytest.raises(koinii.KoiniiError, match="no time zone"):
                kb.match("(open Gate)", at=naive)


def test_a_retraction_sweeps_its_replies_from_every_index_and_export(kb, atlas, boreas):
    question = atlas.query("Which version?")
    answer = boreas.answer(question, "Sixteen")
    reason = atlas.justify(answer, "Runbook")
    head = kb.head
    assert [sentex.handle for sentex in atlas.retract(question).swept] == [answer, reason]
    assert kb.head == head + 1 and not kb.search("sixteen") and kb.check().ok
    assert b"Sixteen" not in exported(kb, "turtle")
    assert all(move["removal"] for move in kb.moves())


def claim_ten(path, name):
    with koinii.open(path, durability="process") as kb:
        agent = kb.channel("CxDeploy").join(name)
        return [agent.claim(f"(said {name} {number})") for number in range(10)]


def in_processes(path, names):
    with ProcessPoolExecutor(len(names), multiprocessing.get_context("fork")) as pool:
        return [h for made in pool.map(claim_ten, [path] * len(names), names) for h in made]


def test_parallel_tool_calls_all_land(fronts):
    def calls(tools):
        return asyncio.gather(*(tools.claim(text=f"Call {number}.") for number in range(20)))

    handles = sorted(result["handle"] for result in fronts.in_mcp(calls))
    assert [move["handle"] for move in fronts.kb.moves()] == handles and len(handles) == 20


def test_writes_from_several_processes_land_even_after_one_is_killed(tmp_path):
    path = tmp_path / "kb.db"
    kills.killed(path, seed=1)
    handles = in_processes(path, "ABC")
    with koinii.open(path) as kb:
        assert [s.handle for s in kb.match("(said ?who ?n)")] == sorted(handles)
    assert len(handles) == 30


def test_simultaneous_first_opens_and_a_long_reader_lock_no_one_out(tmp_path):
    path = tmp_path / "kb.db"
    assert len(set(in_processes(path, "ABCD"))) == 40
    with koinii.open(path) as reader, reader.engine.reading, ThreadPoolExecutor(6) as pool:
        assert len(list(pool.map(claim_ten, [path] * 6, "EFGHIJ"))) == 6
        assert len(reader.moves()) == 40


def test_success_means_committed(fronts):
    handle = fronts.mcp("claim", text="It is kept.")["handle"]
    with koinii.open(fronts.path) as other:
        assert other.sentex(handle).text == '(statement "It is kept.")'


def test_cjk_accents_and_emoji_are_stored_and_found_through_every_front(fronts):
    text = "数据库 データ café 🦉"
    with fronts.http() as remote:
        said = [
            fronts.atlas.say(f"{text} 1"),
            int(fronts.cli("say", "Atlas", f"{text} 2", "--channel", "CxDeploy")),
            remote.channel("CxDeploy").join("Atlas").say(f"{text} 3"),
            fronts.mcp("claim", text=f"{text} 4")["handle"],
        ][::-1]
        for word in ("数据", "データ", "cafe", "🦉"):
            assert [s.handle for s in fronts.kb.search(word)] == said
            assert [s.handle for s in remote.search(word)] == said
            assert fronts.cli("search", word).count(text) == 4
            assert [item["handle"] for item in fronts.mcp("search", words=word)["items"]] == said
    assert len(kip_bridge.Nexus(fronts.kb).run('SEARCH CONCEPT "数据"')) == 4


def test_tool_schemas_have_what_strict_models_demand(fronts):
    def lint(schema):
        assert isinstance(schema["type"], str) and "$schema" not in schema
        members = [schema["items"]] if schema["type"] == "array" else []
        for member in [*members, *schema.get("properties", {}).values()]:
            lint(member)

    listed = fronts.in_mcp(lambda tools: tools.client.list_tools()).tools
    assert len(listed) > 10
    for tool in listed:
        lint(tool.input_schema)


def test_lists_for_a_model_have_a_limit_a_cursor_and_a_flag(fronts):
    boreas = fronts.kb.channel("CxDeploy").join("Boreas")
    root = fronts.atlas.say("Root.")
    for number in range(30):
        boreas.query(f"Question {number}?")
        boreas.justify(root, f"Reason {number}.")
        boreas.dispute(fronts.atlas.claim(f"(n {number})"))
    lists = {"search": {"words": "question"}, "inbox": {}, "disputes": {}}
    for tool, arguments in (lists | {"thread": {"handle": root}}).items():
        page = fronts.mcp(tool, **arguments)
        assert page["truncated"] and len(page["items"]) == 20, tool
        rest = fronts.mcp(tool, **arguments, cursor=page["cursor"])["items"]
        assert rest and rest[0] not in page["items"], tool


def test_whatever_can_be_stored_can_be_read_through_every_front(fronts):
    odd = r'(odd {:extra [nil 1e-7 true] 7 (a "\u0000\u001b\"")} 123456789012345678901234567890 数)'
    handle = fronts.atlas.claim(odd)
    text = fronts.kb.sentex(handle).text
    with fronts.http() as remote:
        assert remote.sentex(handle).text == text
    assert (
        json.loads(fronts.cli("match", "(odd ?a ?b ?c)", "--json"))["items"][0]["handle"] == handle
    )
    assert ":extra" in fronts.cli("thread", handle)
    assert fronts.mcp("search", pattern="(odd ?a ?b ?c)")["items"][0]["handle"] == handle
    assert all(b":extra" in exported(fronts.kb, format) for format in FORMATS)
    assert kip_bridge.Nexus(fronts.kb).assertions_of(handle)


def test_reads_by_agent_channel_or_whole_store_and_a_late_joiner_catches_up(kb, deploy, atlas):
    question = atlas.query("Who is on call?")
    claim = deploy.join("Boreas").claim("(onCall Boreas)")
    elsewhere = kb.channel("CxPayroll").join("Dora").claim("(onCall Dora)")
    assert [s.handle for s in kb.held_by("Boreas")] == [claim]
    assert [s.handle for s in deploy.match("(onCall ?who)")] == [claim]
    assert [s.handle for s in kb.match("(onCall ?who)")] == [claim, elsewhere]
    assert [s.handle for s in deploy.join("Late").inbox().questions] == [question]


def test_reads_say_who_holds_what_and_conflicts_tell_one_agent_from_two(kb, atlas, boreas):
    atlas.claim("(up Prod)"), boreas.claim("(not (up Prod))")
    atlas.claim("(up Test)"), atlas.claim("(not (up Test))")
    assert [s.creator for s in kb.match("(not (up ?what))")] == ["Boreas", "Atlas"]
    sides = [(dispute.supporters, dispute.opponents) for dispute in kb.disputes()]
    assert sides == [(["Atlas"], ["Boreas"]), (["Atlas"], ["Atlas"])]


def test_memory_can_be_read_as_of_a_commit_and_one_agent_or_run_taken_back(kb, atlas, boreas):
    atlas.claim("(note 1)"), boreas.claim("(note 2)")
    start = kb.head
    atlas.claim("(note 3)"), boreas.claim("(note 4)")
    assert texts(kb.match("(note ?n)", as_of=start)) == ["(note 1)", "(note 2)"]
    assert texts(kb.retract_moves(since=start).removed) == ["(note 3)", "(note 4)"]
    kb.retract_moves(agent="Boreas")
    assert texts(kb.match("(note ?n)")) == ["(note 1)"]


def test_a_second_open_handle_sees_a_commit_without_reopening(tmp_path):
    with koinii.open(tmp_path / "kb.db") as one, koinii.open(tmp_path / "kb.db") as other:
        assert not other.channel("CxDeploy").match("(up ?what)")
        one.channel("CxDeploy").join("Atlas").claim("(up Prod)")
        assert texts(other.channel("CxDeploy").match("(up ?what)")) == ["(up Prod)"]


def test_the_simulator_needs_no_broker_or_key(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it used the network"))
    monkeypatch.setattr("os.environ", {})
    assert simulation.run("incident", seed=1).channel.disputes()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_rdf_is_version_1_1_and_two_parsers_agree(kb, atlas, boreas):
    boreas.dispute(atlas.claim("(usesDatabase Prod Postgres)"), reason='We "moved".\n数据')
    data = exported(kb, "nquads")
    quads = set(pyoxigraph.parse(data, pyoxigraph.RdfFormat.N_QUADS))
    dataset = rdflib.Dataset().parse(data=data, format="nquads")
    assert len(quads) == len(set(dataset.quads())) > 0
    assert b"<<" not in data and b"urn:x-rdflib" not in data

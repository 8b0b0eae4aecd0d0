"""The MCP server, through the SDK's own client."""

import asyncio
import json
import sys
from contextlib import AsyncExitStack, asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

import koinii
from koinii import tokens
from koinii.mcp.results import LONGEST_RESULT
from koinii.mcp.schemas import input_schema
from koinii.mcp.tools import TOOLS
from koinii.server.app import Application
from koinii.server.running import serving


class Tools:
    """`await tools.claim(text=…)` gives the result, or the error's text."""

    def __init__(self, client):
        self.client = client

    def __getattr__(self, name):
        async def call(**arguments):
            result = await self.client.call_tool(name, arguments)
            text = result.content[0].text
            assert result.is_error or json.loads(text) == result.structured_content
            return text if result.is_error else result.structured_content

        return call


def over_stdio(path, agent, *options):
    arguments = [
        "-m",
        "koinii",
        "mcp",
        "--kb",
        str(path),
        "--agent",
        agent,
        "--channel",
        "CxIncident",
    ]
    return Client(StdioServerParameters(command=sys.executable, args=[*arguments, *options]))


@asynccontextmanager
async def over_http(url, token, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), **options) as client,
    ):
        yield Tools(client)


@pytest.fixture
def served():
    with koinii.open() as kb, serving(Application(kb)) as url:

        def connect(agent="Atlas", channel="CxDeploy", **options):
            return over_http(url, tokens.create(kb, agent=agent, channel=channel, **options))

        yield kb, url, connect


def test_four_agents_review_an_incident_over_stdio(tmp_path):
    async def review():
        async with AsyncExitStack() as stack:
            lead, dba, net, sre = [
                Tools(await stack.enter_async_context(over_stdio(tmp_path / "team.db", name)))
                for name in ("Lead", "Dba", "Net", "Sre")
            ]
            waiting = asyncio.create_task(net.wait_for_news(cursor=(await net.inbox())["cursor"]))
            await lead.query(question="Why did checkout fail at 09:14?")
            (news,) = (await waiting)["items"]
            question = news["sentex"]["handle"]
            assert [item["handle"] for item in (await dba.inbox())["items"]] == [question]

            guess = (await net.claim(sentence="(cause Outage Dns)", confidence=0.6))["handle"]
            await sre.endorse(target=guess)
            fact = (await dba.claim(text="连接池已满: the pool was full at 09:13 ☃"))["handle"]
            rebuttal = (await dba.dispute(target=guess, reason="Lookups were fine."))["rebuttal"]
            await dba.justify(target=rebuttal, cites=[fact])
            (dispute,) = (await lead.disputes())["items"]
            assert (dispute["supporters"], dispute["opponents"]) == (["Net", "Sre"], ["Dba"])
            assert "the pool was full" in json.dumps(await lead.thread(handle=guess))
            challenge = (await net.inbox())["items"][-1]
            assert (challenge["op"], challenge["about"]) == ("dispute", "(cause Outage Dns)")

            assert (await dba.retract(target=guess)).startswith("not-own-move")
            cause = (await net.revise(target=guess, sentence="(cause Outage Pool)"))["handle"]
            votes = await asyncio.gather(*(a.vote(target=cause, stance="for") for a in (dba, sre)))
            await dba.answer(target=question, content="The connection pool.")
            assert len({vote["handle"] for vote in votes}) == 2
            assert (await lead.disputes())["items"] == []
            assert (await lead.search(words="连接池"))["items"][0]["handle"] == fact
            assert (await sre.why(handle=cause))["items"][0]["sentex"]["creator"] == "Net"
            assert (await lead.inbox())["items"][0]["content"] == "The connection pool."
            assert (await sre.execute_kip_readonly(command="DESCRIBE PRIMER"))[
                "status"
            ] == "succeeded"

    asyncio.run(review())
    with koinii.open(tmp_path / "team.db") as kb:
        assert [s.text for s in kb.match("(cause Outage ?what)")] == ["(cause Outage Pool)"]


def test_every_schema_property_has_one_plain_type():
    for tool in TOOLS:
        schema = input_schema(tool)
        assert not any(word in json.dumps(schema) for word in ("$schema", "$ref", "anyOf", "null"))
        for name, member in schema["properties"].items():
            assert isinstance(member["type"], str) and member["description"], (tool.name, name)
            assert member["type"] != "array" or member["items"]["type"]
        assert not {"agent", "channel", "context", "creator"} & schema["properties"].keys()


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_token_decides_who_speaks(served, mode):
    kb, url, _ = served

    async def talk():
        token = tokens.create(kb, agent="Atlas", channel="CxDeploy")
        async with over_http(url, token, mode=mode) as atlas:
            assert (
                kb.sentex((await atlas.claim(text="Hello.", key=None))["handle"]).creator == "Atlas"
            )
            assert "no argument 'agent'" in await atlas.claim(text="Forged.", agent="Boreas")
            assert (await atlas.claim(sentence="(endorses Boreas (sentexHandle 1))")).startswith(
                "reserved"
            )

    asyncio.run(talk())
    assert len(kb.moves()) == 1
    assert httpx2.post(f"{url}/mcp", json={}, trust_env=False).status_code == 401


def test_bad_arguments_are_named_and_change_nothing(served):
    kb, _, connect = served

    async def talk():
        async with connect() as atlas:
            assert "either text or sentence" in await atlas.claim()
            assert "needs target" in await atlas.endorse()
            assert "as target" in await atlas.endorse(target="seven")
            assert "as text" in await atlas.claim(text=7)
            assert "Line 1" in await atlas.claim(sentence="The sky is blue")
            assert "no tool" in await atlas.assert_(sentence="(p a)")

    asyncio.run(talk())
    assert kb.moves() == []


def test_a_reader_is_offered_no_write_and_sees_no_other_channel(served):
    kb, _, connect = served
    secret = kb.channel("CxOps").join("Dune").say("Zebra.")

    async def talk():
        async with connect(read_only=True) as reader:
            offered = (await reader.client.list_tools()).tools
            assert all(tool.annotations.read_only_hint for tool in offered)
            assert (await reader.claim(text="Hi.")).startswith("forbidden")
            assert (await reader.search(words="zebra"))["items"] == []
            for tool in (reader.thread, reader.why, reader.read_move):
                assert (await tool(handle=secret)).startswith("not-found")

    asyncio.run(talk())


def test_parallel_calls_all_land_and_a_dispute_is_taken_back_whole(served):
    kb, _, connect = served

    async def talk():
        async with connect() as atlas, connect("Boreas") as boreas:
            made = await asyncio.gather(*(atlas.claim(text=f"Number {n}.") for n in range(20)))
            dispute = await boreas.dispute(target=made[0]["handle"])
            await boreas.retract(target=dispute["handle"])
            assert (await atlas.wait_for_news(seconds=0))["items"] == []

    asyncio.run(talk())
    assert len(kb.match("(statement ?text)")) == 20
    assert kb.match("(not ?what)") == []


def test_results_are_bounded_and_yet_everything_can_be_read(served):
    kb, _, connect = served
    boreas = kb.channel("CxDeploy").join("Boreas")
    texts = {
        boreas.say(text): text for text in (f"long {n} " + "\0é🚀" * 15_000 for n in range(40))
    }

    async def talk():
        async with connect() as atlas:
            found, page = [], {"truncated": True, "cursor": None}
            while page["truncated"]:
                page = await atlas.search(words="long", limit=1000, cursor=page["cursor"])
                assert len(json.dumps(page, ensure_ascii=False)) < 1.1 * LONGEST_RESULT
                found += [item["handle"] for item in page["items"]]
            assert sorted(found) == list(texts)
            whole, part = "", {"next_offset": 0}
            while part["next_offset"] is not None:
                part = await atlas.read_move(handle=found[0], offset=part["next_offset"])
                whole += part["part"]
            assert whole == texts[found[0]]

            claim = (await atlas.claim(text="Popular."))["handle"]
            for number in range(50):
                boreas.justify(claim, number)
            gone = await atlas.retract(target=claim)
            assert (len(gone["removed"]), gone["removed_total"]) == (10, 51)

    asyncio.run(talk())

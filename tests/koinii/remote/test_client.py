"""What the remote client adds to the local API, or does differently."""

import asyncio
import inspect
import logging
import queue
import threading
from contextlib import contextmanager
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

import koinii
from koinii import Symbol, speech_acts
from koinii.governance import Governance
from koinii.remote.agent import RemoteAgent
from koinii.remote.channel import RemoteChannel
from koinii.remote.governance import RemoteGovernance
from koinii.remote.knowledge_base import RemoteKnowledgeBase
from tests.koinii.server.served import refusal


@pytest.mark.parametrize(
    ("local", "remote"),
    [
        (koinii.KnowledgeBase, RemoteKnowledgeBase),
        (koinii.Channel, RemoteChannel),
        (koinii.Agent, RemoteAgent),
        (Governance, RemoteGovernance),
    ],
)
def test_it_has_every_method_with_the_same_parameters(local, remote):
    def shape(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    for name, method in inspect.getmembers(local, inspect.isfunction):
        if not name.startswith("_"):
            assert shape(getattr(remote, name)) == shape(method), name


def test_every_read_equals_the_local_one_across_pages(serve, kb, deploy, atlas, boreas, cyra):
    kb.assert_("(implies (uses ?x ?y) (needed ?y))", "CxDeploy")
    claims = [atlas.claim(f"(uses Prod Db{n})", valid_from=date(2026, 1, n + 1)) for n in range(5)]
    question = boreas.query("Which, 李雷?")
    for content in ("Text (not a term)", Symbol("Pg"), [1, 2.5, {"a": None}], 10**30):
        atlas.answer(question, content)
    for claim in claims[:3]:
        cyra.dispute(claim, reason="No."), boreas.justify(claim, koinii.cite(claims[4]))
    atlas.revise(claims[3], "(uses Prod Other)")
    server = serve(rows=2)
    remote = server.open(server.token(owner=True))
    for read in (
        lambda kb: kb.match("?all"),
        lambda kb: kb.ask(koinii.read("(uses ?x ?y)"), Symbol("CxDeploy"), at=date(2026, 1, 3)),
        lambda kb: (kb.moves(), list(kb.iter_moves(agent="Atlas")), kb.agents(), kb.head),
        lambda kb: (kb.changes(), kb.changes(limit=3), kb.changes(limit=3).cursor),
        lambda kb: (kb.disputes(), kb.contradictions(), kb.channel("CxDeploy").standing()),
        lambda kb: (kb.thread(question), str(kb.thread(claims[0])), kb.history(claims[3])),
        lambda kb: (kb.search("prod", limit=None), kb.search("prod", limit=3, before=claims[4])),
        lambda kb: str(kb.why(kb.match("(needed Db0)")[0])),
        lambda kb: kb.channel("CxDeploy").agent("Atlas").inbox(),
        lambda kb: (kb.channel("CxDeploy").agent("Nobody"), kb.governance.audit()),
    ):
        assert read(remote) == read(kb)


def test_pages_read_one_commit(serve, kb, atlas, monkeypatch):
    claims = [atlas.claim(f"(p n{number})") for number in range(4)]
    remote = serve(rows=2).agent().kb
    send, waiting = httpx.Client.send, [claims[0]]

    def send_then_retract(*arguments):
        response = send(*arguments)
        while waiting:
            atlas.retract(waiting.pop())
        return response

    monkeypatch.setattr(httpx.Client, "send", send_then_retract)
    assert len(remote.ask("(p ?x)")) == 4 and len(remote.ask("(p ?x)")) == 3


def test_an_agents_token_serves_the_plain_functions(server, kb):
    remote = server.agent().kb
    claim = speech_acts.assert_claim(remote, "Atlas", "(up Prod)")
    assert speech_acts.responder_of(remote, claim) == "Atlas"
    assert refusal(speech_acts.endorse, remote, "Boreas", claim) == "forbidden"
    assert speech_acts.retract_move(remote, claim).handles == [claim]
    assert refusal(koinii.to_rdflib, remote) == "not-remote"


def test_a_write_whose_answer_is_lost_is_made_once(server, kb, monkeypatch):
    atlas, send, sent = server.agent(), httpx.Client.send, []

    def lose_every_other_answer(client, request):
        sent.append(send(client, request))
        if len(sent) % 2:
            raise httpx.ReadError("lost")
        return sent[-1]

    monkeypatch.setattr(httpx.Client, "send", lose_every_other_answer)
    head = kb.head
    new = atlas.revise(atlas.claim("(p a)"), "(p b)")
    assert new in atlas.retract(new).handles and (kb.head, len(sent)) == (head + 3, 6)


def test_giving_up_says_whether_a_write_may_have_been_kept(server, monkeypatch):
    atlas = server.open(server.token(), timeout=0.1).channel("CxDeploy").join("Atlas")
    for failure, code in (
        (httpx.ConnectError, "unavailable"),
        (httpx.ReadError, "outcome-unknown"),
    ):

        def fail(*_, failure=failure):
            raise failure("gone")

        monkeypatch.setattr(httpx.Client, "send", fail)
        assert (refusal(atlas.say, "Hi."), refusal(atlas.holds)) == (code, "unavailable")


class TestTransactions:
    def test_the_block_is_one_commit_and_its_results_come_after(self, server, kb, atlas):
        remote, old = server.open(server.token(owner=True)), atlas.claim("(p old)")
        head = kb.head
        with remote.transaction():
            boreas = remote.channel("CxDeploy").join("Boreas")
            claim = boreas.claim("(p a)")
            reply, retraction = boreas.justify(claim, "I saw it."), remote.retract(old)
            remote.governance.classify(claim, "secret")
            assert kb.head == head
            for early in (lambda: f"see {claim}", lambda: remote.head, lambda: retraction.handles):
                assert refusal(early) == "in-transaction"
        assert kb.head == head + 1 and retraction.handles == [old] and boreas.name == "Boreas"
        assert [move.sentex.handle for move in remote.thread(claim)] == [claim, reply]
        assert kb.governance.classification(claim) == "secret" and f"{claim}" == str(claim.value)

    def test_it_is_all_or_nothing(self, server, kb):
        atlas = server.agent()
        with pytest.raises(koinii.KoiniiError, match="Operation 2"), atlas.kb.transaction():
            atlas.claim("(p a)"), atlas.endorse(9999)
        with atlas.kb.transaction():
            atlas.claim("(p b)")
            with pytest.raises(ZeroDivisionError), atlas.kb.transaction():
                atlas.claim("(p c)"), 1 / 0
            with atlas.kb.transaction():
                atlas.claim("(p d)")
        assert [s.text for s in kb.match("(p ?x)")] == ["(p b)", "(p d)"]

    def test_another_threads_move_is_not_drawn_in(self, server, kb):
        atlas = server.agent()
        with atlas.kb.preview() as preview:
            atlas.claim("(p never)")
            (thread := threading.Thread(target=atlas.claim, args=["(p a)"])).start()
            thread.join()
        assert [s.text for s in preview.added] == ["(p never)"]
        assert [s.text for s in kb.match("(p ?x)")] == ["(p a)"]


def test_the_same_calls_can_be_awaited(server, kb):
    async def talk(token):
        async with koinii.open(server.url, token=token, asynchronous=True) as remote:
            atlas = await remote.channel("CxDeploy").join("Atlas")
            heard = asyncio.Queue()
            with await remote.subscribe() as news, await remote.subscribe(heard.put):
                handles = await asyncio.gather(*(atlas.say(f"Note {n}.") for n in range(20)))
                assert (await anext(news)).sentex.handle == min(handles)
                assert (await heard.get()).sentex.handle == min(handles)
            async with remote.transaction():
                question = await speech_acts.pose_query(remote, "Atlas", "Why?")
                await atlas.answer(question, "Because.")
            assert len(await speech_acts.answers_to(remote, question)) == 1
            assert [row async for row in remote.iter_moves()] == kb.moves()
            assert await remote.head == kb.head and len(set(handles)) == 20
            query = {"operation": "query-current", "assertions": []}
            assert (await koinii.temporal.execute(remote, query))["conflicts"] == []
            assert refusal(remote.transaction().__enter__) == "bad-input"

    asyncio.run(asyncio.wait_for(talk(server.token()), 30))


def test_a_callback_hears_each_change(server, atlas):
    heard = queue.Queue()
    with server.agent("Boreas").channel.subscribe(heard.put):
        atlas.retract(atlas.claim("(p a)"))
        assert [heard.get(timeout=10).kind for _ in range(2)] == ["added", "removed"]


@contextmanager
def other_server(status, **headers):
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{mock.server_port}", asked
        finally:
            mock.shutdown()


def test_a_token_goes_nowhere_else_and_is_never_shown(server, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    token, errors = server.token(), []
    with other_server(200) as (other, asked), other_server(307, Location=other) as (moved, _):
        monkeypatch.setenv("HTTP_PROXY", other)
        for url, given, code in (
            (moved, token, "redirected"),
            (server.url, token + "x", "unauthorized"),
            (server.url, token + "\nx", "unauthorized"),
            (server.url.replace("//", f"//me:{token}@"), token, "bad-input"),
            (f"{server.url}?token={token}", token, "bad-input"),
        ):
            with pytest.raises(koinii.KoiniiError) as caught:
                koinii.open(url, token=given)
            errors.append(caught.value)
            assert caught.value.code == code
        shown = repr([errors, server.open(token).channel("CxDeploy").join("Atlas")])
        assert asked == [] and token not in shown + caplog.text
        assert refusal(koinii.open, other, token="t") == "bad-response"

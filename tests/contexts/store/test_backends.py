"""What every store that outlives a process must do: many writers, crashes and forks."""

import multiprocessing
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import koinii

WRITER = """
import sys, koinii
path, name, count = sys.argv[1:]
sys.stdin.readline()
agent = koinii.open(path).channel("CxLoad").join(name)
for number in range(int(count)):
    claim = agent.claim(f"(made {name} {number})")
    print(claim, agent.dispute(claim), flush=True)
"""


def start_writer(path, name, count):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(
        [sys.executable, "-c", WRITER, path, name, str(count)], text=True, **pipes
    )


def release(writer):
    writer.stdin.write("\n")
    writer.stdin.flush()


def code_of(call, *arguments, **options):
    with pytest.raises(koinii.KoiniiError) as caught:
        call(*arguments, **options)
    return caught.value.code


@pytest.fixture(params=["sqlite", "postgres"])
def path(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return tmp_path / "team ?#%20é.db"


def test_four_processes_on_one_new_store_lose_nothing(path):
    writers = [start_writer(path, f"W{number}", 150) for number in range(4)]
    time.sleep(0.5)
    for writer in writers:
        release(writer)
    results = [writer.communicate() for writer in writers]
    assert [errors for _, errors in results] == [""] * 4
    handles = [int(handle) for output, _ in results for handle in output.split()]
    with koinii.open(path) as kb:
        assert len(set(handles)) == 1200
        assert all(kb.sentex(handle) for handle in handles)
        assert len(kb.search("made", limit=None)) == 1200


def test_every_acknowledged_move_survives_kill_9(path):
    delays = random.Random(1)
    for trial in range(4):
        writer = start_writer(path, f"W{trial}", 10**9)
        release(writer)
        lines = [writer.stdout.readline()]
        time.sleep(delays.uniform(0, 0.1))
        writer.send_signal(signal.SIGKILL)
        lines += writer.stdout.readlines()
        writer.communicate()
        acknowledged = [
            int(handle) for line in lines if line[-1] == "\n" for handle in line.split()
        ]
        with koinii.open(path) as kb:
            assert acknowledged and all(kb.sentex(handle) for handle in acknowledged)
            # A dispute's writes are one commit, so none is there without the others.
            counts = {len(kb.match(p)) for p in ("(disputes ?a ?t)", "(not ?s)", "(contested ?t)")}
            assert len(counts) == 1


@pytest.mark.parametrize("in_memory", [True, False])
def test_threads_share_one_knowledge_base(path, in_memory):
    with koinii.open(None if in_memory else path) as kb, ThreadPoolExecutor(8) as pool:
        channel = kb.channel("CxLoad")

        def work(number):
            claim = channel.join(f"T{number % 8}").claim(f"(made {number})")
            return [sentex.handle for sentex in channel.match(f"(made {number})")] == [claim]

        assert all(pool.map(work, range(400)))
        assert len(kb.moves()) == 400


def test_a_second_connection_sees_commits_and_theory_at_once(path):
    with koinii.open(path) as one, koinii.open(path) as other:
        atlas = one.channel("CxDeploy").join("Atlas")
        assert other.match("(p ?x)", "CxDeploy") == []
        other.channel("CxDeploy").join("Boreas").claim("(p b)")
        other.assert_("(implies (p ?x) (q ?x))", "CxDeploy")
        atlas.claim("(p a)")
        assert len(one.match("(q ?x)", "CxDeploy")) == len(other.match("(q ?x)", "CxDeploy")) == 2


def test_a_long_reader_holds_up_no_writer_and_sees_one_state(path):
    with koinii.open(path) as reader, koinii.open(path, timeout=1) as writer:
        with reader.engine.reading:
            writer.assert_("(p a)", "CxA")
            assert reader.match("(p a)") == []
        assert reader.match("(p a)")


def test_a_writer_waits_its_turn_but_not_for_ever(path):
    with koinii.open(path) as one, koinii.open(path, timeout=0.05) as hasty:
        with one.transaction():
            assert code_of(hasty.assert_, "(p a)", "CxA") == "busy"
        with koinii.open(path) as patient:
            waiting = threading.Thread(target=patient.assert_, args=("(p b)", "CxA"))
            with one.transaction():
                waiting.start()
                time.sleep(0.1)
            waiting.join()
        assert [sentex.text for sentex in hasty.match("(p ?x)")] == ["(p b)"]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_use_the_open_store(path):
    with koinii.open(path) as kb:
        atlas = kb.channel("CxDeploy").join("Atlas")

        def speak(name):
            for number in range(50):
                atlas.claim(f"(made {name} {number})")

        child = multiprocessing.get_context("fork").Process(target=speak, args=("child",))
        child.start()
        speak("parent")
        child.join()
        assert child.exitcode == 0
        assert len(kb.match("(made ?who ?n)")) == 100


def test_a_closed_store_says_so(path):
    kb = koinii.open(path)
    kb.close()
    kb.close()
    assert code_of(kb.match, "(p a)") == code_of(kb.assert_, "(p a)", "CxA") == "closed"

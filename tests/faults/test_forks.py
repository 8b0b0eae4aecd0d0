import subprocess
import sys
import threading

import pytest

import koinii
from tests.faults.children import in_child


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, path):
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else str(path)


def test_parent_and_child_both_go_on(location):
    with koinii.open(location) as kb:
        atlas = kb.channel("CxDeploy").join("Atlas")
        handles = [atlas.say("Before."), in_child(lambda: atlas.say("Child.")), atlas.say("After.")]
        assert [move["handle"] for move in kb.moves()] == handles and kb.check().ok


FORKS_IN_A_TRANSACTION = """
import os, sys, koinii
kb = koinii.open(sys.argv[1])
atlas = kb.channel("CxDeploy").join("Atlas")
if "://" not in sys.argv[1]:
    kb.engine.store.rows("PRAGMA cache_size = 5")
try:
    with kb.transaction():
        atlas.say("first " * 10_000)
        if child := os.fork():
            os.waitpid(child, 0)
            atlas.say("second")
            if sys.argv[2] == "undo":
                raise koinii.KoiniiError("undone", "")
except koinii.KoiniiError as error:
    print(error.code, flush=True)
if child:
    print(len(kb.moves()), kb.check().ok)
"""


@pytest.mark.parametrize(("end", "said"), [("keep", "2 True"), ("undo", "undone\n0 True")])
def test_a_child_neither_commits_nor_undoes_its_parents_transaction(location, end, said):
    command = [sys.executable, "-c", FORKS_IN_A_TRANSACTION, location, end]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.stdout == f"forked\n{said}\n", done.stderr


def test_a_child_of_a_transaction_is_told_why_it_is_refused(path, refusal):
    with koinii.open(path) as kb, kb.transaction():
        kb.assert_("(a B)", "CxA")
        calls = (kb.moves, lambda: kb.assert_("(a C)", "CxA"), lambda: koinii.open(path))
        assert in_child(lambda: {refusal(call).code for call in calls}) == {"forked"}


def test_a_fork_waits_for_another_threads_transaction(location):
    begun = threading.Event()

    def write():
        with kb.transaction():
            begun.set()
            for number in range(200):
                kb.assert_(f"(n {number})", "CxA")

    with koinii.open(location) as kb:
        thread = threading.Thread(target=write)
        thread.start()
        begun.wait()
        assert in_child(lambda: len(kb.match("(n ?n)"))) == 200
        thread.join()

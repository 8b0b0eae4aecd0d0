"""Each limit at its figure and just past it, in a child with caps on memory and processor time.

A case makes input of a given size, and returns the call that takes it.
"""

import json
import resource
import time
from contextlib import suppress
from pathlib import Path

import pytest

import kip_bridge
import koinii
from contexts import limits
from kip_bridge import limits as kip
from kip_bridge.capsules.api import Capsules
from koinii.formats import transcripts
from koinii.formats.aif import documents
from koinii.formats.archive import lines
from koinii.formats.exporting import export
from koinii.formats.importing import import_files
from koinii.formats.rdf import queries
from koinii.operations import Caller, run
from koinii.operations.families.batches import MAX_BATCH
from koinii.simulation import limits as simulation
from koinii.simulation import load, sweep
from koinii.simulation import run as simulate
from tests.faults.children import in_child

MORE_MEMORY = 2 * 2**30
CASES = []


def case(limit, code, *, slow=False):
    def add(make):
        marks = [pytest.mark.slow] if slow else []
        CASES.append(pytest.param(make, limit, code, id=make.__name__, marks=marks))

    return add


def asserting(kb, sentence):
    return lambda: kb.assert_(sentence, "CxA")


def running(kb, command, **parameters):
    nexus = kip_bridge.Nexus(kb)
    return lambda: nexus.run(command, **parameters)


def importing(kb, name, text):
    Path(name).write_text(text)
    return lambda: import_files(kb, name, context="CxA")


def facts(kb, predicate, count):
    with kb.transaction():
        for number in range(count):
            kb.assert_(f"({predicate} {number})", "CxA")


@case(limits.MAX_TERM_LENGTH, "too-large")
def term_length(kb, n):
    return asserting(kb, f'(p "{"x" * (n - 6)}")')


@case(limits.MAX_TERM_DEPTH, "too-deep")
def term_depth(kb, n):
    return asserting(kb, "(p " * n + "A" + ")" * n)


@case(limits.MAX_INTEGER_DIGITS, "too-large")
def digits(kb, n):
    return asserting(kb, f"(p {'9' * n})")


@case(limits.MAX_NAME_LENGTH, "naming")
def name(kb, n):
    return lambda: kb.channel("CxA").join("a" * n)


@case(limits.MAX_NAME_LENGTH, "naming")
def context(kb, n):
    return lambda: kb.channel("Cx" + "A" * (n - 2)).join("Atlas")


@case(limits.MAX_NAME_LENGTH, "bad-input")
def key(kb, n):
    return lambda: kb.assert_("(p A)", "CxA", key="k" * n)


@case(limits.MAX_CONJUNCTS, "too-large")
def conjuncts(kb, n):
    return asserting(kb, f"(implies (and {' '.join(f'(p ?x{i})' for i in range(n))}) (q ?x0))")


@case(limits.MAX_SEARCH_WORDS, "too-large")
def search_words(kb, n):
    return lambda: kb.search(" ".join(f"w{i}" for i in range(n)))


@case(limits.MAX_FIRINGS // 400, "runaway-rule", slow=True)
def firings(kb, n):
    facts(kb, "p", 400), facts(kb, "q", n)
    return asserting(kb, "(implies (and (p ?x) (q ?y)) (r ?x ?y))")


@case(400, "runaway-rule", slow=True)
def recursive_firings(kb, n):
    # Each of the n walks takes 500 firings.
    with kb.transaction():
        for number in range(500):
            kb.assert_(f"(next {number} {number + 1})", "CxA")
    facts(kb, "p", n)
    kb.assert_("(implies (p ?x) (at ?x 0))", "CxA")
    return asserting(kb, "(implies (and (at ?x ?a) (next ?a ?b)) (at ?x ?b))")


@case(limits.MAX_FIRINGS * limits.JOIN_STEPS_PER_FIRING // 2000, "too-large", slow=True)
def joined_rows(kb, n):
    facts(kb, "p", 2000), facts(kb, "q", n)
    return lambda: kb.ask("(and (p ?x) (q ?y))", "CxA")


@case(kip.COMMAND_CHARACTERS, "ResourceExhausted")
def command_length(kb, n):
    return running(kb, "DESCRIBE PRIMER".ljust(n))


@case(kip.NESTING_DEPTH, "ResourceExhausted")
def command_depth(kb, n):
    test = "(" * (n - 2) + "?c.name == 1" + ")" * (n - 2)
    return running(kb, f'FIND(?c) WHERE {{ ?c {{type: "Person"}} FILTER({test}) }}')


@case(kip.PATTERNS_PER_BLOCK, "ResourceExhausted")
def patterns(kb, n):
    return running(kb, "FIND(?c) WHERE {" + ' ?c {type: "Person"}' * n + "}")


@case(kip.OPERATIONS_PER_REQUEST, "InvalidRequestEnvelope")
def operations(kb, n):
    nexus, reads = kip_bridge.Nexus(kb), [{"command": "DESCRIBE SNAPSHOT"}] * n

    def execute():
        request = {"kip": "2.0", "execution": {"mode": "sequence"}, "operations": reads}
        if error := nexus.execute(request).get("error"):
            raise koinii.KoiniiError(error["code"], error["message"])

    return execute


@case(kip.SOLUTIONS_PER_QUERY // 1000, "ResourceExhausted", slow=True)
def solutions(kb, n):
    with kb.transaction():
        for _ in range(n):
            running(kb, 'CREATE CONCEPT ?c { TYPE "Person" NAME "A" }')()
    return running(kb, 'FIND(COUNT(?a)) WHERE { ?a {type: "Person"} ?b {type: "Person"} }')


@case(kip.REGEX_CHARACTERS, "ResourceExhausted")
def regex(kb, n):
    running(kb, 'CREATE CONCEPT ?c { TYPE "Person" NAME "A" }')()
    find = 'FIND(?c) WHERE { ?c {type: "Person"} FILTER(REGEX(?c.name, :r)) }'
    return running(kb, find, r="a" * n)


@case(kip.SEARCH_CHARACTERS, "ResourceExhausted")
def search_text(kb, n):
    return running(kb, "SEARCH CONCEPT :text", text="a" * n)


@case(MAX_BATCH, "too-large")
def batch(kb, n):
    body = {"op": "batch", "operations": [{"op": "channels"}] * n}
    return lambda: run(Caller.owner(kb), body)


@case(transcripts.MAX_LINE_LENGTH, "too-large")
def transcript_line(kb, n):
    return importing(kb, "a.jsonl", '{"op": "join", "agent": "Atlas"'.ljust(n - 2) + "}\n")


@case(lines.MAX_LINE_LENGTH, "bad-archive", slow=True)
def archive_line(kb, n):
    export(koinii.open(), "a.jsonl", "jsonl")
    first, rest = Path("a.jsonl").read_text().split("\n", 1)
    return importing(kb, "a.jsonl", f"{first[:-1].ljust(n - 1)}}}\n{rest}")


def argument_map(text):
    return json.dumps({"nodes": [{"nodeID": "1", "type": "I", "text": text}], "edges": []})


@case(documents.MAX_FILE_BYTES, "too-large", slow=True)
def aif_file(kb, n):
    return importing(kb, "a.json", argument_map("A claim.").ljust(n))


@case(documents.MAX_TEXT_LENGTH, "bad-map")
def aif_text(kb, n):
    return importing(kb, "a.json", argument_map("x" * n))


@case(queries.MAX_QUERY_LENGTH, "too-large")
def sparql(kb, n):
    return lambda: queries.sparql(kb, "ASK {}".ljust(n))


def loading(top="", count=1, size=0):
    text = f'{top}\n[[agents]]\nname = "A"\nstrategy = "expert"\ncount = {count}\n'
    Path("a.toml").write_text(text.ljust(size))
    return lambda: load("a.toml")


@case(simulation.MAX_FILE_BYTES, "too-large")
def scenario_file(kb, n):
    return loading(size=n)


@case(simulation.MAX_AGENTS, "bad-scenario")
def agents(kb, n):
    return loading(count=n)


@case(simulation.MAX_ROUNDS, "bad-scenario")
def rounds(kb, n):
    return loading(top=f"rounds = {n}")


@case(int(simulation.MAX_LINKS**0.5), "too-large", slow=True)
def links(kb, n):
    loading(top="rounds = 1", count=n)
    Path("a.toml").write_text(Path("a.toml").read_text() + 'hears = ["A"]\n')
    return lambda: simulate("a.toml")


@case(simulation.MAX_MOVES_PER_TURN, "too-large")
def moves_in_a_turn(kb, n):
    Path("talk.py").write_text(f'def talk(me): return [{{"op": "say", "text": "Hi."}}] * {n}')
    Path("a.toml").write_text(
        'rounds = 1\n[[agents]]\nname = "A"\nstrategy = "python:talk.py:talk"'
    )
    return lambda: simulate(load("a.toml", allow_code=True))


def test_a_sweep_of_too_many_runs_starts_none(refusal):
    assert refusal(sweep, "voter", simulation.MAX_RUNS + 1).code == "too-large"


def capped(make, size, seconds):
    """The code of the refusal, if any; whether anything changed; and the processor's seconds."""

    def work():
        with suppress(OSError):
            pages = int(Path("/proc/self/statm").read_text().split()[0])
            resource.setrlimit(resource.RLIMIT_AS, (pages * 4096 + MORE_MEMORY,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        kb = koinii.open()
        call, code = make(kb, size), None
        head, start = kb.head, time.process_time()
        try:
            call()
        except koinii.KoiniiError as error:
            code = error.code
        return code, kb.head != head, time.process_time() - start

    return in_child(work)


@pytest.mark.parametrize(("make", "limit", "code"), CASES)
def test_a_limit_takes_its_figure_and_refuses_one_more(make, limit, code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    taken, refused = capped(make, limit, 90), capped(make, limit + 1, 60)
    print(f"{make.__name__}: taken in {taken[2]:.2f} s, refused in {refused[2]:.2f} s")
    assert taken[0] is None and refused[:2] == (code, False)


def test_a_capsule_that_is_too_large_is_refused_unread(tmp_path, refusal):
    with (tmp_path / "big.json").open("wb") as sparse:
        sparse.truncate(kip.ARTIFACT_BYTES + 1)
    assert refusal(Capsules.verify, tmp_path / "big.json").code == "ArtifactTooLarge"


@pytest.mark.parametrize(
    ("part", "member", "limit", "code"),
    [
        ("payload", "records", kip.CAPSULE_RECORDS, "ArtifactTooLarge"),
        ("integrity", "signatures", kip.CAPSULE_SIGNATURES, "ProofInvalid"),
    ],
)
def test_a_capsule_with_too_many_parts(part, member, limit, code, refusal):
    capsule = Capsules(koinii.open()).export()
    capsule[part][member] = [0] * (limit + 1)
    error = refusal(Capsules.verify, capsule)
    assert error.code == code and f"{limit:,}" in str(error)

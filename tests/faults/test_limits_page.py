"""docs/limits.md and docs/faults.md say what the source does."""

import ast
import re
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from koinii.server.limits import Limits

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/limits.md").read_text()
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path.read_text()
    for package in ("contexts", "kip_bridge", "koinii")
    for path in (ROOT / package).rglob("*.py")
}
# The start of each limit's row, by its module and name.
ROWS = {
    "contexts.limits": {
        "MAX_TERM_LENGTH": "Characters of a term",
        "MAX_TERM_DEPTH": "Depth of a term",
        "MAX_INTEGER_DIGITS": "Digits",
        "MAX_NAME_LENGTH": "Characters of an agent's",
        "MAX_CONJUNCTS": "Sentences in one",
        "MAX_SEARCH_WORDS": "Words in a search",
        "MAX_FIRINGS": "Firings",
        "JOIN_STEPS_PER_FIRING": "Facts tried",
        "CHARACTERS_PER_FIRING": "Characters concluded",
        "LOCK_TIMEOUT": "Seconds that a writer",
    },
    "kip_bridge.limits": {
        "COMMAND_CHARACTERS": "Characters of a command",
        "NESTING_DEPTH": "Depth of brackets",
        "PATTERNS_PER_BLOCK": "Patterns",
        "OPERATIONS_PER_REQUEST": "Operations in one request",
        "SOLUTIONS_PER_QUERY": "Partial solutions",
        "REGEX_CHARACTERS": "Characters of a `REGEX`",
        "SEARCH_CHARACTERS": "Characters of a `SEARCH`",
        "SEARCH_HITS_BY_DEFAULT": "Hits",
        "SEARCH_CANDIDATES": "Candidates",
        "ARTIFACT_BYTES": "Bytes of a capsule",
        "CAPSULE_RECORDS": "Records in a capsule",
        "CAPSULE_SIGNATURES": "Signatures",
        "SENTEXES_READ_UNATTACHED": "Sentexes, for a reader",
    },
    "koinii.simulation.limits": {
        "MAX_FILE_BYTES": "Bytes of a scenario",
        "MAX_AGENTS": "Agents in",
        "MAX_LINKS": "Links",
        "MAX_ROUNDS": "Rounds",
        "MAX_MOVES_PER_TURN": "Moves in one",
        "MAX_RUNS": "Runs",
    },
    "koinii.operations.families.batches": {"MAX_BATCH": "Operations in a batch"},
    "koinii.formats.transcripts": {"MAX_LINE_LENGTH": "Characters of a transcript"},
    "koinii.formats.archive.lines": {"MAX_LINE_LENGTH": "Characters of an archive"},
    "koinii.formats.aif.documents": {
        "MAX_FILE_BYTES": "Bytes of an AIF",
        "MAX_TEXT_LENGTH": "Characters of an AIF",
    },
    "koinii.formats.rdf.queries": {"MAX_QUERY_LENGTH": "Characters of a SPARQL"},
    "koinii.temporal.corrections": {"MAX_SUPERSESSIONS": "Supersessions"},
}
SERVER_ROWS = {
    "body_bytes": "Bytes of a request",
    "body_seconds": "Seconds for a body",
    "depth": "Depth of JSON",
    "query_seconds": "Seconds for an operation",
    "rows": "Items in one page",
    "rate": "Requests a second",
    "failures": "Bad tokens",
    "waiting": "Requests queued",
    "streams": "Event streams",
    "long_jobs": "Exports and SPARQL",
}


def figure(start):
    ((number, unit),) = re.findall(rf"^\| {re.escape(start)}[^|]*\| ([\d,]+) ?(\w*)", PAGE, re.M)
    return int(number.replace(",", "")) * {"": 1, "MiB": 2**20, "GiB": 2**30}[unit]


def test_each_figure_is_the_sources():
    for module, rows in ROWS.items():
        for name, start in rows.items():
            assert figure(start) == getattr(import_module(module), name), name
    assert {name: figure(start) for name, start in SERVER_ROWS.items()} == asdict(Limits())
    assert figure("Rows joined") == figure("Firings") * figure("Facts tried")


def test_no_limit_is_left_out():
    for module, source in SOURCES.items():
        name = r"[A-Z_]+" if module.endswith(".limits") else r"MAX_(?!SAFE_INTEGER)[A-Z_]+"
        stated = set(re.findall(rf"^({name}) = [^{{]", source, re.M))
        assert stated <= ROWS.get(module, {}).keys(), module


def first_arguments(maker):
    """The literal codes that are given to it anywhere."""
    return {
        constant.value
        for source in SOURCES.values()
        if f"{maker}(" in source
        for call in ast.walk(ast.parse(source))
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") == maker and call.args
        if not isinstance(call.args[0], ast.Subscript)
        for constant in ast.walk(call.args[0])
        if isinstance(constant, ast.Constant) and str(constant.value).islower()
    }


def listed(text):
    return {
        code for cell in re.findall(r"^\| (`.*?`) \|", text, re.M) for code in cell.split("`")[1::2]
    }


def test_the_error_codes_are_those_of_the_source():
    codes = listed(PAGE.partition("## Error codes")[2])
    assert first_arguments("KoiniiError") - codes == set()
    everything = "".join(SOURCES.values())
    assert [code for code in codes if not re.search(rf'["\[]{code}["\]]', everything)] == []


def test_the_faults_are_those_of_the_source():
    given = {*re.findall(r'offenders\([\w.]+, "(\w+)"', "".join(SOURCES.values()))}
    page = (ROOT / "docs/faults.md").read_text().partition("## What each")[0]
    assert listed(page) == first_arguments("Finding") | given

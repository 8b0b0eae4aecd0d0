import pytest

import koinii

MAKE = 'CREATE CONCEPT ?c { TYPE "Thing" NAME "New" }'
FAIL = 'CREATE CONCEPT ?c { TYPE "Martian" }'
COUNT = 'FIND(COUNT(?c)) WHERE { ?c {name: "New"} }'
CITE = 'ASSERT (:alice, "likes", :tea) {by: :alice, mode: "stated", evidence: :msg}'
MESSAGE = {"key": "msg", "evidence_class": "user_statement", "payload": "I like tea."}
ATOMIC = {"mode": "atomic"}


def statuses(response):
    return [response["status"], *(result["status"] for result in response["results"])]


@pytest.mark.parametrize(
    ("execution", "expected", "made"),
    [
        ({"mode": "independent"}, "partial succeeded failed succeeded", 2),
        ({"mode": "sequence"}, "partial succeeded failed skipped", 1),
        ({"mode": "sequence", "on_error": "continue"}, "partial succeeded failed succeeded", 2),
        (ATOMIC, "failed rolled_back failed skipped", 0),
    ],
)
def test_a_failure_in_each_mode(kip, execution, expected, made):
    assert statuses(kip.send(MAKE, FAIL, MAKE, execution=execution)) == expected.split()
    assert kip(COUNT) == [made]


def test_a_sequence_has_a_receipt_for_each_write(kip):
    operations = {"command": MAKE, "op_id": "one"}, COUNT, "MUTATE { }", f"MUTATE {{ {MAKE} }}"
    response = kip.send(*operations, execution={"mode": "sequence"}, request_id="r-1")
    first, read, nothing, block = response["results"]
    assert (response["request_id"], first["op_id"], "receipt" in response) == ("r-1", "one", False)
    assert first["receipt"]["change_summary"]["handles"] == {"c": "C-6"}
    assert (read["result"], read["context"]["snapshot_seq"]) == ([1], 6)
    assert (nothing["status"], "space_seq" in nothing["receipt"]) == ("no_effect", False)
    assert (block["result"]["handles"], block["receipt"]["space_seq"]) == ({"c": "C-7"}, 7)


def test_an_atomic_batch_is_one_commit_that_reads_its_own_writes(kip):
    bump = """UPDATE ?c SET ATTRIBUTES {n: ADD(COALESCE(?c.attributes.n, 0), 1)}
              WHERE { ?c {type: "Thing"} }"""
    read = 'FIND(?c.attributes.n, ?c._system.version) WHERE { ?c {type: "Thing"} }'
    head = kip.kb.head
    preview = {"command": "PREVIEW KML :c", "parameters": {"c": MAKE}}
    response = kip.send(bump, MAKE, preview, bump, read, execution=ATOMIC)
    assert response["results"][2]["result"]["handles"] == {"c": "C-7"}
    assert response["results"][4]["result"] == kip(read) == [[2, 2], [2, 2], [1, 1]]
    assert all("receipt" not in result for result in response["results"])
    assert (response["receipt"]["space_seq"], kip.kb.head) == (6, head + 1)
    (envelope,) = kip("CHANGES AFTER SEQ 5")
    assert [change["op"] for change in envelope["changes"]] == ["update", "update", "create"]
    assert kip(read + " AS OF SEQ 5") == [[None, 1], [None, 1]]
    assert len(kip("HISTORY ELEMENT :tea")) == 2


def test_an_operations_parameters_override_the_requests(kip):
    echo = "FIND(:a, :b) WHERE { }"
    operation = {"command": echo, "parameters": {"b": None}}
    response = kip.send(operation, echo, parameters={"a": 1, "b": 2}, execution=ATOMIC)
    assert [result["result"] for result in response["results"]] == [[[1, None]], [[1, 2]]]


@pytest.mark.parametrize("mode", ["independent", "sequence", "atomic"])
def test_idempotency_survives_a_restart(tmp_path, kip_on, mode):
    execution = {"mode": mode, "idempotency_key": "k"}
    responses = []
    for _ in range(2):
        with koinii.open(tmp_path / "kb.db") as kb:
            kip = kip_on(kb)
            responses.append(kip.send(MAKE, MAKE, execution=execution))
            assert kip(COUNT) == [2]
            conflict = kip.send(MAKE, MAKE, MAKE, execution=execution)
            assert conflict["results"][0]["error"]["code"] == "IdempotencyConflict"
            assert kip('DESCRIBE TRANSACTION BY IDEMPOTENCY KEY "k"')["status"] == "committed"
    assert responses[0] == responses[1]
    assert responses[0]["execution"] == execution


def test_a_key_is_spent_by_no_effect_but_not_by_a_failure(kip):
    archive = {"command": 'TRANSITION ?c TO "archived" WHERE { ?c {name: "New"} }'}
    kip.send({"command": FAIL, "idempotency_key": "k"})
    assert statuses(kip.send({**archive, "idempotency_key": "k"})) == ["succeeded", "no_effect"]
    kip(MAKE)
    assert statuses(kip.send({**archive, "idempotency_key": "k"})) == ["succeeded", "no_effect"]
    assert kip('DESCRIBE TRANSACTION BY IDEMPOTENCY KEY "k"')["status"] == "no_effect"


def test_ingested_evidence_is_minted_with_the_write_or_not_at_all(kip):
    entry = {
        **MESSAGE,
        "payload": {"mode": "external", "content_ref": "only text"},
        "source_actor": {"type": "Person", "key": "alice"},
        "facets": {"Notes": {"channel": "chat"}},
    }
    ingest = {"evidence": [entry]}
    assert kip.send(FAIL, ingest=ingest)["status"] == "failed"
    read = 'FIND(?e.payload.inline, ?e.source, ?e.facets["Notes"]) WHERE { ?e EVIDENCE {id: :msg} }'
    response = kip.send(CITE, CITE, read, ingest=ingest, execution=ATOMIC)
    assert response["results"][2]["result"] == [
        [entry["payload"], [{"id": "C-1"}], {"channel": "chat"}]
    ]
    assert response["receipt"]["change_summary"]["ingested"] == {"msg": "E-1"}
    assert kip('FIND(COUNT(?a)) WHERE { STRUCTURAL (?a, "evidence", "E-1") }') == [2]


def test_a_retry_with_ingestion_mints_nothing_more(kip):
    keyed = {"execution": {"mode": "sequence", "idempotency_key": "k"}}
    first = kip.send(CITE, ingest={"evidence": [MESSAGE]}, **keyed)
    assert kip.send(CITE, ingest={"evidence": [MESSAGE]}, **keyed) == first
    other = kip.send(CITE, ingest={"evidence": [{**MESSAGE, "payload": "No."}]}, **keyed)
    assert other["results"][0]["error"]["code"] == "IdempotencyConflict"


def test_a_dry_run_commits_and_reserves_nothing(kip):
    head, execution = kip.kb.head, {"mode": "sequence", "idempotency_key": "k"}
    response = kip.send(MAKE, COUNT, execution=execution, options={"dry_run": True})
    assert response["results"][0]["result"]["handles"] == {"c": "C-6"}
    assert response["results"][1]["result"] == [1]
    assert "receipt" not in response["results"][0]
    assert kip.kb.head == head
    assert kip.send(MAKE, execution=execution)["results"][0]["receipt"]["space_seq"] == 6


def test_preconditions_and_snapshot_tokens(kip):
    read = {"snapshot_token": kip.send(COUNT)["snapshot"]["snapshot_token"]}
    fresh = {"space_seq": 5, "schema_environment_version": 1}
    both = kip.send(MAKE, MAKE, preconditions=fresh, execution={"mode": "sequence"})
    assert both["status"] == "succeeded"
    assert kip.send(COUNT, read=read)["results"][0]["result"] == [0]
    for stale in ({"preconditions": fresh}, {"read": read}):
        assert kip.send(MAKE, **stale)["results"][0]["error"]["code"] == "PreconditionFailed"


def test_a_passed_deadline_aborts_the_write(kip, monkeypatch):
    ticks = iter(range(1000))
    monkeypatch.setattr("time.monotonic", lambda: next(ticks))
    response = kip.send(MAKE, options={"deadline_ms": 1500})
    assert response["results"][0]["error"]["code"] == "ExecutionTimeout"
    assert kip(COUNT) == [0]


def test_the_parsed_command_decides_what_is_a_write(kip):
    mislabelled = kip.send({"command": MAKE, "language": "KQL"})
    assert mislabelled["results"][0]["error"]["code"] == "LanguageMismatch"
    request = {"kip": "2.0", "operations": [{"command": MAKE}]}
    refused = kip.nexus.execute(request, readonly=True)
    assert refused["results"][0]["error"]["code"] == "ReadonlyViolation"


ONE = {"kip": "2.0", "operations": [{"command": MAKE}]}


@pytest.mark.parametrize(
    ("code", "request_"),
    [
        ("InvalidRequestEnvelope", None),
        ("InvalidRequestEnvelope", "LIST TYPES"),
        ("InvalidRequestEnvelope", {"kip": "2.0", "operations": []}),
        ("InvalidRequestEnvelope", {**ONE, "principal": "root"}),
        ("InvalidRequestEnvelope", {**ONE, "request_id": 7}),
        ("InvalidRequestEnvelope", {**ONE, "operations": ONE["operations"] * 2}),
        ("InvalidRequestEnvelope", {**ONE, "operations": [{}]}),
        ("InvalidRequestEnvelope", {**ONE, "parameters": {":a": 1}}),
        ("InvalidRequestEnvelope", {**ONE, "execution": {**ATOMIC, "on_error": "continue"}}),
        ("InvalidRequestEnvelope", {**ONE, "ingest": {"evidence": [MESSAGE, MESSAGE]}}),
        ("UnsupportedProtocolVersion", {**ONE, "kip": "1.0"}),
        ("UnsupportedCapability", {**ONE, "operations": [{"ast": {}}]}),
        ("UnsupportedCapability", {**ONE, "compatibility_profile": "kip-1-compat"}),
        ("UnsupportedCapability", {**ONE, "options": {"extensions": {"a/b": {"critical": True}}}}),
        ("NotFoundOrNotVisible", {**ONE, "space": {"id": "elsewhere"}}),
        ("CursorInvalid", {**ONE, "read": {"snapshot_token": "5"}}),
    ],
)
def test_a_bad_request_is_answered_and_not_raised(kip, fits_schema, code, request_):
    response = kip.nexus.execute(request_)
    fits_schema("response", response)
    assert response["error"]["code"] == code
    assert kip(COUNT) == [0]


def test_a_closed_knowledge_base_is_answered_too(kip):
    kip.kb.close()
    assert kip.send(COUNT)["status"] == "failed"


def test_an_ast_and_an_artifact_handle_are_refused_by_the_capability_that_they_need(kip):
    entry = {"key": "msg", "evidence_class": "message", "payload_artifact": "file:///etc/hosts"}
    write, head = 'CREATE CONCEPT ?c { TYPE "Thing" }', kip.kb.head
    responses = {
        "ast_operations": kip.send(write, {"ast": {}}, execution={"mode": "sequence"}),
        "artifacts": kip.send(write, ingest={"evidence": [entry]}),
    }
    for capability, response in responses.items():
        error = response["error"]
        assert (error["code"], error["details"]["capability"]) == (
            "UnsupportedCapability",
            capability,
        )
        assert kip("DESCRIBE CAPABILITIES")["supported"][capability] is False
    assert kip.kb.head == head


@pytest.mark.parametrize("mode", ["atomic", "sequence"])
def test_a_commit_whose_answer_is_lost_has_an_unknown_outcome(kip, monkeypatch, mode):
    store = kip.kb.engine.store

    def commit_and_lose_the_answer(commit=store.commit):
        monkeypatch.undo()
        commit()
        raise koinii.KoiniiError("outcome-unknown", "The connection broke during a commit.")

    monkeypatch.setattr(store, "commit", commit_and_lose_the_answer)
    writes = ['CREATE CONCEPT ?c { TYPE "Thing" }'] * 2
    execution = {"mode": mode, "idempotency_key": "k"}
    response = kip.send(*writes, execution=execution)
    assert response["status"] == "outcome_unknown"
    assert response["results"][0]["error"]["retry"] == {"class": "outcome_lookup_required"}
    assert response.get("receipt", {"status": "unknown"})["status"] == "unknown"
    assert kip('DESCRIBE TRANSACTION BY IDEMPOTENCY KEY "k"')["status"] == "committed"
    assert kip.send(*writes, execution=execution)["status"] == "succeeded"
    assert kip('FIND(COUNT(?t)) WHERE { ?t {type: "Thing"} }') == [4]

from koinii.operations import Caller, run

ALICE = {
    "op": "kip",
    "command": 'CREATE CONCEPT ?c { TYPE "Person" NAME :n }',
    "parameters": {"n": "Al"},
}
REQUEST = {"kip": "2.0", "operations": [{"command": 'SEARCH CONCEPT "al"'}]}


def test_a_command_and_a_request(kb):
    assert run(Caller.owner(kb), ALICE)["results"][0]["receipt"]["space_seq"] == 1
    response = run(Caller.owner(kb, ["read"]), {"op": "kip_readonly", "request": REQUEST})
    assert response["results"][0]["result"][0]["name"] == "Al"
    assert run(Caller.owner(kb), {"op": "kip", "request": {}})["status"] == "failed"


def test_refusals(kb, refused):
    owner = Caller.owner(kb)
    run(owner, ALICE)
    refused("ReadonlyViolation", run, owner, ALICE | {"op": "kip_readonly"})
    refused("bad-input", run, owner, ALICE | {"request": REQUEST})
    refused("bad-input", run, owner, {"op": "kip"})
    refused("forbidden", run, Caller.owner(kb, ["read"]), ALICE)
    purge = {"op": "kip", "command": 'MUTATE { PURGE "C-1" CONFIRM "PURGE" }'}
    refused("forbidden", run, Caller.owner(kb, ["read", "speak"]), purge)


def test_a_fixed_agent_does_not_run_as_the_owner(kb, atlas, refused):
    refused("forbidden", run, Caller.fixed(atlas), ALICE)
    refused("forbidden", run, Caller.fixed(atlas), {"op": "kip_readonly", "request": REQUEST})

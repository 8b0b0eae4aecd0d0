"""A Space is called by the name that it is served under."""

import json

import pytest

import kip_bridge
import koinii

RED = "kip:space:red"


@pytest.fixture
def red(kip):
    kip.nexus = kip_bridge.Nexus(kip.kb, name="red")
    return kip


@pytest.mark.parametrize("as_guest", [False, True])
def test_no_response_has_another_name(red, as_guest):
    if as_guest:
        red.kb.governance.grant("guest", "record_attributed_assertion", channel="CxCommons")
        red.guest()
        red.nexus = kip_bridge.Nexus(red.kb.acting_as("guest"), name="red")
    commands = [
        'ASSERT (:alice, "likes", :tea) {by: :alice, mode: "stated"}',
        'FIND(?a, ?a._system, ?a.space_id, ?b) WHERE { ?a ASSERTION {} ?b BELIEF (id: "P-1") }',
        'EXPORT CAPSULE ?a WHERE { ?a ASSERTION {} } WITH {closure: "selective"}',
        *(f"DESCRIBE {what}" for what in ("PRIMER", "SPACE", "SNAPSHOT", f'TRANSACTION "{RED}#1"')),
        *("LIST SPACES", "HISTORY ELEMENT :alice", "CHANGES AFTER SEQ 0"),
    ]
    response = red.send(*commands, execution={"mode": "sequence"})
    assert response["status"] == "succeeded" and "space:default" not in json.dumps(response)
    assert all(RED in json.dumps(each["result"]) for each in response["results"][1:])
    receipt = response["results"][0]["receipt"]
    assert receipt["tx_id"] == f"{RED}#6" and red("VERIFY RECEIPT :r", r=receipt)["committed_here"]


def test_a_request_may_name_only_this_space(red):
    for name in (RED, "red"):
        assert red.send("LIST SPACES", space={"id": name})["status"] == "succeeded"
    for name in ("kip:space:default", "blue"):
        assert (
            red.send("LIST SPACES", space={"id": name})["error"]["code"] == "NotFoundOrNotVisible"
        )
    red.refuses("TransactionUnknown", 'DESCRIBE TRANSACTION "kip:space:blue#1"')
    cursor = red.page("LIST TYPES LIMIT 1")[1]
    red.nexus = kip_bridge.Nexus(red.kb, name="blue")
    red.refuses("CursorMismatch", "LIST TYPES CURSOR :c", c=cursor)


@pytest.mark.parametrize("name", ["", "a b", "a#1", "x" * 65, None])
def test_a_bad_name_is_refused(kb, name):
    with pytest.raises(koinii.KoiniiError, match="cannot name a Space"):
        kip_bridge.Nexus(kb, name=name)


def test_capsules_under_two_names_are_from_one_source(kip, kip_on):
    away = kip_on(koinii.open())
    first = kip_bridge.Capsules(kip.kb).export()
    kip_bridge.Capsules(away.kb).import_(first)
    kip('UPDATE :tea SET FIELDS {name: "Green tea"}')
    served = kip_bridge.Capsules(kip.kb, name="red")
    for capsule in (served.export(base_seq=5), served.export()):
        assert capsule["payload"]["source"]["space_id"] == RED
        kip_bridge.Capsules(away.kb).import_(capsule)
        assert away('FIND(?t.name) WHERE { ?t {type: "Thing"} }') == ["Green tea", "Coffee"]

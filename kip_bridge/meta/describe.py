"""DESCRIBE, of the protocol, the Space, its schema, its policies and its errors."""

from kip_bridge import schema
from kip_bridge.belief import policy
from kip_bridge.call import Answer, Call
from kip_bridge.errors import ERRORS
from kip_bridge.governance import report
from kip_bridge.governance.writes import SELF
from kip_bridge.language import ast
from kip_bridge.meta.capabilities import describe_capabilities
from kip_bridge.naming import check_space
from kip_bridge.operands import need_members, need_one_of, need_text
from kip_bridge.schema.definitions import SECTIONS
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import transaction_id
from kip_bridge.store.snapshot import not_found

INVARIANTS = (
    "A Proposition that exists is not thereby true: ask BELIEF.",
    "No visible match does not mean false.",
    "A SEARCH score is not confidence, and confidence is neither trust nor memory strength.",
    "A name is not identity.",
    "A correction is a new Assertion or new Evidence, never an edit.",
    "The Principal who writes is not the actor who asserts.",
    "Nothing that is stored grants authority.",
    "A batch is not a transaction, and a timeout is not an abort.",
)


def protocol(call: Call) -> Answer:
    return Answer(
        {
            "kip": "2.0",
            "implementation": "koinii",
            "languages": ["KQL", "KML", "META"],
            "execution_modes": ["independent", "sequence", "atomic"],
            "isolation": "serializable",
        }
    )


def primer(call: Call, mode: ast.Value | None) -> Answer:
    level = need_one_of(call.value(mode), ("compact", "full"), "MODE") if mode else "compact"
    environment, capabilities = call.snapshot.schema, describe_capabilities(call).result
    symbols = {
        section: [
            schema.describe_symbol(environment, section, symbol.ref)
            if level == "full"
            else symbol.ref
            for symbol in environment.symbols(section)
        ]
        for section in SECTIONS
    }
    return Answer(
        {
            "protocol": protocol(call).result,
            "execution_context": {
                "principal": {"id": call.snapshot.principal.id},
                **report.acting(call.snapshot),
                "space_id": call.snapshot.principal.space_id,
                "epistemic_policy": policy.BASELINE,
            },
            "cognitive_identity": {"self": _self_of(call)},
            "space": space_row(call),
            "schema": {**environment_at(call, None).result, **symbols},
            "capabilities": capabilities["available"],
            "limits": capabilities["limits"],
            "safety_invariants": list(INVARIANTS),
        }
    )


def _self_of(call: Call) -> Json | None:
    """The Concept with the reserved key, if there is just one."""
    found = call.snapshot.select("concept", {"key": SELF, "state": "active"})
    return {"id": found[0]["id"]} if len(found) == 1 else None


def space_row(call: Call) -> Json:
    snapshot = call.snapshot
    return {
        "id": snapshot.principal.space_id,
        "space_seq": snapshot.seq,
        "schema_environment_version": snapshot.schema_version,
    }


def space(call: Call, name: ast.Value | None) -> Answer:
    if name is not None:
        check_space(call.snapshot.principal, need_text(call.value(name), "A Space's id"))
    return Answer(space_row(call))


def environment_at(call: Call, as_of: ast.Value | None) -> Answer:
    seq = call.count(as_of, "AS OF SEQ")
    snapshot = call.at(seq)
    environment = snapshot.schema if snapshot is call.snapshot else None
    environment = environment or snapshot.narrowed(call.space.schema_after(snapshot.seq)[0])
    described = {"version": snapshot.schema_version, "packages": schema.list_packages(environment)}
    return Answer(described, snapshot=snapshot)


def _coordinate(call: Call, seq: int | None) -> Answer:
    snapshot = call.at(seq)
    space_id = snapshot.principal.space_id
    coordinate = {
        "space_id": space_id,
        "space_seq": snapshot.seq,
        "tx_id": transaction_id(snapshot.seq, space_id) if snapshot.seq else None,
        "committed_at": call.space.head(snapshot.seq).committed_at,
        "schema_environment_version": snapshot.schema_version,
    }
    return Answer(coordinate, snapshot=snapshot)


def snapshot(call: Call, as_of: ast.Value | None) -> Answer:
    return _coordinate(call, call.count(as_of, "AS OF SEQ"))


def snapshot_at(call: Call, time: ast.Value) -> Answer:
    return _coordinate(call, call.space.seq_at(schema.check_timestamp(call.value(time), "AT TIME")))


def symbol(section: str, call: Call, name: ast.Value) -> Answer:
    return Answer(schema.describe_symbol(call.snapshot.schema, section, call.value(name)))


def package(call: Call, name: ast.Value) -> Answer:
    return Answer(schema.describe_package(call.snapshot.schema, call.value(name)))


def compatibility(call: Call, source: ast.Value, target: ast.Value) -> Answer:
    names = call.value(source), call.value(target)
    return Answer(schema.describe_compatibility(call.snapshot.schema, *names))


def error(call: Call, name: ast.Value) -> Answer:
    code = need_text(call.value(name), "An error code")
    if code not in ERRORS:
        raise not_found(code, "error code")
    category, retry, hint = ERRORS[code]
    return Answer({"code": code, "category": category, "retry": {"class": retry}, "hint": hint})


def epistemic_policy(call: Call, name: ast.Value | None) -> Answer:
    return Answer(policy.describe_policy(call.value(name) if name else policy.BASELINE))


def trust(call: Call, scope: ast.Value | None) -> Answer:
    named = need_text(call.value(scope), "A trust scope") if scope else None
    return Answer(report.trust(call.space.engine, call.snapshot, named))


def access(call: Call, options: ast.Value | None) -> Answer:
    members = ("operation", "resource", "space", "purpose")
    asked = need_members(call.value(options) or {}, members, "DESCRIBE ACCESS")
    if "space" in asked:
        check_space(call.snapshot.principal, asked["space"])
    if "purpose" in asked:
        need_text(asked["purpose"], "purpose")
    return Answer(report.access(call.snapshot, asked))

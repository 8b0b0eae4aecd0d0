"""The Core fields that SET FIELDS can name on each kind of element, and what each accepts."""

from collections.abc import Callable
from typing import Any, TypeAlias

from kip_bridge.digests import digest, digest_bytes
from kip_bridge.errors import KipError
from kip_bridge.kml.plan import Plan
from kip_bridge.operands import (
    mismatch,
    need_fraction,
    need_list,
    need_members,
    need_one_of,
    need_text,
)
from kip_bridge.schema import check_timestamp
from kip_bridge.schema.values import Json, brief, violation
from kip_bridge.store.elements import NOUNS, TERMINAL, Element, id_order

Reader: TypeAlias = Callable[[Plan, Any, str], Any]
"""Checks a value and gives what to store; None stores nothing."""

STANCES = ("support", "reject", "uncertain")
MODES = ("observed", "stated", "inferred", "predicted", "hypothetical", "imported")
ROLES = ("support", "challenge", "context")
_ENGINE_FIELDS = ("id", "kind", "schema_ref", "type", "client_key", "lifecycle")


def _plain(check: Callable[[Any, str], Any], *, nullable: bool = False) -> Reader:
    return lambda plan, value, name: None if nullable and value is None else check(value, name)


def _one_of(*choices: str) -> Reader:
    return lambda plan, value, name: need_one_of(value, choices, name)


def _reference(kind: str | None) -> Reader:
    return lambda plan, value, name: {"id": plan.refer(value, name, kind)["id"]}


def _several(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _references(plan: Plan, value: Any, name: str) -> list[Json] | None:
    ids = dict.fromkeys(plan.refer(each, name)["id"] for each in _several(value))
    return [{"id": each} for each in ids] or None


def _contexts(plan: Plan, value: Any, name: str) -> list[Json] | None:
    ids = {plan.refer(each, name, "concept")["id"] for each in need_list(value, name)}
    return [{"id": each} for each in sorted(ids, key=id_order)] or None


def _citations(plan: Plan, value: Any, name: str) -> list[Json] | None:
    cited: dict[tuple[str, str], None] = {}
    for each in _several(value):
        role = "support"
        if isinstance(each, dict) and each.keys() == {"id", "role"}:
            each, role = each["id"], need_one_of(each["role"], ROLES, "A citation's role")
        cited[plan.refer(each, name)["id"], role] = None
    return [{"id": evidence, "role": role} for evidence, role in cited] or None


def _name(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise mismatch(name, "a string", value)
    return value


def _aliases(value: Any, name: str) -> list[str] | None:
    return [need_text(alias, "An alias") for alias in need_list(value, name)] or None


def _period(value: Any, name: str) -> Json | None:
    period = need_members(value, ("from", "until"), name)
    for end, instant in period.items():
        if instant is not None:
            check_timestamp(instant, f"{name}.{end}")
    if period.get("from") and period.get("until") and period["from"] >= period["until"]:
        raise violation(f"{name} is [from, until), so until must be later than from.")
    return period or None


def _payload(plan: Plan, value: Any, name: str) -> Json:
    if isinstance(value, dict):
        if value.get("mode") == "inline" and value.keys() == {"mode", "inline"}:
            return value
        if value.get("mode") == "external" and value.keys() == {"mode", "content_ref"}:
            need_text(value["content_ref"], "content_ref")
            return value
    return {"mode": "inline", "inline": value}


_TEXT = _plain(need_text)
_TIME = _plain(check_timestamp)
FIELDS: dict[str, dict[str, Reader]] = {
    "concept": {
        "name": _plain(_name, nullable=True),
        "key": _TEXT,
        "canonical_id": _plain(need_text, nullable=True),
        "aliases": _plain(_aliases),
    },
    "assertion": {
        "proposition": _reference("proposition"),
        "asserted_by": _reference("concept"),
        "stance": _one_of(*STANCES),
        "mode": _one_of(*MODES),
        "confidence": _plain(need_fraction, nullable=True),
        "asserted_at": _TIME,
        "valid_time": _plain(_period, nullable=True),
        "context_refs": _contexts,
        "evidence": _citations,
    },
    "evidence": {
        "evidence_class": _TEXT,
        "payload": _payload,
        "content_digest": _TEXT,
        "media_type": _TEXT,
        "observed_at": _TIME,
        "source": _references,
        "generated_by": lambda plan, value, name: value and _reference(None)(plan, value, name),
    },
    "activity": {
        "activity_class": _TEXT,
        "status": _one_of("pending", "running", *TERMINAL),
        "started_at": _plain(check_timestamp, nullable=True),
        "ended_at": _plain(check_timestamp, nullable=True),
        "parameters_digest": _TEXT,
        "inputs": _references,
        "outputs": _references,
        "associated_actors": _references,
    },
}
_REQUIRED = {
    "concept": (),
    "assertion": ("proposition", "asserted_by", "stance", "mode"),
    "evidence": ("evidence_class",),
    "activity": ("activity_class",),
}


def no_such_field(kind: str, name: str) -> KipError:
    if name in _ENGINE_FIELDS:
        return KipError("ImmutableField", f"The engine sets {name}; SET FIELDS cannot.")
    known = ", ".join(FIELDS[kind])
    cure = " Other values go in SET ATTRIBUTES." if kind == "concept" else ""
    message = f"{brief(name)} is not a field of {NOUNS[kind]}, which has {known}.{cure}"
    return KipError("SchemaFieldNotFound", message)


def complete(draft: Element, now: str) -> None:
    """Refuse a new element that lacks a required field, and give it its defaults."""
    kind = draft["kind"]
    for name in _REQUIRED[kind]:
        if name not in draft:
            raise violation(f"Creating {NOUNS[kind]} needs the field {name}.")
    if kind == "assertion":
        draft.setdefault("asserted_at", now)
        draft["lifecycle"] = {"status": "active"}
    elif kind == "evidence":
        payload = draft.setdefault("payload", {"mode": "inline", "inline": None})
        if "content_digest" not in draft:
            content = payload.get("inline", payload.get("content_ref"))
            is_text = isinstance(content, str)
            draft["content_digest"] = digest_bytes(content.encode()) if is_text else digest(content)
        draft.setdefault("observed_at", now)
        draft["lifecycle"] = {"status": "active"}
    elif kind == "activity":
        draft.setdefault("status", "pending")
        check_duration(draft)


def check_duration(activity: Element) -> None:
    if "ended_at" in activity and activity["ended_at"] < activity.get("started_at", ""):
        raise violation("An Activity's ended_at cannot come before its started_at.")

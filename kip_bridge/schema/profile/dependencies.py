"""Whether what a derived element rests on still stands: `_system.dependency_validity`."""

from kip_bridge.schema.change import Change, Lookup, Producers, facet_of, is_imported, type_of
from kip_bridge.schema.values import Json, brief, violation

_DERIVED_TYPES = {"Insight", "Preference", "Skill", "SkillRevision", "SelfModel", "WorkingState"}
_STATUSES = ("current", "needs_review", "unverifiable")
_CURRENT, _NEEDS_REVIEW, _UNVERIFIABLE = range(3)

# How bad it is, and why.
_Finding = tuple[int, list[str]]


def _pins(basis: Json) -> list[Json]:
    return [pin for group in basis["groups"] for pin in group["pins"]]


def check_basis(change: Change, basis: Json) -> None:
    for pin in _pins(basis):
        source = change.lookup(pin["id"])
        if source is None or pin["version"] > source.get("_system", {}).get("version", 1):
            raise violation(
                f"DependencyBasis pins version {pin['version']} of {brief(pin['id'])}, which does "
                "not exist; pin the version that was read"
            )


def dependency_validity(
    element: Json, lookup: Lookup, producers: Producers, at: str | None = None
) -> Json | None:
    """`status`, `action_eligible` and `reasons` at world time `at`; None if nothing derived it.

    `producers` lists oldest first. The reasons name no element, since one may be hidden.
    """
    contracts = {element["id"]: _contract(element, producers)}
    if contracts[element["id"]] is None and not _is_derived(element):
        return None
    findings: dict[str, _Finding] = {}
    entered: set[str] = set()
    stack = [element]
    while stack:
        current = stack[-1]
        if (name := current["id"]) not in contracts:
            contracts[name] = _contract(current, producers)
        if name not in entered:
            entered.add(name)
            basis = facet_of(contracts[name], "DependencyBasis")
            waiting = (pin["id"] for pin in (_pins(basis) if basis else ()))
            stack += filter(None, (lookup(source) for source in waiting if source not in entered))
            continue
        stack.pop()
        if name not in findings:
            findings[name] = _judge(current, contracts[name], findings, lookup, at)
    severity, reasons = findings[element["id"]]
    status = _STATUSES[severity]
    return {"status": status, "action_eligible": severity == _CURRENT, "reasons": reasons}


def _is_derived(element: Json) -> bool:
    return element.get("mode") == "inferred" or type_of(element) in _DERIVED_TYPES


def _contract(element: Json, producers: Producers) -> Json | None:
    """The latest Activity that says what `element` rests on."""
    activities = [
        activity
        for activity in producers(element["id"])
        if activity.get("status") == "completed"
        and facet_of(activity, "DependencyBasis")
        and not is_imported(activity)
    ]
    return activities[-1] if activities else None


def _judge(
    element: Json, contract: Json | None, known: dict[str, _Finding], lookup: Lookup, at: str | None
) -> _Finding:
    if contract is None:
        return (_UNVERIFIABLE, ["missing_basis"]) if _is_derived(element) else (_CURRENT, [])
    system, name = contract.get("_system", {}), element["id"]
    version = system.get("output_versions", {}).get(name)
    planes = system.get("output_plane_versions", {}).get(name)
    edited = version is not None and _changed(element, version, planes)
    findings: list[_Finding] = [(_NEEDS_REVIEW, ["changed_since_derivation"])] if edited else []
    groups = (facet_of(contract, "DependencyBasis") or {})["groups"]
    for group in groups:
        pins = [_judge_pin(pin, lookup(pin["id"]), known, at) for pin in group["pins"]]
        if group["role"] == "all_of":
            findings += pins
        elif group["role"] == "any_of":
            findings.append(min(pins))
        elif max(pins)[0] != _CURRENT:
            findings.append((_CURRENT, ["context_changed"]))
    if all(group["role"] == "context" for group in groups):
        findings.append((_UNVERIFIABLE, ["context_only"]))
    return max(findings)[0], sorted({reason for _, reasons in findings for reason in reasons})


def _judge_pin(
    pin: Json, source: Json | None, known: dict[str, _Finding], at: str | None
) -> _Finding:
    if source is None or source["_system"].get("state") in ("purged", "tombstoned"):
        return _UNVERIFIABLE, ["source_unavailable"]
    if source["id"] not in known:
        return _UNVERIFIABLE, ["cycle"]
    status = source.get("lifecycle", {}).get("status", "active")
    until = (source.get("valid_time") or {}).get("until")
    if status != "active":
        reason = f"source_{status}"
    elif at is not None and isinstance(until, str) and until <= at:
        reason = "source_expired"
    elif source["_system"].get("state", "active") != "active":
        reason = f"source_{source['_system']['state']}"
    elif _changed(source, pin["version"], pin.get("planes")):
        reason = "source_changed"
    else:
        return known[source["id"]]
    severity, reasons = known[source["id"]]
    return max(severity, _NEEDS_REVIEW), [reason, *reasons]


def _changed(element: Json, version: int, planes: Json | None) -> bool:
    system = element["_system"]
    if not planes:
        return bool(system["version"] != version)
    counters = system.get("plane_versions", {})
    facets = {f"facets.{name}": count for name, count in counters.get("facets", {}).items()}
    return any((counters | facets).get(plane, 0) != count for plane, count in planes.items())

"""Capsules as JSON. No operation names a file or takes a private key."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from contexts.errors import KoiniiError
from koinii.operations.caller import SPEAK, Caller
from koinii.operations.families.kip import nexus_options
from koinii.operations.fields import Field
from koinii.operations.operation import Family
from koinii.operations.results.result import Json, Result, single

if TYPE_CHECKING:
    from kip_bridge import Capsules

family = Family("Capsules as JSON")
REPORT = Result("capsule_report", lambda report, _: report, lambda encoded: encoded)

Capsule = Annotated[dict[str, Any] | str, Field("The Capsule, as an object or as JSON text.")]
Plan = Annotated[
    dict[str, Any] | str | None,
    Field("A JSON object of concepts, agents, channels, signer and the other import options."),
]
ImportId = Annotated[str | None, Field("The import's id. It may be left out if only one waits.")]


def _capsules(caller: Caller) -> "Capsules":
    from kip_bridge import Capsules

    # Its knowledge base is the owner's, so nothing would keep it to its channel.
    if caller.agent is not None and caller.kb.engine.principal is None:
        raise KoiniiError("forbidden", "An agent needs a principal that may export or import.")
    channel = caller.agent.channel.name if caller.agent else None
    return Capsules(caller.kb, channel=channel, **nexus_options(caller))


def _object(given: dict[str, Any] | str | None, what: str) -> Json:
    from kip_bridge.capsules.artifacts import read_artifact

    return {} if given is None else read_artifact(given, what)


def _plan(given: dict[str, Any] | str | None, mode: str) -> Json:
    from kip_bridge.capsules.importing import read_plan

    plan = _object(given, "import plan") | {"mode": mode}
    read_plan(plan)
    return plan


@family.operation(single("capsule"))
def capsule_export(
    caller: Caller,
    select: Annotated[str | None, Field("A KIP selection, such as ?a WHERE { … }.")] = None,
    parameters: Annotated[
        dict[str, Any] | str | None, Field("The selection's parameters, as a JSON object.")
    ] = None,
    channel: Annotated[str | None, Field("Only what stands in this channel.")] = None,
    closure: Annotated[
        Literal["referential", "closed", "selective"] | None,
        Field("How much of what the roots refer to is carried."),
    ] = None,
    provenance_depth: Annotated[int | None, Field("Generations of producing Activities.")] = None,
    include_schema: Annotated[bool | None, Field("Embed the Schema Packages.")] = None,
    include_blobs: Annotated[bool | None, Field("Carry text payloads as blobs.")] = None,
    base_seq: Annotated[int | None, Field("Only the changes after this space_seq.")] = None,
    as_of_seq: Annotated[int | None, Field("The Space as it was at this space_seq.")] = None,
) -> Json:
    """Give memory as a Capsule."""
    options: Json = {
        "closure": closure,
        "provenance_depth": provenance_depth,
        "include_schema": include_schema,
        "include_blobs": include_blobs,
        "base_seq": base_seq,
    }
    return _capsules(caller).export(
        select,
        parameters=_object(parameters, "set of parameters"),
        channel=channel,
        as_of=as_of_seq,
        **{name: value for name, value in options.items() if value is not None},
    )


@family.operation(REPORT, "capsule")
def capsule_verify(
    caller: Caller,
    capsule: Capsule,
    signer: Annotated[str | None, Field("A public key that must have signed it.")] = None,
) -> Json:
    """Check a Capsule's digest, signatures and shape."""
    from kip_bridge import Capsules

    return Capsules.verify(capsule, signer=signer)


@family.operation(REPORT, "capsule")
def capsule_describe(caller: Caller, capsule: Capsule) -> Json:
    """Say what a Capsule holds."""
    from kip_bridge import Capsules

    return Capsules.describe(capsule)


@family.operation(REPORT, "capsule")
def capsule_preview(
    caller: Caller,
    capsule: Capsule,
    mode: Annotated[Literal["merge", "restore"], Field("The import to try.")] = "merge",
    plan: Plan = None,
) -> Json:
    """Say what importing a Capsule would do."""
    return _capsules(caller).preview(capsule, **_plan(plan, mode))


@family.operation(REPORT, "capsule", permission=SPEAK)
def capsule_import(
    caller: Caller,
    capsule: Capsule,
    mode: Annotated[
        Literal["preview", "isolate", "merge", "restore"], Field("How to take it in.")
    ] = "merge",
    plan: Plan = None,
) -> Json:
    """Import a Capsule, as one commit."""
    return _capsules(caller).import_(capsule, **_plan(plan, mode))


@family.operation(single("quarantined"))
def capsule_quarantined(caller: Caller) -> list[Json]:
    """List the Capsules that wait for review."""
    return _capsules(caller).quarantined()


@family.operation(REPORT, "import_id?", permission=SPEAK)
def capsule_release(caller: Caller, import_id: ImportId = None) -> Json:
    """Merge a Capsule that waits for review."""
    return _capsules(caller).release(import_id)


@family.operation(single("discarded"), "import_id?", permission=SPEAK)
def capsule_discard(caller: Caller, import_id: ImportId = None) -> str:
    """Erase a Capsule that waits for review."""
    return _capsules(caller).discard(import_id)

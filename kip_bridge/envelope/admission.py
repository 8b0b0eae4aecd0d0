"""The reasons to refuse a whole request before any of its operations runs."""

from kip_bridge.envelope.models import Request
from kip_bridge.errors import KipError
from kip_bridge.meta.capabilities import supported
from kip_bridge.naming import check_space
from kip_bridge.schema.values import brief
from kip_bridge.store.snapshot import Principal


def _unsupported(what: str) -> KipError:
    return KipError("UnsupportedCapability", f"{what} is not supported here.")


def _lacking(capability: str, what: str, cure: str) -> KipError:
    message = f"{what} needs the capability {capability}, which is not supported here; {cure}."
    return KipError("UnsupportedCapability", message, capability=capability)


def admit(request: Request, principal: Principal) -> None:
    if request.space:
        for name in filter(None, (request.space.id, request.space.uri)):
            check_space(principal, name)
    if request.compatibility_profile:
        raise _unsupported(f"The compatibility profile {brief(request.compatibility_profile)}")
    for name in request.critical_extensions():
        raise _unsupported(f"The critical extension {brief(name)}")
    if request.requires:
        capabilities = supported()
        for name, wanted in request.requires.items():
            if name not in capabilities or (wanted is not False and not capabilities[name]):
                raise _unsupported(f"The capability {brief(name)}")
    execution = request.execution
    if execution and execution.isolation not in (None, "serializable"):
        message = f"Isolation here is serializable, not {brief(execution.isolation)}."
        raise KipError("UnsupportedIsolation", message)
    if any(entry.payload_artifact for entry in request.evidence):
        raise _lacking("artifacts", "A payload_artifact", "send the payload itself")
    for operation in request.operations:
        if operation.ast is not None:
            raise _lacking("ast_operations", "An ast", "send the operation's command as text")
        if operation.idempotency_key and execution and execution.mode == "atomic":
            message = "An atomic request is one write; put its key in execution.idempotency_key."
            raise KipError("InvalidRequestEnvelope", message)

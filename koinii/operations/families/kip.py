"""KIP 2.0: a request envelope, or one command."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

from contexts.errors import KoiniiError
from koinii.operations.caller import ADMINISTER, READ, SPEAK, Caller
from koinii.operations.fields import Field
from koinii.operations.operation import Family
from koinii.operations.results.result import Json, Result

if TYPE_CHECKING:
    from kip_bridge.language import ast

family = Family("KIP")

RESPONSE = Result("kip", lambda response, _: response, dict)
Command = Annotated[str | None, Field("One KQL, KML or META command, such as DESCRIBE PRIMER.")]
Parameters = Annotated[dict[str, Any] | None, Field("The value of each :name in the command.")]
Request = Annotated[
    dict[str, Any] | None, Field("A whole KIP 2.0 request envelope, instead of a command.")
]
Where = Annotated[str | None, Field("Where a principal writes, if it may in several channels.")]


@family.operation(RESPONSE, permission=SPEAK)
def kip(
    caller: Caller,
    command: Command = None,
    parameters: Parameters = None,
    request: Request = None,
    channel: Where = None,
) -> Json:
    """Run a KIP command or request envelope.

    The result is a response envelope. A command that fails is an error; a request reports its
    failures in the response.
    """
    return _execute(caller, command, parameters, request, channel, readonly=False)


@family.operation(RESPONSE)
def kip_readonly(
    caller: Caller, command: Command = None, parameters: Parameters = None, request: Request = None
) -> Json:
    """Run a KIP command or request that only reads.

    It answers as `kip` does, and refuses KML with ReadonlyViolation.
    """
    return _execute(caller, command, parameters, request, None, readonly=True)


def _execute(
    caller: Caller,
    command: str | None,
    parameters: Json | None,
    request: Json | None,
    channel: str | None,
    *,
    readonly: bool,
) -> Json:
    from kip_bridge import Nexus

    if (command is None) == (request is None) or (request is not None and parameters is not None):
        raise KoiniiError("bad-input", "Give either a command with its parameters, or a request.")
    envelope = request_for(command or "", parameters or {}) if request is None else request
    if caller.kb.engine.principal is None:
        # No grants stand between this caller and the Space, so KIP would run it as the owner.
        if caller.agent is not None:
            raise KoiniiError(
                "forbidden",
                f"{caller.agent.name} cannot use KIP, which here would act as the owner; "
                "ask the owner for a principal with grants.",
            )
        if not readonly and caller.permissions is not None and _purges(envelope):
            caller.permit(ADMINISTER, "PURGE")
    agent = None
    if caller.agent is not None:
        channel, agent = caller.channel(channel).name, caller.agent.name
    nexus = Nexus(caller.kb, channel=channel, agent=agent, **nexus_options(caller))
    response = nexus.execute(envelope, readonly=readonly)
    if request is None and (error := first_error(response)):
        raise refusal(error)
    return response


def nexus_options(caller: Caller) -> Json:
    """For `Nexus` and `Capsules`: the Space's name, and whether the caller may only read."""
    reads = caller.permissions is not None and caller.permissions <= {READ}
    return {"name": caller.space, "read_only": reads}


def request_for(command: str, parameters: Json) -> Json:
    return {"kip": "2.0", "operations": [{"command": command, "parameters": parameters}]}


def commands_in(request: Json) -> list["ast.Command"]:
    """Those that parse, in a request that has not been checked. No other can run."""
    from kip_bridge.language.parser import parse

    operations, commands = request.get("operations"), []
    for operation in operations if isinstance(operations, list) else ():
        if isinstance(operation, dict) and isinstance(text := operation.get("command"), str):
            with suppress(KoiniiError):
                commands.append(parse(text))
    return commands


def _purges(request: Json) -> bool:
    from kip_bridge.language import ast

    return any(
        isinstance(clause, ast.Purge | ast.PurgePayload)
        for command in commands_in(request)
        if isinstance(command.statement, ast.Mutation)
        for clause in command.statement.clauses
    )


def first_error(response: Json) -> Json | None:
    holders = (response, *response["results"])
    return next((holder["error"] for holder in holders if "error" in holder), None)


def refusal(error: Json, place: str = "") -> KoiniiError:
    """A response's error, with its hint in the message."""
    message = error["message"].removesuffix(".")
    return KoiniiError(error["code"], f"{place}{message}. {error['hint']}")

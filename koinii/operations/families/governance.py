"""Who may see and say what."""

from typing import Annotated, Literal

from contexts.access.grants import AuditEntry
from contexts.access.permissions import PERMISSIONS, Access
from koinii.conversation.pages import Page
from koinii.operations.caller import ADMINISTER, READ, SPEAK, Caller
from koinii.operations.fields import DEFAULT_LIMIT, Cursor, Field, Handle, Limit
from koinii.operations.operation import Family
from koinii.operations.paging import by_position
from koinii.operations.results.governance import ACCESS, AUDIT, PRINCIPALS
from koinii.operations.results.result import single

family = Family("Governance", ADMINISTER, plain_reads=True)

Principal = Annotated[str, Field("Any name for a caller, such as the one that a token stands for.")]
BoundAgent = Annotated[str, Field("The agent that it speaks as.")]
Level = Annotated[
    Literal["public", "internal", "private", "sensitive", "secret"], Field("The level.")
]
_CHOICES = ", ".join(PERMISSIONS)


@family.operation(ACCESS, "principal permissions")
def grant(
    caller: Caller,
    principal: Principal,
    permissions: Annotated[list[str], Field(f"Any of {_CHOICES}.")],
    channel: Annotated[str, Field("Where they apply: a channel, or * for everywhere.")],
) -> Access:
    """Give a principal permissions in a channel."""
    return caller.kb.governance.grant(principal, *permissions, channel=channel)


@family.operation(ACCESS, "principal permissions?")
def revoke(
    caller: Caller,
    principal: Principal,
    permissions: Annotated[list[str] | None, Field("Which to take back; by default all.")] = None,
    channel: Annotated[str | None, Field("Where; by default in every channel.")] = None,
) -> Access:
    """Take permissions back from a principal."""
    return caller.kb.governance.revoke(principal, *permissions or (), channel=channel)


@family.operation(ACCESS, "principal agent")
def bind(caller: Caller, principal: Principal, agent: BoundAgent) -> Access:
    """Let a principal speak as an agent."""
    return caller.kb.governance.bind(principal, agent)


@family.operation(ACCESS, "principal agent")
def unbind(caller: Caller, principal: Principal, agent: BoundAgent) -> Access:
    """Stop a principal from speaking as an agent."""
    return caller.kb.governance.unbind(principal, agent)


@family.operation(ACCESS, "principal level")
def set_clearance(caller: Caller, principal: Principal, level: Level) -> Access:
    """Let a principal read up to a classification."""
    return caller.kb.governance.set_clearance(principal, level)


@family.operation(single("classification"), "handle level", permission=SPEAK)
def classify(caller: Caller, handle: Handle, level: Level) -> str:
    """Classify a move, and so all that repeats it."""
    if caller.kb.engine.principal is None:
        # A principal's grant is checked below; an agent with no principal has none.
        caller.permit(ADMINISTER, "classify")
    caller.kb.governance.classify(handle, level)
    return level


@family.operation(single("classification"), "element level")
def classify_element(
    caller: Caller,
    element: Annotated[str, Field("The id of a KIP element, such as C-7.")],
    level: Level,
) -> str:
    """Classify a KIP element, and so all that is made of it."""
    from kip_bridge import Nexus

    Nexus(caller.kb).classify(element, level)
    return level


@family.operation(single("concept"), "concept agent")
def bind_concept(
    caller: Caller,
    concept: Annotated[str, Field("The id of a KIP Concept, such as C-7.")],
    agent: Annotated[str, Field("The agent whose claims its Assertions will be.")],
) -> str:
    """Make a KIP Concept and an agent one speaker."""
    from kip_bridge import Nexus

    Nexus(caller.kb).bind(concept, agent)
    return concept


@family.operation(single("classification"), "handle", permission=READ)
def classification(caller: Caller, handle: Handle) -> str:
    """Give the classification of a move."""
    caller.check_sees([handle])
    return caller.kb.governance.classification(handle)


@family.operation(ACCESS, "principal?", permission=READ)
def access(
    caller: Caller,
    principal: Annotated[str | None, Field("Whose; by default the caller's own.")] = None,
) -> Access:
    """Show what a principal may do."""
    own = caller.kb.engine.principal
    if own is None:
        caller.permit(ADMINISTER, "access")
    return caller.kb.governance.access(principal or own or caller.name(None, "principal"))


@family.operation(PRINCIPALS, writes=False)
def principals(caller: Caller, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None) -> Page[Access]:
    """List the principals and what each may do."""
    return by_position(caller.kb.governance.principals(), limit, cursor)


@family.operation(AUDIT, writes=False)
def audit(caller: Caller, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None) -> Page[AuditEntry]:
    """List every grant, revocation, classification, legal hold and purge."""
    return by_position(caller.kb.governance.audit(), limit, cursor)

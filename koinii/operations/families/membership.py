"""Who is where."""

from typing import Annotated

from koinii.adjudication.registry import AgentRecord
from koinii.agent import Agent
from koinii.conversation.pages import Page
from koinii.operations.caller import ADMINISTER, SPEAK, Caller
from koinii.operations.fields import DEFAULT_LIMIT, AgentName, ChannelName, Cursor, Field, Limit
from koinii.operations.operation import Family
from koinii.operations.paging import by_position
from koinii.operations.results.conversations import AGENT, AGENTS, MEMBERSHIP
from koinii.operations.results.result import NAMES

family = Family("Agents and channels", plain_reads=True)


@family.operation(MEMBERSHIP, "agent channel", permission=SPEAK)
def join(
    caller: Caller,
    agent: AgentName = None,
    channel: ChannelName = None,
    share: Annotated[
        bool, Field("Write the agent's home context, which every channel that shares it sees.")
    ] = False,
) -> Agent:
    """Put an agent in a channel.

    Joining again changes nothing.
    """
    if caller.agent is None:
        return caller.channel(channel).join(caller.name(agent), share=share)
    if share:
        # Sharing would show this channel what the agent has said in another.
        caller.permit(ADMINISTER, "share")
    return caller.member(agent, channel)


@family.operation(MEMBERSHIP, "agent channel")
def member(caller: Caller, agent: AgentName = None, channel: ChannelName = None) -> Agent:
    """Show where a member writes, without joining it."""
    return caller.member(agent, channel)


@family.operation(NAMES, "channel")
def members(
    caller: Caller, channel: ChannelName = None, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None
) -> Page[str]:
    """List the agents in a channel."""
    return by_position(caller.channel(channel).members(), limit, cursor)


@family.operation(NAMES)
def channels(caller: Caller, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None) -> Page[str]:
    """List the channels."""
    found = caller.kb.channels() if caller.agent is None else [caller.agent.channel.name]
    return by_position(found, limit, cursor)


@family.operation(AGENTS)
def agents(
    caller: Caller, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None
) -> Page[AgentRecord]:
    """List the agents, with display name and trust."""
    records = caller.kb.agents()
    if caller.agent is not None:
        present = set(caller.agent.channel.members())
        records = [record for record in records if record.name in present]
    return by_position(records, limit, cursor)


@family.operation(AGENT, "agent", permission=ADMINISTER)
def register(
    caller: Caller,
    agent: Annotated[str, Field("The agent to describe.")],
    display_name: Annotated[str | None, Field("The name to show.")] = None,
    trust: Annotated[float | None, Field("From 0 to 1.")] = None,
) -> AgentRecord:
    """Set an agent's display name or trust.

    What is not given stays as it was.
    """
    return caller.kb.register(agent, display_name=display_name, trust=trust)

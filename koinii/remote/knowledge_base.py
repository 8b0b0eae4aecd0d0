"""A knowledge base on a server. `koinii.knowledge_base` says what each method does."""

from collections.abc import AsyncIterator, Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn, Self, Unpack

from contexts.checks import check_handle
from contexts.clashes import Clash
from contexts.commits import AsOf
from contexts.engine import Retraction
from contexts.errors import KoiniiError
from contexts.feed import Change, Cursor
from contexts.instants import When
from contexts.names import context_name
from contexts.patterns import Bindings
from contexts.sentences import SentenceLike
from contexts.sentex import Sentex
from contexts.terms import Symbol
from koinii.adjudication.disputes import Dispute
from koinii.adjudication.lifecycle import DisputeLike
from koinii.adjudication.registry import AgentRecord
from koinii.conversation.pages import Page
from koinii.conversation.threads import Thread
from koinii.details import Details, qualifiers_of
from koinii.operations import find
from koinii.operations.results.result import Json
from koinii.remote import calls
from koinii.remote.agent import RemoteSpeaker
from koinii.remote.calls import Transaction, call, call_all
from koinii.remote.channel import RemoteChannel
from koinii.remote.fields import dispute_fields, handle_field, sentence_field
from koinii.remote.governance import RemoteGovernance
from koinii.remote.link import Link
from koinii.remote.plans import Mode, Plan, Remote, planned
from koinii.remote.subscription import RemoteSubscription, subscribe

if TYPE_CHECKING:
    from contexts.proofs import Proof
    from koinii.temporal.policy import Policy
    from koinii.temporal.request import Request

Name = str | Symbol
_ROWS_AT_ONCE = 1000


class RemoteKnowledgeBase(Remote[Mode]):
    """It does what its token allows. Threads, or tasks, may share one."""

    def __init__(self, link: Link) -> None:
        self._link = link

    def __repr__(self) -> str:
        return f"<KnowledgeBase {self._link.url}>"

    def close(self) -> Any:
        return self._link.close()

    def __enter__(self) -> Self:
        if self._link.asynchronous:
            raise KoiniiError("bad-input", "This knowledge base needs `async with` here.")
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        if not self._link.asynchronous:
            raise KoiniiError("bad-input", "For `async with`, open it with asynchronous=True.")
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def engine(self) -> NoReturn:
        raise _needs_the_store()

    def check(self, *, repair: bool = False, progress: object = None) -> NoReturn:
        raise _needs_the_store()

    def acting_as(self, principal: str) -> NoReturn:
        raise KoiniiError("not-remote", "On a server the token is the principal; open another.")

    def _one(self, name: str, **fields: Any) -> Plan[Any]:
        return call(self._link, name, fields)

    def _all(self, name: str, **fields: Any) -> Plan[Any]:
        return call_all(self._link, name, fields)

    # What only a remote one has

    @planned
    def whoami(self) -> Plan[Json]:
        """The token's id, space, principal, agent, channel, read_only and expires_at."""
        response = yield from self._link.request("/whoami", patient=False)
        if "principal" not in (found := self._link.json_of(response)):
            raise self._link.strange(response)
        return found

    @planned
    def call(self, operation: str, /, **fields: Any) -> Plan[Any]:
        """Any operation of the table, such as `kb.call("kip", command=…)`. A list comes whole."""
        if "limit" in find(operation).arguments and operation != "temporal":
            return call_all(self._link, operation, fields, fields.pop("limit", None))
        return call(self._link, operation, fields)

    @planned
    def send(self, operation: str, fields: Json) -> Plan[Json]:
        """One request, and its result as JSON."""
        return calls.send(self._link, find(operation), fields)

    @planned
    def watch(self, since: Cursor | None, context: Name | None) -> Plan[Any]:
        """As `subscribe`, with each change as JSON."""
        return subscribe(self._link, None, since, context, dict)

    @planned
    def temporal(
        self,
        request: "Request",
        policy: "Policy",
        at: When | None,
        channel: str | None,
        agent: str | None,
        trends: bool,
    ) -> Plan[Any]:
        """For `koinii.temporal.execute`."""
        from koinii.remote.temporal import execute

        if agent is not None:
            raise KoiniiError("not-remote", "On a server the token fixes the agent; leave it out.")
        options = {"at": at, "channel": channel, "trends": trends}
        return execute(self._link, request, policy, options)

    def speaker(self, agent: Name, context: Name | None = None) -> RemoteSpeaker[Mode]:
        """For `koinii.speech_acts`."""
        return RemoteSpeaker(self, {"agent": agent} | ({"context": context} if context else {}))

    @planned
    def shared_context(self, channel: Name, agent: Name) -> Plan[str]:
        """For `koinii.speech_acts.speaker_context`."""
        fields = {"agent": agent, "channel": channel, "share": True}
        return call(self._link, "join", fields, lambda seat: seat["context"])

    # Its parts

    @property
    def head(self) -> Any:
        return self._link.carry_out(self._one("head"))

    def channel(self, name: Name) -> RemoteChannel[Mode]:
        return RemoteChannel(self, context_name(name))

    @planned
    def channels(self) -> Plan[list[str]]:
        return self._all("channels")

    @property
    def governance(self) -> RemoteGovernance[Mode]:
        return RemoteGovernance(self._link)

    # Writing

    def transaction(self) -> Transaction:
        """The block's writes are sent as one batch when it ends, so all are kept or none.

        Until then each returns a `Pending`, a read is refused, and no refusal can be caught.
        """
        return Transaction(self._link, preview=False)

    def preview(self) -> Transaction:
        """As `transaction`, committing nothing. Read what would change after the block."""
        return Transaction(self._link, preview=True)

    @planned
    def assert_(
        self,
        sentence: SentenceLike,
        context: Name,
        creator: Name | None = None,
        strength: str = "default",
        **details: Unpack[Details],
    ) -> Plan[int]:
        qualifiers_of(details)
        fields = {"context": context, "creator": creator, "strength": strength, **details}
        return self._one("assert", sentence=sentence_field(sentence), **fields)

    @planned
    def retract(self, handle: int, *, by: Name | None = None) -> Plan[Retraction]:
        return self._one("retract", target=handle_field(handle), by=by)

    @planned
    def retract_moves(
        self, *, agent: Name | None = None, since: AsOf = 0, context: str | None = None
    ) -> Plan[Retraction]:
        return self._one("retract_moves", agent=agent, since=since, context=context)

    # Reading what is believed

    @planned
    def sentex(self, handle: int, *, as_of: AsOf | None = None) -> Plan[Sentex | None]:
        return self._one("sentex", handle=handle_field(handle), as_of=as_of)

    @planned
    def match(
        self,
        pattern: SentenceLike,
        context: Name | None = None,
        *,
        exact: bool = False,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> Plan[list[Sentex]]:
        text = sentence_field(pattern)
        return self._all("match", pattern=text, context=context, exact=exact, as_of=as_of, at=at)

    @planned
    def ask(
        self,
        pattern: SentenceLike,
        context: Name | None = None,
        *,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> Plan[list[Bindings]]:
        text = sentence_field(pattern)
        return self._all("ask", pattern=text, context=context, as_of=as_of, at=at)

    @planned
    def sees(self, viewer: Name, other: Name, *, as_of: AsOf | None = None) -> Plan[bool]:
        return self._one("sees", context=viewer, other=other, as_of=as_of)

    @planned
    def contradictions(
        self, context: Name | None = None, *, as_of: AsOf | None = None, at: When | None = None
    ) -> Plan[list[Clash]]:
        return self._all("contradictions", context=context, as_of=as_of, at=at)

    @planned
    def conflicts(
        self, context: Name | None = None, *, as_of: AsOf | None = None, at: When | None = None
    ) -> Plan[list[Clash]]:
        return self._all("conflicts", context=context, as_of=as_of, at=at)

    @planned
    def why(
        self, handle: int, *, as_of: AsOf | None = None, at: When | None = None
    ) -> "Plan[Proof]":
        return self._all("why", handle=handle_field(handle), as_of=as_of, at=at)

    # Disagreement

    @planned
    def disputes(
        self,
        context: Name | None = None,
        *,
        limit: int | None = None,
        after: int = 0,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> Plan[Page[Dispute]]:
        cursor = str(max(0, check_handle(after)))
        fields = {"context": context, "cursor": cursor, "as_of": as_of, "at": at}
        return call_all(self._link, "disputes", fields, limit)

    @planned
    def argue(
        self,
        sentence: SentenceLike,
        context: Name | None = None,
        *,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> Plan[str]:
        text = sentence_field(sentence)
        return self._one("argue", sentence=text, context=context, as_of=as_of, at=at)

    @planned
    def disputed(
        self,
        sentence: SentenceLike | None = None,
        context: Name | None = None,
        *,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> Plan[bool]:
        text = sentence_field(sentence)
        return self._one("disputed", sentence=text, context=context, as_of=as_of, at=at)

    @planned
    def dispute_state(self, dispute: DisputeLike) -> Plan[str]:
        return self._one("dispute_state", **dispute_fields(dispute))

    @planned
    def reopen(self, dispute: DisputeLike) -> Plan[int]:
        return self._one("reopen", **dispute_fields(dispute))

    @planned
    def convene(self, *channels: str | RemoteChannel[Mode]) -> Plan[list[Dispute]]:
        names = [c.name if isinstance(c, RemoteChannel) else c for c in channels]
        return self._all("convene", channels=names)

    @planned
    def held_by(
        self,
        agent: Name,
        context: Name | None = None,
        *,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> Plan[list[Sentex]]:
        return self._all("held_by", agent=agent, context=context, as_of=as_of, at=at)

    @planned
    def register(
        self, agent: Name, *, display_name: str | None = None, trust: float | None = None
    ) -> Plan[AgentRecord]:
        return self._one("register", agent=agent, display_name=display_name, trust=trust)

    @planned
    def agents(self) -> Plan[list[AgentRecord]]:
        return self._all("agents")

    # Reading the conversation

    @planned
    def thread(
        self,
        handle: int,
        context: Name | None = None,
        *,
        as_of: AsOf | None = None,
        removed: bool = False,
        limit: int | None = None,
    ) -> Plan[Thread]:
        fields = {"handle": handle_field(handle), "context": context, "as_of": as_of}
        return call_all(self._link, "thread", fields | {"removed": removed}, limit)

    @planned
    def search(
        self,
        words: str,
        context: Name | None = None,
        *,
        limit: int | None = 20,
        before: int | None = None,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> Plan[Page[Sentex]]:
        cursor = None if before is None else str(max(0, check_handle(before)))
        fields = {"words": words, "context": context, "cursor": cursor, "as_of": as_of, "at": at}
        return call_all(self._link, "search", fields, limit)

    @planned
    def moves(
        self,
        context: Name | None = None,
        *,
        agent: Name | None = None,
        since: AsOf = 0,
        as_of: AsOf | None = None,
    ) -> Plan[list[dict[str, Any]]]:
        return self._all("moves", context=context, agent=agent, since=since, as_of=as_of)

    def iter_moves(
        self,
        context: Name | None = None,
        *,
        agent: Name | None = None,
        since: AsOf = 0,
        as_of: AsOf | None = None,
        after: int = 0,
    ) -> Any:
        """An iterator, or an asynchronous one."""
        fields = {"context": context, "agent": agent, "since": since, "as_of": as_of}

        def page(cursor: int | str) -> Plan[Page[Json]]:
            if fields["as_of"] is None:
                fields["as_of"] = yield from self._one("head")
            asked = fields | {"cursor": str(cursor)}
            rows: Page[Json] = yield from call_all(self._link, "moves", asked, _ROWS_AT_ONCE)
            return rows

        def blocking(cursor: int | str, more: bool = True) -> Iterator[Json]:
            while more:
                yield from (rows := self._link.carry_out(page(cursor)))
                cursor, more = rows.cursor, rows.truncated

        async def awaiting(cursor: int | str, more: bool = True) -> AsyncIterator[Json]:
            while more:
                for row in (rows := await self._link.carry_out(page(cursor))):
                    yield row
                cursor, more = rows.cursor, rows.truncated

        return awaiting(after) if self._link.asynchronous else blocking(after)

    @planned
    def history(self, handle: int) -> Plan[list[Change]]:
        return self._all("history", handle=handle_field(handle))

    @planned
    def changes(
        self, since: Cursor | When = 0, context: Name | None = None, *, limit: int | None = None
    ) -> Plan[Page[Change]]:
        return call_all(self._link, "changes", {"cursor": str(since), "context": context}, limit)

    @planned
    def subscribe(
        self,
        callback: Callable[[Change], object] | None = None,
        *,
        since: Cursor | None = None,
        context: Name | None = None,
    ) -> Plan[RemoteSubscription[Mode]]:
        return subscribe(self._link, callback, since, context)


def _needs_the_store() -> KoiniiError:
    return KoiniiError(
        "not-remote",
        "This needs the store itself, and a server takes only operations; give the file or the "
        "postgresql:// URL.",
    )

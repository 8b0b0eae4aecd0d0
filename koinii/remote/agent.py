"""Moves, sent to a server. `koinii.speaker` and `koinii.agent` say what each does."""

from typing import TYPE_CHECKING, Any, Unpack

from contexts.commits import AsOf
from contexts.engine import Retraction
from contexts.feed import Cursor
from contexts.instants import When
from contexts.sentences import SentenceLike
from contexts.sentex import Sentex
from koinii.conversation.inbox import Inbox
from koinii.details import Details, qualifiers_of
from koinii.operations.results.result import Json
from koinii.remote.calls import call, call_all
from koinii.remote.fields import content_fields, handle_field, sentence_field
from koinii.remote.plans import Mode, Plan, Remote, planned

if TYPE_CHECKING:
    from koinii.remote.channel import RemoteChannel
    from koinii.remote.knowledge_base import RemoteKnowledgeBase


class RemoteSpeaker(Remote[Mode]):
    def __init__(self, kb: "RemoteKnowledgeBase[Mode]", who: Json) -> None:
        self.kb, self._link, self._who = kb, kb._link, who

    def _move(self, name: str, details: Details, **fields: Any) -> Plan[Any]:
        qualifiers_of(details)
        if "target" in fields:
            fields["target"] = handle_field(fields["target"])
        return call(self._link, name, {**self._who, **fields, **details})

    @planned
    def claim(self, sentence: SentenceLike, **details: Unpack[Details]) -> Plan[int]:
        return self._move("claim", details, sentence=sentence_field(sentence))

    @planned
    def say(self, text: str, **details: Unpack[Details]) -> Plan[int]:
        return self._move("say", details, text=text)

    @planned
    def query(self, question: Any, **details: Unpack[Details]) -> Plan[int]:
        return self._move("query", details, **content_fields("question", question))

    @planned
    def answer(self, target: int, content: Any, **details: Unpack[Details]) -> Plan[int]:
        return self._move("answer", details, target=target, **content_fields("content", content))

    @planned
    def endorse(self, target: int, **details: Unpack[Details]) -> Plan[int]:
        return self._move("endorse", details, target=target)

    @planned
    def justify(self, target: int, ground: Any, **details: Unpack[Details]) -> Plan[int]:
        return self._move("justify", details, target=target, **content_fields("ground", ground))

    @planned
    def dispute(self, target: int, reason: Any = None, **details: Unpack[Details]) -> Plan[int]:
        why = {} if reason is None else content_fields("reason", reason)
        return self._move("dispute", details, target=target, **why)

    @planned
    def not_understood(self, target: int, **details: Unpack[Details]) -> Plan[int]:
        return self._move("not_understood", details, target=target)

    @planned
    def refuse(self, target: int, **details: Unpack[Details]) -> Plan[int]:
        return self._move("refuse", details, target=target)

    @planned
    def vote(self, target: int, stance: str, **details: Unpack[Details]) -> Plan[int]:
        return self._move("vote", details, target=target, stance=stance)

    @planned
    def disregard(self, target: int, **details: Unpack[Details]) -> Plan[int]:
        return self._move("disregard", details, target=target)

    @planned
    def revise(self, handle: int, sentence: SentenceLike, **details: Unpack[Details]) -> Plan[int]:
        return self._move("revise", details, target=handle, sentence=sentence_field(sentence))

    @planned
    def retract(self, handle: int) -> Plan[Retraction]:
        return self._move("retract", {}, target=handle)

    @planned
    def withdraw_dispute(self, handle: int) -> Plan[Retraction]:
        return self._move("withdraw_dispute", {}, target=handle)


class RemoteAgent(RemoteSpeaker[Mode]):
    def __init__(self, channel: "RemoteChannel[Mode]", name: Any, seat: Json) -> None:
        """`seat` is what `join` answered, which inside a transaction is still pending."""
        super().__init__(channel.kb, {"agent": name, "channel": channel.name})
        self.channel, self._seat = channel, seat

    def __repr__(self) -> str:
        return f"<Agent {self._who['agent']} in {self.channel.name} at {self._link.url}>"

    @property
    def name(self) -> str:
        return str(self._seat["agent"])

    @property
    def context(self) -> str:
        return str(self._seat["context"])

    @planned
    def inbox(self, since: Cursor | When = 0, *, limit: int | None = None) -> Plan[Inbox]:
        return call_all(self._link, "inbox", {**self._who, "cursor": str(since)}, limit)

    @planned
    def holds(self, *, as_of: AsOf | None = None, at: When | None = None) -> Plan[list[Sentex]]:
        whose = {"agent": self._who["agent"], "context": self.channel.name}
        return call_all(self._link, "held_by", whose | {"as_of": as_of, "at": at})

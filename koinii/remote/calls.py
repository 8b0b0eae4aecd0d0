"""Plans for running operations: one, every page of one, or several as a transaction."""

import os
from collections.abc import Callable, Mapping
from contextvars import ContextVar, Token
from types import MappingProxyType
from typing import Any

import httpx

from contexts.errors import KoiniiError
from koinii.conversation.pages import check_limit
from koinii.operations import Operation, find
from koinii.operations.results.result import Json
from koinii.remote.fields import encoded
from koinii.remote.link import Link
from koinii.remote.pending import Pending
from koinii.remote.plans import Plan

_open: ContextVar[Mapping[Link, "Transaction"]] = ContextVar("open", default=MappingProxyType({}))
"""Each thread or task has its own, so another's moves never join a transaction."""


def _post(link: Link, operation: Operation, fields: Json) -> Plan[httpx.Response]:
    key = os.urandom(16).hex() if operation.writes else None
    return link.request(f"/ops/{operation.name}", encoded(fields), key=key)


def send(link: Link, operation: Operation, fields: Json) -> Plan[Json]:
    """The result as the server sent it."""
    refuse_in_transaction(link, operation.name)
    return link.json_of((yield from _post(link, operation, fields)))


def call(
    link: Link, name: str, fields: Json, then: Callable[[Any], Any] = lambda result: result
) -> Plan[Any]:
    """What the local API returns. Inside a transaction, a write is only noted."""
    operation = find(name)

    def decode(result: Json) -> Any:
        return then(operation.returns.decode(result))

    if operation.writes and (transaction := _current(link)):
        return transaction.add({"op": name, **fields}, decode)
    return decode((yield from send(link, operation, fields)))


def call_all(link: Link, name: str, fields: Json, limit: int | None = None) -> Plan[Any]:
    """As `call`, through as many pages as it takes. All of them read one commit."""
    operation, items = find(name), list[Any]()
    check_limit(limit)
    refuse_in_transaction(link, name)
    while True:
        wanted = {"limit": limit and limit - len(items)}
        response = yield from _post(link, operation, fields | wanted)
        page = link.json_of(response)
        items += page["items"]
        if not page["truncated"] or len(items) == limit:
            return operation.returns.decode(page | {"items": items})
        fields = fields | {"cursor": page["cursor"]}
        if "as_of" in operation.arguments and fields.get("as_of") is None:
            fields["as_of"] = int(response.headers["Koinii-Commit"])
            if "at" in operation.arguments and fields.get("at") is None:
                fields["at"] = response.headers["Koinii-Time"]


def _current(link: Link) -> "Transaction | None":
    transaction = _open.get().get(link)
    # A task that was started in the block may outlive it.
    while transaction is not None and transaction.ended:
        transaction = transaction.outer
    return transaction


def refuse_in_transaction(link: Link, name: str) -> None:
    if _current(link):
        raise KoiniiError(
            "in-transaction",
            f"A remote transaction is sent when its block ends, so {name} cannot read inside "
            "it; read before or after.",
        )


class Transaction:
    """The block's writes, sent as one batch when it ends: all of them are kept, or none."""

    def __init__(self, link: Link, *, preview: bool) -> None:
        self._link, self._preview = link, preview
        self._writes: list[tuple[Json, Pending]] = []
        self._effects = Pending({}, find("preview").returns.decode)
        self._entered: Token[Mapping[Link, Transaction]]
        self.outer: Transaction | None = None
        self.ended = False

    def add(self, body: Json, decode: Callable[[Json], Any]) -> Pending:
        # This labels the earlier writes that it names, and refuses now what cannot be sent.
        encoded(body)
        self._writes.append((body, pending := Pending(body, decode)))
        return pending

    def _begin(self, *, asynchronous: bool) -> Any:
        if asynchronous != self._link.asynchronous:
            wanted = "async with" if self._link.asynchronous else "with"
            raise KoiniiError("bad-input", f"This knowledge base needs `{wanted}` here.")
        if self._preview:
            refuse_in_transaction(self._link, "preview")
        self.outer, self.ended, self._writes = _current(self._link), False, []
        self._entered = _open.set({**_open.get(), self._link: self})
        return self._effects if self._preview else None

    def _end(self, failed: bool) -> Plan[None]:
        self.ended = True
        _open.reset(self._entered)
        if failed or not (self._writes or self._preview):
            return
        if self.outer is not None:
            self.outer._writes += self._writes
            return
        operation = find("preview" if self._preview else "batch")
        bodies = [body for body, _ in self._writes]
        outcome = yield from send(self._link, operation, {"operations": bodies})
        for (_, pending), result in zip(self._writes, outcome["results"], strict=True):
            pending.settle(result)
        if self._preview:
            self._effects.settle(outcome)

    def __enter__(self) -> Any:
        return self._begin(asynchronous=False)

    def __exit__(self, kind: object, *_: object) -> None:
        self._link.carry_out(self._end(kind is not None))

    async def __aenter__(self) -> Any:
        return self._begin(asynchronous=True)

    async def __aexit__(self, kind: object, *_: object) -> None:
        await self._link.carry_out(self._end(kind is not None))

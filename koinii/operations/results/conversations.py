"""Moves, threads, inboxes and agents."""

from datetime import datetime
from typing import Any

from contexts.instants import to_iso
from contexts.sentex import Sentex
from koinii.adjudication.registry import AgentRecord
from koinii.conversation.inbox import Inbox
from koinii.conversation.moves import MOVE_COLUMNS, Move
from koinii.conversation.threads import Thread
from koinii.operations.results.result import Json, Replies, Result, listing, paged
from koinii.operations.results.sentexes import read_all, read_sentex, write_all, write_sentex

_TIME_COLUMNS = ("valid_from", "valid_until", "created_at", "removed_at")


def _write_thread(moves: list[Move], replies: Replies) -> Json:
    """Flat, in reading order: each move has its `depth` and the handle of its `parent`."""
    items = []
    for move in moves:
        item = write_sentex(move.sentex, replies)
        item["depth"], item["parent"] = move.depth, move.about and move.about.handle
        if move.cites:
            item["cited_moves"] = write_all(move.cites, replies)
        items.append(item)
    return paged(moves, items)


def _read_thread(encoded: Json) -> Thread:
    """Join the items of all pages first, since a move's parent may be on an earlier one."""
    sentexes: dict[int, Sentex] = {item["handle"]: read_sentex(item) for item in encoded["items"]}
    thread = Thread(
        Move(
            sentexes[item["handle"]],
            item["depth"],
            sentexes.get(item["parent"]),
            cites=tuple(read_all(item.get("cited_moves", ()))),
        )
        for item in encoded["items"]
    )
    thread.cursor, thread.truncated = int(encoded["cursor"]), encoded["truncated"]
    return thread


def _write_waiting(move: Move, replies: Replies) -> Json:
    item = write_sentex(move.sentex, replies)
    if move.about:
        item["own_move"] = write_sentex(move.about, replies)
    if move.reasons:
        item["reasons"] = write_all(move.reasons, replies)
    return item


def _read_waiting(item: Json) -> Move:
    about = read_sentex(item["own_move"]) if "own_move" in item else None
    return Move(read_sentex(item), 0, about, tuple(read_all(item.get("reasons", ()))))


def _write_row(row: dict[str, Any], replies: Replies) -> Json:
    item = row | {name: to_iso(row[name]) for name in _TIME_COLUMNS if row[name]}
    if item["target"] is not None:
        replies.append(item)
    return item


def _read_row(item: Json) -> dict[str, Any]:
    times = {name: datetime.fromisoformat(item[name]) for name in _TIME_COLUMNS if item[name]}
    return {name: item[name] for name in MOVE_COLUMNS} | times


THREAD = Result("thread", _write_thread, _read_thread)
INBOX = listing("inbox", _write_waiting, _read_waiting, Inbox)
MOVE_ROWS = listing("moves", _write_row, _read_row)
DISPUTE_MOVE = Result(
    "dispute",
    lambda handles, _: {"handle": handles[0], "rebuttal": handles[1]},
    lambda encoded: encoded["handle"],
)
MEMBERSHIP = Result(
    "membership",
    lambda agent, _: {"agent": agent.name, "channel": agent.channel.name, "context": agent.context},
    dict,
)
AGENT = Result("agent", lambda record, _: record._asdict(), lambda item: AgentRecord(**item))
AGENTS = listing("agents", AGENT.write, AGENT.decode)

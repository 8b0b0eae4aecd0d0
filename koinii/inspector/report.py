"""The HTML report: one file with no script, which opens from disk and prints."""

import base64
import hashlib
from collections.abc import Callable, Iterator
from importlib import resources
from itertools import count
from typing import BinaryIO, TypeVar
from xml.etree.ElementTree import Element, tostring

from contexts.sentex import Sentex
from koinii.formats.report import Progress
from koinii.formats.selection import Selection
from koinii.inspector import report_parts as parts
from koinii.inspector.reads.agents import seats
from koinii.inspector.reads.cards import WHOLE, card, cards
from koinii.inspector.reads.disputes import dispute_card, open_disputes
from koinii.inspector.reads.lens import Json, Lens
from koinii.inspector.reads.neighbourhood import Judge
from koinii.inspector.reads.outline import title_of
from koinii.inspector.reads.provenance import proof
from koinii.inspector.reads.threads import openers, thread
from koinii.inspector.report_parts import tag
from koinii.knowledge_base import KnowledgeBase

_Item = TypeVar("_Item")
MOST_THREADS, MOST_DISPUTES, MOST_REPLIES = 5000, 1000, 6000
"""Beyond these a browser could not open the file. The report says what it leaves out."""
_BETWEEN_REPORTS = 100
_STYLES = ("theme.css", "moves.css", "report.css")


def write_report(
    kb: KnowledgeBase, selection: Selection, output: BinaryIO, progress: Progress | None
) -> int:
    """Write the open disputes, the threads and the agents, and return the number of moves."""
    reading = kb.engine.reading
    with reading:
        lens = Lens(kb, selection.view, selection.context)
        title = selection.context or title_of(lens)
        when = f"As of commit {lens.commit:,}, {parts.moment(lens.time_of(lens.commit))}"
        agents, channels = seats(lens), list(filter(lens.sees, lens.channels))
    judge = Judge(lens, each=200_000, in_all=2_000_000)
    disputes, more_disputes = _newest(lens, open_disputes, MOST_DISPUTES)
    roots, more_threads = _newest(lens, openers, MOST_THREADS)

    def write(markup: Element | str) -> None:
        text = markup if isinstance(markup, str) else tostring(markup, "unicode", method="html")
        output.write(text.encode() + b"\n")

    write('<!doctype html>\n<html lang="en">')
    write(_head(title))
    write('<body><main class="report">')
    counts = {"open dispute": len(disputes), "thread": len(roots), "agent": len(agents)}
    write(parts.heading(title, when, counts))
    write(parts.section("open dispute", len(disputes), more_disputes))
    for dispute in disputes:
        with reading:
            write(parts.dispute(dispute_card(lens, judge, dispute)))
    write(parts.section("thread", len(roots), more_threads))
    anchored: set[int] = set()
    tell, done = progress or (lambda *_: None), count(1)
    for channel, started in _by_channel(lens, roots):
        if len(channels) > 1:
            write(tag("h3", "", channel))
        for root in started:
            with reading:
                write(parts.thread(*_thread(lens, judge, root), anchored))
            if not (written := next(done)) % _BETWEEN_REPORTS:
                tell(written, len(roots))
    write(parts.section("agent", len(agents), False))
    write(parts.agents(agents))
    write("</main></body></html>")
    tell(len(roots), len(roots))
    return len(anchored)


def _newest(
    lens: Lens, read: Callable[[Lens, int | None, int], tuple[list[_Item], int | None]], most: int
) -> tuple[list[_Item], bool]:
    """The newest `most`, oldest first, and whether there are more."""
    found: list[_Item] = []
    cursor = None
    while True:
        with lens.kb.engine.reading:
            page, cursor = read(lens, cursor, 200)
        found += page
        if cursor is None or len(found) > most:
            return found[:most][::-1], len(found) > most


def _by_channel(lens: Lens, roots: list[Sentex]) -> Iterator[tuple[str, list[Sentex]]]:
    grouped: dict[str, list[Sentex]] = {}
    for root in roots:
        grouped.setdefault(lens.channel_of(root), []).append(root)
    yield from grouped.items()


def _thread(lens: Lens, judge: Judge, root: Sentex) -> tuple[Json, Json, list[Json]]:
    opener = cards(lens, [root])[0] | card(lens, root, WHOLE) | {"standing": judge(root)}
    replies = thread(lens, root, most=MOST_REPLIES)
    moves = lens.load(reply["handle"] for reply in replies["items"])
    for reply in replies["items"]:
        move = moves[reply["handle"]]
        reply |= card(lens, move, WHOLE) | {"standing": judge(move)}
    return opener, replies, proof(lens, root)["proof"][1:]


def _head(title: str) -> Element:
    folder = resources.files("koinii.inspector") / "static"
    style = "\n".join((folder / name).read_text(encoding="utf-8") for name in _STYLES)
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'"
    return tag(
        "head",
        "",
        Element("meta", charset="utf-8"),
        Element("meta", {"http-equiv": "Content-Security-Policy", "content": policy}),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", "", f"{title} · Koinii report"),
        tag("style", "", style),
    )

"""A knowledge base as a stream of entries, which are dicts of JSON values.

What follows from the sentences, such as index columns, mentions and words, is not among them.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import orjson

from contexts.access.permissions import LEVELS, forbidden
from contexts.commits import AsOf
from contexts.errors import KoiniiError
from contexts.instants import to_datetime, to_iso
from contexts.sentex import Sentex
from contexts.store import Row
from contexts.supports import ALL_SUPPORTS
from contexts.terms import Symbol
from koinii.conversation.moves import pages_of
from koinii.formats.archive import layers
from koinii.formats.archive.excerpts import DIRECTORY, Excerpt, SupportRow
from koinii.formats.report import Progress
from koinii.formats.selection import Selection
from koinii.shortlists.tables import EXTENSION as SHORTLISTS

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

HEADER = "koinii-archive"
VERSION = 1
Entry: TypeAlias = dict[str, Any]

REVISION = (
    "revised", "revised_by", "creator", "confidence", "stated", "belief", "patches", "defeasible",
)  # fmt: skip
RETRY_KEY = ("scope", "key", "request", "result", "added")


def entries_of(
    kb: "KnowledgeBase",
    *,
    context: str | Symbol | None = None,
    as_of: AsOf | None = None,
    progress: Progress | None = None,
) -> Iterator[Entry]:
    """A header; the directory, commits, sentexes, retry keys and side tables; and a trailer."""
    engine, store = kb.engine, kb.engine.store
    if engine.principal is not None:
        raise forbidden(f"{engine.principal} cannot write an archive, which hides nothing")
    with tempfile.SpooledTemporaryFile(2**20) as side_rows:
        # These tables keep no history, so they are read in the snapshot that pins the commit.
        with engine.reading:
            if engine.journal.changed:
                raise KoiniiError(
                    "in-transaction", "An archive holds whole commits; end the transaction first."
                )
            selection = Selection(engine, context, as_of, progress)
            present = dict[str, int](store.rows("SELECT name, version FROM extensions"))
            directory = {
                kind: store.rows(f"SELECT {', '.join(columns)} FROM {kind}s ORDER BY 1, 2")
                for kind, columns in DIRECTORY.items()
            }
            excerpt, carried, late_keys = None, {}, set()
            if context is None and selection.commit == engine.journal.head:
                carried = {name: present[name] for name in present if name in layers.LAYERS}
                # A retry that changed nothing made no commit, and its key bears the next number.
                sql = "SELECT scope, key FROM retry_keys WHERE added > ?"
                late_keys = set(store.rows(sql, (selection.commit,)))
                for entry in layers.rows_of(engine, carried):
                    side_rows.write(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE))
            else:
                excerpt = Excerpt(selection)
                directory = excerpt.directory(directory)
            left_out = sorted(present.keys() - carried - {SHORTLISTS})
            if excerpt is not None and store.rows("SELECT 1 FROM audit LIMIT 1"):
                left_out.append("grants and audit")
        yield {
            "type": HEADER,
            "version": VERSION,
            "head": selection.commit,
            "context": selection.context,
            "layers": carried,
        }
        for kind, columns in DIRECTORY.items():
            for row in directory[kind]:
                yield {"type": kind, **dict(zip(columns, row, strict=True))}
        yield from _commits(selection)
        count = 0
        for entry in _sentexes(selection, excerpt):
            count += 1
            yield entry
        for row in layers.in_key_order(engine, "retry_keys", RETRY_KEY, RETRY_KEY[:2]):
            in_time = row[-1] <= selection.commit or row[:2] in late_keys
            if in_time and (excerpt is None or excerpt.has_result(row[3])):
                yield {"type": "retry", **dict(zip(RETRY_KEY, row, strict=True))}
        side_rows.seek(0)
        yield from map(orjson.loads, side_rows)
    notes = [f"The {name} tables are left out." for name in left_out]
    yield {"type": "end", "sentexes": count, "notes": notes + (excerpt.notes if excerpt else [])}


def _iso(instant: int) -> str:
    return to_iso(to_datetime(instant))


def _commits(selection: Selection) -> Iterator[Entry]:
    columns = ("number", "at", "last_handle")
    for number, at, last in layers.in_key_order(selection.engine, "commits", columns, columns[:1]):
        if number > selection.commit:
            return
        yield {"type": "commit", "number": number, "at": _iso(at), "last_handle": last}


class _Stored(NamedTuple):
    sentex: Sentex
    revisions: Sequence[Row]
    supports: list[SupportRow]
    level: int | None
    sources: list[int]


def _stored(selection: Selection, pages: Iterable[list[Sentex]]) -> Iterator[_Stored]:
    """Each sentex with its rows in the other tables."""
    store, commit = selection.engine.store, selection.commit
    for page in filter(None, pages):
        span = (page[0].handle, page[-1].handle)
        revisions: defaultdict[int, list[Row]] = defaultdict(list)
        supports: defaultdict[int, list[SupportRow]] = defaultdict(list)
        quotes: defaultdict[int, list[int]] = defaultdict(list)
        with selection.engine.reading:
            sql = "SELECT handle, level FROM classifications WHERE handle BETWEEN ? AND ?"
            levels = dict[int, int](store.rows(sql, span))
            for handle, source in store.rows(
                "SELECT handle, source FROM quotations WHERE handle BETWEEN ? AND ? "
                "AND source <= ? ORDER BY handle, source",
                (*span, selection.last_handle),
            ):
                quotes[handle].append(source)
            for row in store.rows(
                f"SELECT handle, {', '.join(REVISION)} FROM revisions "
                "WHERE handle BETWEEN ? AND ? AND revised + 0 <= ? ORDER BY handle, revised",
                (*span, commit),
            ):
                revisions[row[0]].append(row[1:])
            for conclusion, number, rule, facts, edges, during, added, removed in store.rows(
                "SELECT conclusion, id, rule, facts, edges, during, added, removed "
                f"FROM {ALL_SUPPORTS} "
                "WHERE conclusion BETWEEN ? AND ? AND added <= ? ORDER BY conclusion, id",
                (*span, commit),
            ):
                premises = [*map(int, facts.split())], [*map(int, edges.split())]
                ended = removed if removed is not None and removed <= commit else None
                supports[conclusion].append(
                    SupportRow(number, rule, *premises, during, added, ended)
                )
        for sentex in page:
            handle = sentex.handle
            yield _Stored(
                sentex,
                revisions.get(handle, ()),
                supports.get(handle, []),
                levels.get(handle),
                quotes.get(handle, []),
            )


def _sentexes(selection: Selection, excerpt: Excerpt | None) -> Iterator[Entry]:
    def afresh() -> Iterator[tuple[Sentex, list[SupportRow]]]:
        pages = pages_of(selection.engine, selection.commit, None)
        return ((stored.sentex, stored.supports) for stored in _stored(selection, pages))

    for sentex, revisions, supports, level, sources in _stored(
        selection, selection.pages(everywhere=True)
    ):
        if excerpt is not None:
            if not excerpt.keeps(sentex):
                continue
            if any(
                s.removed is None and max(s.premises, default=0) > sentex.handle for s in supports
            ):
                excerpt.look_ahead(afresh)
            level, sources = excerpt.as_secret(sentex, level, sources, supports)
            sentex, supports = excerpt.standing_alone(sentex, supports)
        entry = _sentex_entry(sentex, revisions, supports)
        if level is not None:
            entry["classification"] = LEVELS[level]
        if sources:
            entry["quotes"] = sources
        yield entry


def _sentex_entry(sentex: Sentex, revisions: Sequence[Row], supports: list[SupportRow]) -> Entry:
    entry = {
        "type": "sentex",
        "handle": sentex.handle,
        "sentence": sentex.text,
        "context": sentex.context,
        "creator": sentex.creator,
        "added": sentex.added,
        "created_at": _iso(sentex.created),
        "stated": sentex.stated,
        "belief": sentex.belief,
        "confidence": sentex.confidence,
        "patches": sentex.patches,
        "defeasible": sentex.defeasible or None,
        "valid_from": None if sentex.start is None else _iso(sentex.start),
        "valid_until": None if sentex.end is None else _iso(sentex.end),
        "removed": sentex.removed,
        "removed_by": sentex.removed_by,
        "removal": sentex.removal,
    }
    if revisions:
        entry["revisions"] = [_given(dict(zip(REVISION, row, strict=True))) for row in revisions]
    if supports:
        entry["supports"] = [_given(support._asdict()) for support in supports]
    return _given(entry)


def _given(entry: Entry) -> Entry:
    return {name: value for name, value in entry.items() if value is not None}

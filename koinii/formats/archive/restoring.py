"""An exact restore: the archive's commits become those of a new knowledge base."""

from collections import defaultdict
from typing import Any

from contexts import search
from contexts.engine import Engine
from contexts.errors import KoiniiError
from contexts.purge import is_stub
from contexts.reindexing import INDEX_COLUMNS, index_entries, move_words, note_gaps
from contexts.store.schema import MOVE_WORDS
from contexts.table import COLUMNS, STATE, fold_predicate
from koinii.formats.archive import layers, models
from koinii.formats.archive.checking import Archived, Checker
from koinii.formats.report import ImportReport
from koinii.shortlists import upkeep
from koinii.shortlists.tables import Reach

_ROWS_AT_ONCE = 2000
_SENTEXES = f"sentexes ({COLUMNS}, {INDEX_COLUMNS})"
_REVISIONS = f"revisions (handle, revised, revised_by, {STATE})"
_VOCABULARY_TABLES = ("commits", "sentexes", "mentions", "predicates", "supports", "premises")


class Restore:
    def __init__(
        self, engine: Engine, header: models.Header, checker: Checker, report: ImportReport
    ) -> None:
        self._engine, self._store = engine, engine.store
        self._header, self._checker, self._report = header, checker, report
        self._waiting: defaultdict[str, list[tuple[Any, ...]]] = defaultdict(list)
        self._predicates: set[str] = set()
        self._vocabulary = {(s.handle, s.text, s.context) for s in engine.rows.scan()}
        self._last_handle = 0
        self._make_room()

    def _make_room(self) -> None:
        """The archive brings the vocabulary as its own first commit had it."""
        engine, store = self._engine, self._store
        engine.journal.cache_changed()
        indexed = search.indexed_through(engine.journal.head_handle)
        if words := search.word_entries(store, 0, indexed):
            store.forget_words(MOVE_WORDS, words)
        for table in _VOCABULARY_TABLES:
            store.rows(f"DELETE FROM {table}")
        for name, version in self._header.layers.items():
            engine.extend(name, layers.LAYERS[name]().versions[:version])
        # A layer's statements may have put in rows, which the archive has too.
        for table in self._checker.tables:
            store.rows(f"DELETE FROM {table}")

    def take(self, entry: models.AnyEntry | Archived) -> None:
        match entry:
            case Archived():
                self._sentex(entry)
            case models.Commit():
                self._last_handle = entry.last_handle
                self._add("commits", (entry.number, entry.at, entry.last_handle, entry.number))
            case models.Agent():
                self._report.counts["agents restored"] += 1
                self._add("agents", (entry.key, entry.name, entry.home))
            case models.Owner():
                self._add("owners", (entry.context, entry.agent))
            case models.Seat():
                self._add("seats", (entry.channel, entry.agent, entry.context))
            case models.Retry():
                row = (entry.scope, entry.key, entry.request, entry.result, entry.added)
                self._add("retry_keys", row)
            case models.SideRow():
                self._side_row(entry)

    def _sentex(self, archived: Archived) -> None:
        sentex, literal, revisions, supports, level, quotes = archived
        handle, predicate = sentex.handle, literal.predicate
        keys, mentions = index_entries(literal, sentex.context)
        self._add(_SENTEXES, (*sentex, *keys))
        for key in mentions:
            self._add("mentions", (key, handle))
        if predicate not in self._predicates and not is_stub(sentex):
            self._predicates.add(predicate)
            self._add("predicates", (fold_predicate(predicate), predicate))
        for revision in revisions:
            self._add(_REVISIONS, (handle, revision.revised, revision.revised_by, *revision.state))
        for support in supports:
            if support.rule is None:
                held = handle, support.removed or 0, *support.facts
                self._add("direct_supports", (*held, support.during, support.added))
                continue
            facts, edges = (" ".join(map(str, part)) for part in (support.facts, support.edges))
            self._add("supports", (support.id, handle, support.rule, facts, edges, *support[-3:]))
            for premise in support.premises if support.removed is None else ():
                self._add("premises", (premise, support.id))
        if level is not None:
            self._add("classifications", (handle, level))
        for source in quotes:
            self._add("quotations", (handle, source))
        if (handle, sentex.text, sentex.context) not in self._vocabulary:
            self._report.added += 1

    def _side_row(self, row: models.SideRow) -> None:
        # One at a time, so that a row which breaks a constraint is refused with its own line.
        types = self._checker.tables[row.table].types
        values = {
            column: bytes.fromhex(str(value)) if types[column] == "BLOB" else value
            for column, value in row.values.items()
        }
        try:
            # PostgreSQL reports a write's failure at once only if it gives rows.
            sql = _insert(row.table, len(types)) + " RETURNING 1"
            self._store.rows(sql, [*map(values.get, types)])
        except KoiniiError as error:
            code = "bad-archive" if error.code == "storage" else error.code
            raise KoiniiError(code, error.message) from error

    def _add(self, table: str, row: tuple[Any, ...]) -> None:
        rows = self._waiting[table]
        rows.append(row)
        if len(rows) == _ROWS_AT_ONCE:
            self._store.run_many(_insert(table, len(row)), self._waiting.pop(table))

    def finish(self) -> None:
        engine, report = self._engine, self._report
        for table, rows in self._waiting.items():
            self._store.run_many(_insert(table, len(rows[0])), rows)
        for entries in move_words(self._store, self._last_handle):
            self._store.index_words(MOVE_WORDS, entries)
        note_gaps(self._store, self._last_handle)
        engine.journal.cache.clear()
        for name in self._header.layers:
            layer = layers.LAYERS[name]()
            engine.extend(name, layer.versions)
            if layer.rebuild is not None:
                layer.rebuild(engine)
        upkeep.update(engine, Reach(self._last_handle, self._header.head), afresh=True)
        engine.journal.adopt_commits()
        report.counts["sentexes restored"] = report.added
        report.counts["commits restored"] = self._header.head


def _insert(table: str, width: int) -> str:
    return f"INSERT INTO {table} VALUES ({', '.join('?' * width)})"

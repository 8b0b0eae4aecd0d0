"""Checking that a stream of entries is a whole knowledge base which the engine could have made."""

import re
from array import array
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pydantic import ValidationError

from contexts import names
from contexts.access.permissions import level_of
from contexts.errors import KoiniiError, excerpt
from contexts.identity import agent_key
from contexts.purge import STUB
from contexts.reindexing import StoredSentences
from contexts.sentences import Literal
from contexts.sentex import Sentex, encode_label
from contexts.store import Store
from contexts.supports import DIRECT
from contexts.table import to_sentex
from koinii.formats.archive import layers, models
from koinii.formats.archive.entries import VERSION
from koinii.formats.archive.excerpts import SupportRow
from koinii.formats.scratch import Scratch, fingerprint

_RANK = {section: rank for rank, section in enumerate(models.SECTIONS)}
_is_hex = re.compile(r"(?:[0-9a-f]{2})*").fullmatch
_GONE, _STANDING, _RECORD = range(3)


class Archived(NamedTuple):
    """A sentex that has passed, with its keys worked out afresh."""

    sentex: Sentex
    literal: Literal
    revisions: list[models.Revision]
    supports: list[SupportRow]
    level: int | None
    """Its classification, if it has been given one."""
    quotes: list[int]


def _expect(condition: object, fault: str) -> None:
    if not condition:
        raise KoiniiError("bad-archive", fault)


class Checker:
    """Iterating gives each entry once it has passed. `line` is where a refusal belongs."""

    def __init__(self, store: Store, entries: Iterable[tuple[int, Any]]) -> None:
        self._entries = entries
        self.line: int | None = None
        self._head = 0
        self._times = array("q", [0])
        """Of each commit, by its number."""
        self.rules: dict[int, Sentex] = {}
        self._sentences = StoredSentences(store, self.rules.get, "bad-archive")
        self.tables: dict[str, layers.Table] = {}
        self._last_handles = array("q", [0])
        self._last_handle = 0
        self._sentexes = 0
        self._live = Scratch[int]()
        self._met = Scratch[bytes]()
        self._directory: set[tuple[Any, ...]] = set()
        self._later_premises: list[tuple[int | None, SupportRow]] = []

    def __iter__(self) -> Iterator[models.AnyEntry | Archived]:
        rank = -1
        for number, raw in self._entries:
            self.line = number
            if rank < 0 and type(raw.get("version")) is int and raw["version"] > VERSION:
                raise KoiniiError("newer-format", "It is from a newer Koinii; upgrade Koinii.")
            entry = self._shaped(raw)
            before, rank = rank, _RANK[type(entry)]
            in_place = before <= rank and (before < 0) == (rank == 0) and before < len(_RANK) - 1
            _expect(in_place, f"A line of type {entry.type} cannot stand here.")
            if type(entry) is models.SentexEntry:
                yield self._sentex(entry)
            else:
                self._check(entry)
                yield entry
            # What the reader refuses already names its line.
            last, self.line = self.line, None
        self.line = last if rank >= 0 else 1
        _expect(rank == len(_RANK) - 1, "The archive stops here, before its end; copy it again.")

    @staticmethod
    def _shaped(raw: Any) -> models.AnyEntry:
        try:
            return models.to_model(raw)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"][1:])) or "type"
            raise KoiniiError(
                "bad-archive", f"{excerpt(place)}: {excerpt(first['msg'])}."
            ) from None
        except RecursionError:
            raise KoiniiError("bad-archive", "It is nested too deeply.") from None

    def _is_new(self, *key: Any) -> bool:
        known = (mark := fingerprint(*key)) in self._met
        self._met[mark] = 1
        return not known

    def _once(self, *key: Any) -> None:
        _expect(self._is_new(*key), f"This {key[0]} is given twice.")

    def _check(self, entry: models.AnyEntry) -> None:
        match entry:
            case models.Commit():
                _expect(entry.number == len(self._times) <= self._head, "A commit is out of turn.")
                _expect(entry.number == 1 or entry.at >= self._times[-1], "Time goes backwards.")
                _expect(entry.last_handle >= self._last_handles[-1], "Handles go backwards.")
                self._times.append(entry.at)
                self._last_handles.append(entry.last_handle)
            case models.Header():
                self._head = entry.head
                for name, version in entry.layers.items():
                    if name not in layers.LAYERS or version > len(layers.LAYERS[name]().versions):
                        message = f"Its {excerpt(name)} tables are from a newer Koinii; upgrade."
                        raise KoiniiError("newer-format", message)
                self.tables = layers.tables_of(entry.layers)
            case models.Agent():
                _expect(entry.key == agent_key(entry.name), "The key does not fit the name.")
                _expect(not names.is_built_in(entry.home), f"No agent may own {entry.home}.")
                self._once("agent", entry.key)
                self._directory.add(("agent", entry.key))
            case models.Owner():
                _expect(not names.is_built_in(entry.context), f"{entry.context} is built in.")
                _expect(
                    entry.agent is None or ("agent", entry.agent) in self._directory,
                    "No such agent.",
                )
                self._once("context", entry.context)
                self._directory.add(("owner", entry.context, entry.agent))
            case models.Seat():
                needed = {("owner", entry.channel, None), ("owner", entry.context, entry.agent)}
                _expect(
                    needed <= self._directory, "The seat is not an agent's context in a channel."
                )
                self._once("seat", entry.channel, entry.agent)
            case models.Retry():
                _expect(entry.added <= self._head + 1, "There is no such commit.")
                self._once("retry key", entry.scope, entry.key)
            case models.SideRow():
                self._check_row(entry)
            case models.End():
                _expect(len(self._times) - 1 == self._head, "Commits are missing.")
                _expect(entry.sentexes == self._sentexes, "Sentexes are missing.")
                end = self.line
                for self.line, support in self._later_premises:  # noqa: B020
                    self._check_premises(support)
                self.line = end

    def _check_row(self, row: models.SideRow) -> None:
        _expect(row.table in self.tables, f"No layer has the table {excerpt(row.table)}.")
        types, key = self.tables[row.table]
        for column, value in row.values.items():
            fits = column in types and (types[column] in ("TEXT", "BLOB")) == (type(value) is str)
            fits = fits and (types[column] != "BLOB" or _is_hex(str(value)) is not None)
            _expect(fits, f"{row.table} has no column {excerpt(column)} for such a value.")
        _expect(row.values.keys() >= set(key), f"The row needs {', '.join(key)}.")
        self._once("row", row.table, *map(row.values.get, key))

    def _sentex(self, entry: models.SentexEntry) -> Archived:
        handle, added, removed = entry.handle, entry.added, entry.removed
        revisions = entry.revisions or []
        last_revised = revisions[-1].revised if revisions else None
        sentex: Sentex = to_sentex((
            handle, entry.sentence, entry.context, *entry.state, entry.valid_from,
            entry.valid_until, added, entry.created_at, last_revised, removed, entry.removed_by,
            entry.removal,
        ))  # fmt: skip
        _expect(handle > self._last_handle, "The handle is out of turn.")
        _expect(
            added < len(self._times)
            and self._last_handles[added - 1] < handle <= self._last_handles[added]
            and sentex.created == self._times[added],
            "The handle or the time does not fit the commit that added it.",
        )
        _expect((removed is None) == (entry.removal is None), "removed and removal go together.")
        if removed is not None or revisions:
            revised = [added, *(revision.revised for revision in revisions)]
            in_order = revised == sorted(set(revised))
            _expect(
                in_order and revised[-1] <= (removed or self._head) <= self._head,
                "Its commits are out of order.",
            )
        start, end = period = sentex.period
        _expect(start < end, "Its period is empty.")
        if sentex.patches is not None:
            _expect(
                encode_label(sentex.label, period)[0] == sentex.belief, "Its belief is unclear."
            )
        literal = self._sentences.literal(sentex)
        if literal.predicate == names.IMPLIES:
            self.rules[handle] = sentex
        is_record = sentex.context.startswith(names.RECORDS_PREFIX)
        self._last_handle = handle
        self._live[handle] = _GONE if removed else _RECORD if is_record else _STANDING
        self._sentexes += 1
        supports = [self._support(support, sentex) for support in entry.supports or ()]
        if removed is None and not is_record and sentex.text != STUB:
            identity = ("sentex", literal.key, literal.negated, sentex.context, start, end)
            _expect(self._is_new(*identity), "It repeats an earlier sentex.")
            grounded = sentex.stated or any(support.removed is None for support in supports)
            _expect(grounded, "It is neither asserted nor supported.")
        level = None if entry.classification is None else level_of(entry.classification)
        return Archived(
            sentex, literal, revisions, supports, level, sorted({*(entry.quotes or ())})
        )

    def _support(self, entry: models.Support, conclusion: Sentex) -> SupportRow:
        support = SupportRow(*(getattr(entry, name) for name in SupportRow._fields))
        if support.rule is None:
            self._once("support", support.id, conclusion.handle, support.removed)
            fits = support.facts == [support.id - DIRECT] and not support.edges
        else:
            self._once("support", support.id)
            fits = support.id < DIRECT
        _expect(fits, "A support's id does not fit it.")
        _expect(
            conclusion.added <= support.added <= (support.removed or self._head) <= self._head
            and (support.removed or not conclusion.removed),
            "A support's commits do not fit its conclusion's.",
        )
        if max(support.premises, default=0) > conclusion.handle:
            self._later_premises.append((self.line, support))
        else:
            self._check_premises(support)
        return support

    def _check_premises(self, support: SupportRow) -> None:
        for premise in support.premises:
            there = self._live.get(premise) if support.removed is None else premise in self._live
            _expect(there, f"A support rests on handle {premise}, which is not there.")
            if support.rule is None and support.removed is None:
                _expect(
                    there == _RECORD, f"A support without a rule needs a record, not {premise}."
                )

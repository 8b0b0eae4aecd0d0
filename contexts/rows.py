"""Reading rows of the sentex table as they stand, or stood at a commit."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from contexts.names import EXCEPT_WHEN, IMPLIES
from contexts.patterns import unify
from contexts.sentences import KEYED_MEMBERS, Literal, key_of, key_of_text, key_prefix, predicate_of
from contexts.sentex import Sentex
from contexts.store import Row, Store
from contexts.table import COLUMNS, STATE, to_sentex
from contexts.terms import LARGEST_HANDLE, List, Symbol, Term, handle_of, is_ground

SELECT = f"SELECT {COLUMNS} FROM sentexes WHERE "
# Each column adds to the time of a short read, so those known to be NULL are left out.
_SELECT_LIVE = SELECT.replace(", removed, removed_by, removal", "") + "removed IS NULL AND "
_live_select = lru_cache(maxsize=256)(_SELECT_LIVE.__add__)
_NOT_REMOVED = (None, None, None)
# Adding 0 or '' to a column keeps the planner off its index, so that each query has one way in.
_SHAPE = " AND negated + 0 = ? AND arity = ?"
# The context index leaves out the records that have no lookup key.
IN_CONTEXTS = "lookup IS NOT NULL AND context IN ({})"
IN_CONTEXT = IN_CONTEXTS.format("?")
_RANGE = "lookup >= ? AND lookup < ?"
_BY_PREDICATE = _RANGE + " AND predicate = ?"
_MOST_CONTEXTS_BY_INDEX = 200
_PAGE = 2000


class Rows:
    """Stored sentexes, believed or not. `as_of` is a commit, or None for the present.

    With `removed` as well as `as_of`, those that had gone by then count as stored. Every sentex
    that leaves here has passed the `guard`, if there is one.
    """

    def __init__(
        self,
        store: Store,
        as_of: int | None = None,
        *,
        removed: bool = False,
        guard: Callable[[list[Sentex]], list[Sentex]] | None = None,
    ) -> None:
        self.store = store
        self.as_of = as_of
        self.guard = guard
        self._removed = removed

    def at(self, commit: int | None, *, removed: bool = False) -> "Rows":
        """The same reader's rows at another commit."""
        return Rows(self.store, commit, removed=removed, guard=self.guard)

    def permitted(self, sentexes: list[Sentex]) -> list[Sentex]:
        """Those that this reader may see, for sentexes that came by another way."""
        return sentexes if self.guard is None else self.guard(sentexes)

    def where(self, condition: str, parameters: Sequence[Any]) -> list[Sentex]:
        """The sentexes that meet an SQL condition, oldest first."""
        if self.as_of is None:
            found = self.store.rows(_live_select(condition), parameters)
            if not found:
                return []
            found.sort()
            sentexes = []
            for row in found:
                sentexes.append(to_sentex(row + _NOT_REMOVED))
            return sentexes if self.guard is None else self.guard(sentexes)
        found = self.store.rows(f"{SELECT}{condition} AND removed IS NULL", parameters)
        found += self.store.rows(
            f"{SELECT}{condition} AND removed IS NOT NULL AND removed + 0 > ?",
            (*parameters, 0 if self._removed else self.as_of),
        )
        return sorted(self.stored(found))

    def where_in(self, condition: str, values: Iterable[Any], *before: Any) -> list[Sentex]:
        """As `where`, for a condition with `IN ({})`."""
        values = list(values)
        found = self.store.rows_in(f"{SELECT}{condition} AND removed IS NULL", values, *before)
        if self.as_of is not None:
            past = f"{SELECT}{condition} AND removed IS NOT NULL"
            found += self.store.rows_in(past, values, *before)
        return sorted(self.stored(found)) if found else []

    def stored(self, rows: Iterable[Row]) -> list[Sentex]:
        """Those of `rows` that were stored then, each as it was."""
        return [s for s in self.known(rows) if s.removed is None or self._removed]

    def known(self, rows: Iterable[Row]) -> list[Sentex]:
        """Those of `rows` that had been added by then, removed or not, each as it was."""
        sentexes = list(map(to_sentex, rows))
        if self.guard is not None:
            sentexes = self.guard(sentexes)
        as_of = self.as_of
        if as_of is None:
            return sentexes
        return [rewind(self.store, sentex, as_of) for sentex in sentexes if sentex.added <= as_of]

    def get(self, handle: int) -> Sentex | None:
        sentex = self.ever(handle)
        return sentex if sentex and (sentex.removed is None or self._removed) else None

    def ever(self, handle: int) -> Sentex | None:
        """The sentex, even if it has been removed."""
        if not 0 < handle <= LARGEST_HANDLE:
            return None
        found = self.store.rows(SELECT + "handle = ?", (handle,))
        if self.as_of is None and self.guard is None:
            return to_sentex(found[0]) if found else None
        return next(iter(self.known(found)), None)

    def outline(self, handle: int) -> tuple[str, str] | None:
        """The context and predicate of a live, positive sentex: enough to check most replies."""
        if self.guard is not None:
            sentex = self.get(handle)
            return (sentex.context, sentex.predicate) if sentex and not sentex.negated else None
        if not 0 < handle <= LARGEST_HANDLE:
            return None
        found = self.store.rows(
            "SELECT context, predicate FROM sentexes WHERE handle = ? AND removed IS NULL "
            "AND negated + 0 = 0",
            (handle,),
        )
        return found[0] if found else None

    def many(self, handles: Iterable[int], *, removed: bool = False) -> dict[int, Sentex]:
        found = self.store.rows_in(SELECT + "handle IN ({})", handles)
        return {s.handle: s for s in (self.known(found) if removed else self.stored(found))}

    def page(self, after: int, limit: int = _PAGE) -> list[Sentex]:
        """The next sentexes by handle, removed ones included."""
        sql = SELECT + "handle > ? ORDER BY handle LIMIT ?"
        while found := self.store.rows(sql, (after, limit)):
            page = self.known(found)
            if page or self.guard is None:
                return page
            after = found[-1][0]
        return []

    def scan(self, after: int = 0) -> Iterator[Sentex]:
        """Every sentex by handle, removed ones included."""
        while page := self.page(after):
            yield from page
            after = page[-1].handle

    def in_contexts(self, contexts: Iterable[str]) -> list[Sentex]:
        return self.where_in(IN_CONTEXTS, contexts)

    def count_in(self, contexts: Iterable[str], most: int) -> int:
        """How many sentexes `contexts` hold now, counting no further than `most`."""
        count = 0
        for context in contexts:
            count += self._count(IN_CONTEXT, (context,), most - count)
            if count >= most:
                break
        return count

    def count_with_predicate(self, predicate: str, most: int) -> int:
        """As `count_in`, for the sentexes of either sign that have a predicate."""
        return self._count(_RANGE, _predicate_range(predicate)[:2], most)

    def _count(self, condition: str, parameters: Sequence[Any], most: int) -> int:
        live = f"SELECT 1 FROM sentexes WHERE {condition} AND removed IS NULL LIMIT ?"
        found = self.store.rows(f"SELECT count(*) FROM ({live}) AS live", (*parameters, most))
        return int(found[0][0])

    def handles_in(self, contexts: Collection[str], most: int) -> list[int] | None:
        """The handles ever stored in `contexts`, in order; None if there are over `most`."""
        handles: list[int] = []
        for state in ("IS NULL", "IS NOT NULL"):
            sql = f"SELECT handle FROM sentexes WHERE removed {state} AND {IN_CONTEXT} LIMIT ?"
            for context in contexts:
                found = self.store.rows(sql, (context, most + 1 - len(handles)))
                handles += [row[0] for row in found]
                if len(handles) > most:
                    return None
        return sorted(handles)

    def with_key(self, key: str, negated: bool) -> list[Sentex]:
        """One sentence, in every context and period."""
        return self.where("lookup = ? AND negated + 0 = ?", (key, +negated))

    def with_predicate(self, predicate: str, negated: bool = False) -> list[Sentex]:
        return self.where(
            _BY_PREDICATE + " AND negated + 0 = ?", (*_predicate_range(predicate), +negated)
        )

    def relating(self, predicate: str, name: str, most: int, *, first: bool) -> list[Sentex]:
        """Up to `most` live facts `(predicate A B)` in which A, or else B, is the symbol."""
        key = key_of_text(name)
        if first:
            start = f"({predicate} {key}"
            condition, values = _RANGE, (start + " ", start + "!")
        else:
            condition, values = "last_key = ? AND predicate = ?", (key, predicate)
        return self.where(f"{condition}{_SHAPE} LIMIT ?", (*values, 0, 2, most))

    def ever_used(self, predicate: str, *, live: bool = False) -> bool:
        if self.guard is not None:
            return bool(self.where(_BY_PREDICATE, _predicate_range(predicate)))
        return any(
            self.store.rows(
                f"SELECT 1 FROM sentexes WHERE {_BY_PREDICATE} AND removed {state} LIMIT 1",
                _predicate_range(predicate),
            )
            for state in (["IS NULL"] if live else ["IS NULL", "IS NOT NULL"])
        )

    def replies(self, predicate: str, target: int) -> list[Sentex]:
        return self.where("target = ? AND predicate = ? AND negated + 0 = 0", (target, predicate))

    def mentioning(self, handles: Collection[int]) -> list[Sentex]:
        """The sentexes that name any of `handles`, in any argument, at any depth."""
        found = self.where_in("target IN ({})", handles)
        keys = [f"(sentexHandle {handle})" for handle in handles]
        if inner := self.store.rows_in("SELECT handle FROM mentions WHERE key IN ({})", keys):
            found += self.many(row[0] for row in inner).values()
        return sorted(set(found)) if inner or len(handles) > 1 else found

    def predicates(self) -> list[str]:
        return [row[0] for row in self.store.rows("SELECT name FROM predicates")]

    def matching(
        self, positive: Term, negated: bool, contexts: Collection[str] | None = None
    ) -> list[Sentex]:
        """The sentexes of one sign whose positive part fits a pattern, found by the best index."""
        if type(positive) is not List:
            found, exact = self._everything(negated, contexts), True
        elif positive.ground:
            found, exact = self.with_key(Literal(positive).key, negated), True
        else:
            found, exact = self._candidates(positive, negated, contexts)
        if contexts is not None:
            found = [sentex for sentex in found if sentex.context in contexts]
        if exact:
            return found
        return [sentex for sentex in found if unify(positive, sentex.positive, {}) is not None]

    def _everything(self, negated: bool, contexts: Collection[str] | None) -> list[Sentex]:
        if negated:
            return self.negations()
        if contexts is None:
            return [s for s in self.scan() if s.removed is None and not s.negated]
        return [sentex for sentex in self.in_contexts(contexts) if not sentex.negated]

    def negations(self) -> list[Sentex]:
        found = self.store.rows(SELECT + "negated = 1 AND removed IS NULL")
        if self.as_of is not None:
            found += self.store.rows(SELECT + "removed > ? AND negated = 1", (self.as_of,))
        return sorted(self.stored(found))

    def negated_keys(self, after: int) -> Iterator[tuple[int, set[str]]]:
        """The keys of the negations above a handle, in growing batches by handle.

        Each batch comes after the highest handle that it covers.
        """
        past: list[Row] = []
        if self.as_of is not None:
            sql = "SELECT handle, lookup FROM sentexes WHERE removed > ? AND negated = 1"
            past = sorted(self.store.rows(sql, (self.as_of,)))
        live = (
            "SELECT handle, lookup FROM sentexes WHERE negated = 1 AND removed IS NULL "
            "AND handle > ? ORDER BY handle LIMIT ?"
        )
        size = 32
        while after < LARGEST_HANDLE:
            found = self.store.rows(live, (after, size))
            through = found[-1][0] if len(found) == size else LARGEST_HANDLE
            found += past[bisect_left(past, (after + 1,)) : bisect_left(past, (through + 1,))]
            yield through, {row[1] for row in found}
            after, size = through, min(4 * size, 4096)

    def with_denied_keys(self, keys: Collection[str]) -> list[tuple[str, Sentex]]:
        """The sentexes of either sign that have one of these negations' keys, each after it."""
        if self.as_of is None:
            # Rebuttals outlive their targets, so in an old store most negations oppose nothing.
            sql = "SELECT lookup FROM sentexes WHERE lookup IN ({}) AND removed IS NULL"
            keys = {row[0] for row in self.store.rows_in(sql + " AND negated + 0 = 0", keys)}
        select = f"SELECT {COLUMNS}, lookup FROM sentexes WHERE lookup IN ({{}}) AND removed "
        found = self.store.rows_in(select + "IS NULL", keys)
        if self.as_of is not None:
            found += self.store.rows_in(select + "IS NOT NULL", keys)
        key_of_handle = {row[0]: row[-1] for row in found}
        sentexes = sorted(self.stored(row[:-1] for row in found))
        return [(key_of_handle[sentex.handle], sentex) for sentex in sentexes]

    def _candidates(
        self, pattern: List, negated: bool, contexts: Collection[str] | None
    ) -> tuple[list[Sentex], bool]:
        """A superset of the matches, and whether it is known to hold nothing else."""
        items = pattern.items
        shape = (+negated, len(items) - 1)
        predicate = predicate_of(pattern)
        if predicate in (IMPLIES, EXCEPT_WHEN):
            return self.with_predicate(predicate, negated), False
        known = []
        free = set()
        for item in items:
            if type(item) is Symbol and item.text[0] == "?":
                free.add(item.text)
                known.append(False)
            else:
                known.append(type(item) is Symbol or is_ground(item))
        # How many members the index must settle for the rest to be distinct bare variables.
        fixed = len(items) - len(free)
        target = handle_of(items[-1])
        if predicate is None:
            return self._any_predicate(pattern, known, shape, contexts), False
        if target is not None:
            by_target = "target = ? AND predicate = ?" + _SHAPE
            return self.where(by_target, (target, predicate, *shape)), fixed == 2
        leading = min(known.index(False), KEYED_MEMBERS)
        if leading == 1:
            if known[-1]:
                by_last = "last_key = ? AND predicate = ?" + _SHAPE
                return self.where(by_last, (key_of(items[-1]), predicate, *shape)), fixed == 2
            if True in known[2:]:
                return self._by_middle(items[known.index(True, 2)], predicate, shape), False
            if contexts is not None and len(contexts) <= _MOST_CONTEXTS_BY_INDEX:
                by_context = f"predicate = ?{_SHAPE} AND {IN_CONTEXTS}"
                return self.where_in(by_context, contexts, predicate, *shape), fixed == 1
        return self._by_prefix(items[:leading], shape), fixed == leading

    def _by_prefix(self, members: tuple[Term, ...], shape: tuple[int, int]) -> list[Sentex]:
        prefix = key_prefix(members)
        return self.where(_RANGE + _SHAPE, (prefix, prefix[:-1] + "!", *shape))

    def _by_middle(self, member: Term, predicate: str, shape: tuple[int, int]) -> list[Sentex]:
        mentioned = "handle IN (SELECT handle FROM mentions WHERE key = ?) AND predicate = ?"
        return self.where(mentioned + _SHAPE, (key_of(member), predicate, *shape))

    def _any_predicate(
        self,
        pattern: List,
        known: list[bool],
        shape: tuple[int, int],
        contexts: Collection[str] | None,
    ) -> list[Sentex]:
        items = pattern.items
        if (target := handle_of(items[-1])) is not None:
            return self.where("target = ?" + _SHAPE, (target, *shape))
        if len(items) > 2 and known[-1]:
            return self.where("last_key = ?" + _SHAPE, (key_of(items[-1]), *shape))
        if len(items) < 2 or not known[1]:
            return self._everything(bool(shape[0]), contexts)
        found = []
        for name in self.predicates():
            members = (Symbol(name), items[1])
            if len(items) == 2:
                found += self.with_key(Literal(List(members)).key, bool(shape[0]))
            else:
                found += self._by_prefix(members, shape)
        return sorted(found)


def _predicate_range(predicate: str) -> tuple[str, str, str]:
    start = "(" + key_of(Symbol(predicate))
    # After the name comes a space or a closing bracket, and both sort below *.
    return start + " ", start + "*", predicate


def rewind(store: Store, sentex: Sentex, commit: int) -> Sentex:
    """`sentex` as it stood just after `commit`."""
    if sentex.removed is not None and sentex.removed > commit:
        sentex = to_sentex((*sentex[:-3], None, None, None))
    if sentex.revised is not None and sentex.revised > commit:
        (state,) = store.rows(
            f"SELECT {STATE} FROM revisions WHERE handle = ? AND revised > ? "
            "ORDER BY revised LIMIT 1",
            (sentex.handle, commit),
        )
        ((revised,),) = store.rows(
            "SELECT max(revised) FROM revisions WHERE handle = ? AND revised <= ?",
            (sentex.handle, commit),
        )
        sentex = to_sentex((*sentex[:3], *state, *sentex[9:13], revised, *sentex[14:]))
    return sentex

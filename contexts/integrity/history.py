"""Commits follow one another, and each row fits the commits that it names."""

from collections.abc import Iterator

from contexts.engine import Engine
from contexts.integrity.findings import Finding, offenders
from contexts.journal import SCRUB_DUE
from contexts.reindexing import handles_left_out

_DAY = 86_400_000_000
HEAD = "(SELECT coalesce(max(number), 0) FROM commits)"
_PAIRS = "SELECT c.number FROM commits c LEFT JOIN commits b ON b.number = c.number - 1 WHERE "
_SENTEXES = "SELECT handle FROM sentexes WHERE "


def commits(engine: Engine) -> Iterator[Finding]:
    rules = {
        "The commit before {} is missing.": _PAIRS + "c.number <> 1 AND b.number IS NULL",
        "Commit {} is earlier than the one before it.": _PAIRS + "c.at < b.at",
        "Handles go backwards at commit {}.": _PAIRS + "c.last_handle < b.last_handle",
    }
    return offenders(engine.store, "commit", rules)


def handles(engine: Engine) -> Iterator[Finding]:
    store = engine.store
    rules = {
        "Handle {} does not fit commit {}, which added it.": (
            "SELECT handle, added FROM sentexes LEFT JOIN commits c ON c.number = added "
            "LEFT JOIN commits b ON b.number = added - 1 WHERE c.number IS NULL "
            "OR created_at <> c.at OR handle > c.last_handle "
            "OR handle <= coalesce(b.last_handle, 0)"
        ),
        "Handle {} has a removal that cannot have happened.": (
            f"{_SENTEXES} (removed IS NULL) <> (removal IS NULL) "
            f"OR removed + 0 NOT BETWEEN coalesce(revised, added) AND {HEAD}"
        ),
        "Handle {} has an empty period.": _SENTEXES + "valid_from >= valid_until",
        "Handle {} has a strength or confidence that is out of range.": (
            f"{_SENTEXES} stated NOT IN (0, 1, 2) OR belief + 0 NOT IN (0, 1, 2) "
            "OR defeasible NOT IN (0, 1) OR confidence NOT BETWEEN 0 AND 1"
        ),
    }
    yield from offenders(store, "handle", rules)
    first = handles_left_out(store) + 1
    expected, last = first, engine.journal.head_handle
    for (handle,) in store.stream(_SENTEXES + "handle >= ? ORDER BY handle", (first,)):
        if handle > expected:
            yield _lost(expected, handle - 1)
        expected = handle + 1
    if last >= expected:
        yield _lost(expected, last)


def _lost(first: int, last: int) -> Finding:
    which = f"Handle {first} is" if first == last else f"Handles {first} to {last} are"
    return Finding("handle", f"{which} missing.")


def revisions(engine: Engine) -> Iterator[Finding]:
    rules = {
        "Handle {} does not fit its revision in commit {}.": (
            "SELECT r.handle, r.revised FROM revisions r LEFT JOIN sentexes s "
            "ON s.handle = r.handle WHERE s.revised IS NULL OR r.revised <= s.added "
            f"OR r.revised > s.revised OR r.revised > {HEAD}"
        ),
        "The last revision of handle {} is missing.": (
            "SELECT handle FROM sentexes s WHERE revised IS NOT NULL AND NOT EXISTS "
            "(SELECT 1 FROM revisions r WHERE r.handle = s.handle AND r.revised = s.revised)"
        ),
    }
    return offenders(engine.store, "revision", rules)


def purges(engine: Engine) -> Iterator[Finding]:
    def finish() -> None:
        engine.journal.scrub_after_commit = True

    for (commit,) in engine.store.rows(f"SELECT added FROM {SCRUB_DUE}"):
        message = f"The bytes that commit {commit} erased may still be on the disk."
        yield Finding("purge", message, finish)


def notes_on_the_clock(engine: Engine) -> Iterator[str]:
    journal = engine.journal
    if (
        type(journal.head_time) is int
        and (days := (journal.head_time - journal.clock()) // _DAY) > 0
    ):
        yield (
            f"The last commit is {days:,} days ahead of the clock. Until the clock gets there, "
            "reads take that time as the present unless given `at`."
        )

"""Checking a store, and rebuilding what is derived. docs/faults.md lists the faults.

A pass reads rows as a stream and yields findings. A finding in something derived carries its cure.
"""

from collections.abc import Callable, Iterator, Sequence

from contexts.engine import Engine
from contexts.errors import KoiniiError, excerpt
from contexts.integrity import beliefs, directory, history, reasons, sentences, structure
from contexts.integrity.findings import CheckReport, Fault, Finding, Layer, Pass
from contexts.store import schema

__all__ = ["CheckReport", "Fault", "check"]

ENGINE = Layer(
    [statement for version in schema.VERSIONS for statement in version],
    derived=("mentions", "predicates", "premises"),
    word_indexes=(schema.MOVE_WORDS,),
    # A later pass may read through what an earlier one has repaired.
    passes=(
        history.commits,
        history.handles,
        history.revisions,
        history.purges,
        sentences.sentences,
        sentences.duplicates,
        sentences.words,
        reasons.supports,
        reasons.premises,
        reasons.replies,
        beliefs.beliefs,
        directory.directory,
        directory.access,
    ),
)

Progress = Callable[[int, int | None], object]
_NOT_DAMAGE = ("busy", "closed", "disk-full", "forked", "read-only", "unavailable")


def check(
    engine: Engine, layers: Sequence[Layer], *, repair: bool, progress: Progress | None = None
) -> CheckReport:
    """`layers` are those above the engine that keep tables in this store."""
    layers = [ENGINE, *layers]
    report = _look(engine, layers, progress)
    if not repair or not report.repairable:
        return report
    try:
        _repair(engine, layers, "database" in report.counts, progress)
    except KoiniiError as error:
        if error.code != "damaged":
            raise
        report.give_up(f"Nothing was changed. {error.message}")
        return report
    after = _look(engine, layers, progress)
    after.compare_with(report)
    return after


def _look(engine: Engine, layers: list[Layer], progress: Progress | None) -> CheckReport:
    report = CheckReport()
    with engine.reading:
        report.commits, report.handles = engine.journal.head, engine.journal.head_handle
        for finding in _findings(engine, layers, progress):
            report.add(finding)
        report.notes += history.notes_on_the_clock(engine)
    return report


def _repair(engine: Engine, layers: list[Layer], afresh: bool, progress: Progress | None) -> None:
    """One transaction, so that a repair which fails or is killed changes nothing."""
    with engine.writing:
        engine.journal.cache_changed()
        if afresh:
            # First of all, since SQLite refuses to write once a transaction has read a bad page.
            structure.discard_derived(engine, layers)
        # The first pass, the database's own, has no other cure.
        for finding in _findings(engine, layers, progress, first=1):
            if finding.cure is not None:
                _try(engine, finding.cure)


def _try(engine: Engine, cure: Callable[[], object]) -> None:
    """One that fails is undone alone, and its fault is found again."""
    try:
        with engine.writing:
            cure()
    except Exception as error:
        _raise_unless_damage(error)


def _raise_unless_damage(error: Exception) -> None:
    if isinstance(error, KoiniiError) and error.code in _NOT_DAMAGE:
        raise error


def _findings(
    engine: Engine, layers: list[Layer], progress: Progress | None, first: int = 0
) -> Iterator[Finding]:
    passes = [*structure.passes(layers), *(each for layer in layers for each in layer.passes)]
    for done, each in enumerate(passes[first:], first):
        if progress is not None:
            progress(done, len(passes))
        # What is cached was read earlier, perhaps before the damage or through it.
        engine.journal.cache.clear()
        yield from _guarded(engine, each)
    engine.journal.cache.clear()


def _guarded(engine: Engine, each: Pass) -> Iterator[Finding]:
    """Damaged rows can break a pass in any way, and the others must still run."""
    engine.store.rows("SAVEPOINT pass")
    try:
        yield from each(engine)
    except Exception as error:
        _raise_unless_damage(error)
        engine.store.rows("ROLLBACK TO pass")
        what = each.__name__.replace("_", " ")
        yield Finding("unfinished", f"Damage stopped the check of {what}: {excerpt(error, 200)}")
    engine.store.rows("RELEASE pass")

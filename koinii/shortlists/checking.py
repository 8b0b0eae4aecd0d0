"""That the shortlists leave out nothing that a reader needs."""

from collections.abc import Iterator
from functools import partial

from contexts.engine import Engine
from contexts.integrity.findings import Finding, Layer
from contexts.integrity.structure import made_by
from koinii.shortlists import negations, questions, upkeep
from koinii.shortlists.tables import EXTENSION, NAMES, VERSION_1, Reach, reach_of
from koinii.vocabulary import QUERIES

_CIRCLE = "(SELECT circle FROM circles WHERE context = {}.context)"
_LEFT_OUT_QUESTIONS = (
    f"SELECT handle FROM sentexes AS asked WHERE handle <= ? AND {questions.IS_QUESTION} "
    "AND NOT EXISTS (SELECT 1 FROM open_questions WHERE handle = asked.handle "
    f"AND circle = {_CIRCLE.format('asked')}) "
    "AND NOT EXISTS (SELECT 1 FROM sentexes AS said WHERE target = asked.handle "
    f"AND {questions.IS_PLAIN_ANSWER} AND {_CIRCLE.format('said')} = {_CIRCLE.format('asked')})"
)
_NOT_QUESTIONS = (
    "SELECT handle FROM open_questions AS listed WHERE NOT EXISTS (SELECT 1 FROM sentexes "
    f"WHERE handle = listed.handle AND predicate || '' = '{QUERIES}')"
)
_LEFT_OUT_NEGATIONS = (
    "SELECT handle FROM sentexes AS denial WHERE negated = 1 AND removed IS NULL AND handle <= ? "
    "AND belief > 0 AND NOT EXISTS (SELECT 1 FROM opposed_negations WHERE handle = denial.handle "
    f"AND circle = {_CIRCLE.format('denial')}) "
    "AND (NOT EXISTS (SELECT 1 FROM lone_negations WHERE lookup = denial.lookup) "
    "OR EXISTS (SELECT 1 FROM sentexes WHERE lookup = denial.lookup AND removed IS NULL "
    "AND negated + 0 = 0 AND belief + 0 > 0))"
)


def shortlists(engine: Engine) -> Iterator[Finding]:
    journal = engine.journal
    if not engine.extension_version(EXTENSION):
        enter = partial(engine.store.rows, "INSERT INTO extensions VALUES (?, 1)", (EXTENSION,))
        yield Finding("missing", f"extensions has no row for {EXTENSION}.", enter)
        journal.cache.clear()
    if fault := next(_faults(engine), None):
        now = Reach(journal.last_handle, journal.head)
        yield Finding("index", fault, partial(upkeep.update, engine, now, afresh=True))


def _faults(engine: Engine) -> Iterator[str]:
    store, journal, reach = engine.store, engine.journal, reach_of(engine)
    marks = store.rows("SELECT count(*) FROM shortlisted")[0][0]
    if marks != 1 or reach.handle > journal.head_handle or reach.commit > journal.head:
        yield "The table shortlisted does not say how far the shortlists reach."
    doubted = questions.doubted_since(store, reach.commit)
    for (handle,) in store.stream(_LEFT_OUT_QUESTIONS, (reach.handle,)):
        if handle not in doubted:
            yield f"The table open_questions lacks handle {handle}."
    for (handle,) in store.stream(_NOT_QUESTIONS):
        yield f"The table open_questions has handle {handle}, which is no question."
    revived = set(negations.opposed_since(store, reach, journal.last_handle))
    for (handle,) in store.stream(_LEFT_OUT_NEGATIONS, (reach.handle,)):
        if handle not in revived:
            yield f"The tables of negations lack handle {handle}."


_LAYER = Layer(VERSION_1, (shortlists,), NAMES)


def layers_in(engine: Engine) -> list[Layer]:
    used = engine.store.names().intersection(made_by([_LAYER]))
    listed = "extensions" in engine.store.names() and engine.extension_version(EXTENSION)
    return [_LAYER] if used or listed else []

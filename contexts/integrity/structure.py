"""The database's own integrity, and that every table and index is there."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from contexts.engine import Engine
from contexts.integrity.findings import Finding, Layer, Pass

_created = re.compile(r"\s*CREATE (?:UNIQUE )?(TABLE|INDEX) (\w+)").match


def made_by(layers: Sequence[Layer]) -> dict[str, tuple[str, str]]:
    """For each name, "table" or "index" and the statement that makes it."""
    return {
        found[2]: (found[1].lower(), statement)
        for layer in layers
        for statement in layer.statements
        if (found := _created(statement))
    }


def passes(layers: Sequence[Layer]) -> list[Pass]:
    made = made_by(layers)
    derived, word_indexes = _derived(layers)

    def the_database(engine: Engine) -> Iterator[Finding]:
        for message in engine.store.own_faults():
            yield Finding("database", message, lambda: None)  # See `discard_derived`.

    def the_tables(engine: Engine) -> Iterator[Finding]:
        store = engine.store
        there = store.names()
        for name, (kind, statement) in made.items():
            if name not in there:
                cure = partial(store.rows, statement) if name in derived else None
                yield Finding("missing", f"The {kind} {name} is missing.", cure)
        for name in set(word_indexes) - there:
            create = partial(store.create_word_index, name)
            yield Finding("missing", f"The word index {name} is missing.", create)

    def the_values(engine: Engine) -> Iterator[Finding]:
        store = engine.store
        for table in sorted(store.names().intersection(made)):
            yield from (Finding("value", message) for message in store.bad_values(table))

    return [the_database, the_tables, the_values]


def _derived(layers: Sequence[Layer]) -> tuple[list[str], list[str]]:
    """The indexes and tables that can be made again, and the word indexes."""
    names = [name for name, (kind, _) in made_by(layers).items() if kind == "index"]
    names += [name for layer in layers for name in layer.derived]
    return names, [name for layer in layers for name in layer.word_indexes]


def discard_derived(engine: Engine, layers: Sequence[Layer]) -> None:
    """The cure for damaged pages. The passes then find all of it missing, and make it again."""
    engine.store.discard(*_derived(layers))
    # Their pages belong to nothing now, and only a rebuild of the file frees them.
    engine.journal.scrub_after_commit = True

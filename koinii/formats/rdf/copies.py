"""The copy that a SPARQL query runs on, kept a while for the next."""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

from koinii.formats.rdf.mapping import Quads
from koinii.formats.selection import Selection

if TYPE_CHECKING:
    from pyoxigraph import Store

SECONDS_KEPT = 60.0


@dataclass
class _Copy:
    key: tuple[object, ...]
    instants: range
    """When its statuses are true."""
    store: "Store | None"
    timer: threading.Timer | None = None

    def keep(self) -> None:
        if self.timer is not None:
            self.timer.cancel()
        self.timer = threading.Timer(SECONDS_KEPT, self.drop)
        self.timer.daemon = True
        self.timer.start()

    def drop(self) -> None:
        self.store = None
        if self.timer is not None:
            self.timer.cancel()


def copy_of(selection: Selection) -> "Store":
    """The last copy serves again if it is of the same commit, for the same reader and scope."""
    from pyoxigraph import RdfFormat, Store

    engine, at = selection.engine, selection.view.at
    assert at is not None
    with engine.reading:
        # A grant, a classification or a purge changes the past too, and with it the cache's state.
        key: tuple[object, ...]
        key = (engine.present, engine.journal.cache_state, selection.commit, selection.context)
        if engine.principal is not None:
            key += (engine.journal.head,)  # What it may read also turns on later supports.
        committed = not engine.journal.changed
        last: _Copy | None = engine.journal.cache.get(_Copy)
        if last is not None:
            if (
                committed
                and last.key == key
                and at in last.instants
                and (store := last.store) is not None
            ):
                last.keep()
                return store
            last.drop()
    store, quads = Store(), Quads(selection)
    for page in quads:
        store.load(page, RdfFormat.N_QUADS, lenient=True)
    if committed:
        copy = engine.journal.cache[_Copy] = _Copy(key, range(at, quads.true_until), store)
        copy.keep()
    return store

"""Trying moves without keeping them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from contexts.engine import Engine
from contexts.feed import pending_changes
from contexts.names import RECORDS_PREFIX
from contexts.rows import rewind
from contexts.sentex import Sentex
from contexts.spans import without


class _Undo(Exception):
    pass


@contextmanager
def rolled_back(engine: Engine) -> Iterator[None]:
    """A transaction that is never kept."""
    with suppress(_Undo), engine.journal:
        yield
        raise _Undo


class Preview:
    """What the moves in a `with kb.preview()` block would change. Read it there or afterwards.

    The handles of what it added mean nothing once the block ends.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._earlier = self._pending()
        self._first_new = engine.journal.last_handle + 1
        self._final: list[tuple[Sentex | None, Sentex]] | None = None

    def _pending(self) -> dict[int, Sentex]:
        changed = [change.sentex for change in pending_changes(self._engine.journal)]
        return {sentex.handle: sentex for sentex in self._engine.rows.permitted(changed)}

    def finish(self) -> None:
        self._final = self._differences()

    def _differences(self) -> list[tuple[Sentex | None, Sentex]]:
        if self._final is not None:
            return self._final
        engine = self._engine
        pairs: list[tuple[Sentex | None, Sentex]] = []
        for handle, after in sorted(self._pending().items()):
            if after.context.startswith(RECORDS_PREFIX):
                continue
            if handle >= self._first_new:
                pairs += [] if after.removed else [(None, after)]
            else:
                before = self._earlier.get(handle) or rewind(
                    engine.store, after, engine.journal.head
                )
                pairs += (
                    [] if before._replace(revised=after.revised) == after else [(before, after)]
                )
        return pairs

    @property
    def added(self) -> list[Sentex]:
        return [after for before, after in self._differences() if before is None]

    @property
    def removed(self) -> list[Sentex]:
        return [after for _, after in self._differences() if after.removed]

    @property
    def defeated(self) -> list[Sentex]:
        """Kept, but no longer believed for some or all of the time that they were."""
        return [new for old, new in self._kept() if without(old.held, new.held)]

    @property
    def revived(self) -> list[Sentex]:
        return [new for old, new in self._kept() if without(new.held, old.held)]

    @property
    def changed(self) -> list[Sentex]:
        """Believed as before, but changed in strength, in confidence or in being asserted."""
        return [new for old, new in self._kept() if old.held == new.held]

    def _kept(self) -> list[tuple[Sentex, Sentex]]:
        return [(old, new) for old, new in self._differences() if old and not new.removed]

    def __repr__(self) -> str:
        kinds = ("added", "removed", "defeated", "revived", "changed")
        lines = [f"{kind} {sentex!r}" for kind in kinds for sentex in getattr(self, kind)]
        return "\n".join(lines) or "no change"

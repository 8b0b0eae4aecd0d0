"""`with` blocks that end even if Ctrl-C lands as they are being left.

Python may raise KeyboardInterrupt on entering `__exit__`, before any `try` in it. A transaction
would then stay open, and every later move would return as part of it without being committed.
But the `with` statement drops its reference to `__exit__` as it unwinds, and that can be noticed.
"""

from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import ref

Leave = Callable[..., None]


class SureExit:
    """An `__exit__` that calls `leave(block, watch, kind, …)`, whose first act is `del watch[:]`.

    Until then, dropping it closes what the block opened. A block has a `depth` and a `lock`.
    """

    def __init__(self, leave: Leave) -> None:
        self._leave = leave

    def __get__(self, block: Any, _: object = None) -> Leave:
        if block is None:
            return lambda block, *failure: block.__exit__(*failure)
        watch: list[object] = []
        leave = partial(self._leave, block, watch)
        depth = block.depth and _own_depth(block)
        watch.append(ref(leave, partial(self._dropped, block, depth)))
        return leave

    def _dropped(self, block: Any, depth: int, _: object) -> None:
        if _own_depth(block) > depth:
            self._leave(block, [], KeyboardInterrupt)


def _own_depth(block: Any) -> int:
    return block.depth if block.lock._is_owned() else 0

"""Telling that nobody has committed to a SQLite file, without taking its locks.

Every commit rewrites the header of the log's index (https://sqlite.org/walformat.html).
Reading that takes a sixth of the time of the shortest statement.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from weakref import WeakSet

Reader = Callable[[], bytes]

_HEADER_BYTES = 96
"""Both copies, so that a header caught half written differs too."""
_descriptors: dict[int, tuple[os.stat_result, WeakSet[Reader]]] = {}
"""Closing one drops every lock that this process has on its file, whichever connection took it.
So each is shared, and stays open until SQLite has deleted the file."""


def header_reader(database: str) -> Reader | None:
    """Good while the caller's connection is open. None where the system has no `pread`."""
    close_unused()
    index = f"{database}-shm"
    if hasattr(os, "pread"):
        with suppress(OSError):
            status = os.stat(index)
            known = list(_descriptors.items())
            same = [number for number, (file, _) in known if os.path.samestat(file, status)]
            descriptor = same[0] if same else os.open(index, os.O_RDONLY)
            reader = partial(os.pread, descriptor, _HEADER_BYTES, 0)
            _descriptors.setdefault(descriptor, (status, WeakSet()))[1].add(reader)
            return reader
    return None


def close_unused() -> None:
    for descriptor, (_, readers) in list(_descriptors.items()):
        # Another thread may be doing the same.
        with suppress(OSError, KeyError):
            if not readers and not os.fstat(descriptor).st_nlink:
                del _descriptors[descriptor]
                os.close(descriptor)

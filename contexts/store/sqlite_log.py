"""The size of SQLite's write-ahead log.

A flush that lengthens a file costs about twice as much as one that overwrites it, and the log
starts empty after every clean close. So a busy writer lengthens it ahead of time, with zeros, at
which SQLite's recovery stops.
"""

import os
import sys
from contextlib import suppress

PAGE_BYTES = 2048
"""A move dirties a few bytes in each of several pages, and the log holds whole pages."""
CHECKPOINT_PAGES = 16_000
"""Most commits change the same few pages, which a checkpoint copies only once."""

FEWEST_WORTH_LENGTHENING = 64
"""Pages. A command that makes one move should not pay for it."""

_FRAME_BYTES = PAGE_BYTES + 24
_PIECE_BYTES = 2**18
_SPARE_PAGES = 64
"""Enough for one more commit."""


def pages_in(header: bytes) -> int:
    """Given the header of the log's index."""
    return int.from_bytes(header[16:20], sys.byteorder)


def lengthen(database: str, pages: int) -> int:
    """Make room for half as many pages again, and return at how many to do so next.

    Called with the write lock held.
    """
    room = min(pages + pages // 2, CHECKPOINT_PAGES)
    # It only saves time: if the disk is full, the commit will say so.
    with suppress(OSError):
        # SQLite locks the database and the log's index, never the log, so closing it is safe.
        log = os.open(f"{database}-wal", os.O_WRONLY | os.O_APPEND)
        try:
            zeros, wanted = bytes(_PIECE_BYTES), (room + _SPARE_PAGES) * _FRAME_BYTES
            for _ in range(os.fstat(log).st_size, wanted, _PIECE_BYTES):
                os.write(log, zeros)
        finally:
            os.close(log)
    return room

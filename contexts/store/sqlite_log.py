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

_FRAME_HEADER_BYTES = 24
_FULL_BYTES = CHECKPOINT_PAGES * (PAGE_BYTES + _FRAME_HEADER_BYTES)
_FEWEST_WRITES = 8
_PIECE_BYTES = 2**16


def is_full(header: bytes) -> bool:
    """Given the header of the log's index, which says how many pages the log holds."""
    return int.from_bytes(header[16:20], sys.byteorder) >= CHECKPOINT_PAGES


def is_time_to_lengthen(writes: int) -> bool:
    """At each power of two, so that a doubled log lasts until the next."""
    return _FEWEST_WRITES <= writes < CHECKPOINT_PAGES and writes.bit_count() == 1


def lengthen(database: str) -> None:
    """Double the log, up to its size at a checkpoint. Called with the write lock held."""
    # It only saves time: if the disk is full, the commit will say so.
    with suppress(OSError):
        # SQLite locks the database and the log's index, never the log, so closing it is safe.
        log = os.open(f"{database}-wal", os.O_WRONLY | os.O_APPEND)
        try:
            size = os.fstat(log).st_size
            zeros = bytes(_PIECE_BYTES)
            for _ in range(size, min(2 * size, _FULL_BYTES), _PIECE_BYTES):
                os.write(log, zeros)
        finally:
            os.close(log)

"""One connection in libpq's pipeline mode, which runs any number of statements in one round trip.

psycopg connects and converts values. Its cursors are not used, since one of their calls takes
longer than the server does, and they drop every prepared statement on a rollback.
"""

import selectors
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any, TypeAlias

import psycopg
from psycopg.adapt import AdaptersMap, PyFormat, Transformer
from psycopg.pq import ConnStatus, ExecStatus, Format
from psycopg.pq.abc import PGresult
from psycopg.types.numeric import Int8BinaryDumper

from contexts.store.base import Row

Statement: TypeAlias = tuple[bytes, Sequence[Any], tuple[int, ...], Sequence[Format] | None]
"""Its text, then its parameters as they are sent, with their types and formats."""

_MOST_PREPARED = 1024
_WORTH_PREPARING = (b"SELECT", b"INSERT", b"UPDATE", b"DELETE", b"WITH")
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class Values:
    """Between Python's values and the server's."""

    def __init__(self) -> None:
        adapters = AdaptersMap(psycopg.adapters)
        # One integer type, so that a statement is prepared once whatever its values.
        adapters.register_dumper(int, Int8BinaryDumper)
        self._transformer = Transformer(adapters)

    def statement(self, sql: bytes, parameters: Sequence[Any] = ()) -> Statement:
        if not parameters:
            return sql, (), (), None
        transformer = self._transformer
        sent = transformer.dump_sequence(parameters, [PyFormat.AUTO] * len(parameters))
        return sql, sent, transformer.types or (), transformer.formats

    def rows(self, result: PGresult) -> list[Row]:
        if not result.ntuples:
            return []
        self._transformer.set_pgresult(result)
        return self._transformer.load_rows(0, result.ntuples, tuple)


class Refused(Exception):
    """The server refused a statement, and skipped those after it."""

    def __init__(self, position: int, error: psycopg.Error) -> None:
        self.position, self.error = position, error


class Pipeline:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection, self._libpq = connection, connection.pgconn
        self._libpq.enter_pipeline_mode()
        self._selector = _Selector()
        self._selector.register(self._libpq.socket, selectors.EVENT_READ)
        self._prepared: dict[tuple[bytes, tuple[int, ...]], bytes] = {}
        self._numbers = count()
        self._unread = False

    @property
    def closed(self) -> bool:
        return self._libpq.status == ConnStatus.BAD

    def run(self, statements: Sequence[Statement]) -> PGresult:
        """The last one's result. If the exchange is cut short, the connection is closed."""
        try:
            return self._exchange(statements)
        except Refused:
            raise
        except BaseException:
            # Otherwise the server would finish the statement first, holding its locks.
            self.cancel()
            self.close()
            raise

    def send(self, sql: bytes) -> None:
        """Start a statement whose outcome is of no interest, and do not wait for it."""
        self._skip_unread()
        self._libpq.send_query_params(sql, None)
        self._flush()
        self._unread = True

    def _exchange(self, statements: Sequence[Statement]) -> PGresult:
        libpq, prepared = self._libpq, self._prepared
        # For each result to come: its statement's position, and what it prepares.
        awaited: list[tuple[int, Any]] = []
        if len(prepared) > _MOST_PREPARED and statements[0][0].startswith(b"BEGIN"):
            prepared.clear()
            libpq.send_query_params(b"DEALLOCATE ALL", None)
            awaited.append((0, None))
        for position, (sql, values, types, formats) in enumerate(statements):
            name = prepared.get((sql, types))
            if not name and len(prepared) <= _MOST_PREPARED and sql.startswith(_WORTH_PREPARING):
                name = prepared[sql, types] = b"s%d" % next(self._numbers)
                libpq.send_prepare(name, sql, types)
                awaited.append((position, (sql, types)))
            if name:
                libpq.send_query_prepared(name, values, formats)
            else:
                libpq.send_query_params(sql, values, types, formats)
            awaited.append((position, None))
        self._flush()
        self._skip_unread()
        results = self._results()
        if results[-1].status > ExecStatus.TUPLES_OK:
            failed = next(n for n, r in enumerate(results) if r.status > ExecStatus.TUPLES_OK)
            for _, unprepared in awaited[failed:]:
                prepared.pop(unprepared, None)
            position = awaited[min(failed, len(awaited) - 1)][0]
            raise Refused(position, psycopg.errors.error_from_result(results[failed]))
        return results[-1]

    def _flush(self) -> None:
        libpq = self._libpq
        libpq.pipeline_sync()
        while libpq.flush():
            # The server stops reading while its own output is unread.
            self._selector.modify(libpq.socket, selectors.EVENT_READ | selectors.EVENT_WRITE)
            self._selector.select()
            self._selector.modify(libpq.socket, selectors.EVENT_READ)
            libpq.consume_input()

    def _skip_unread(self) -> None:
        if self._unread:
            self._results()
            self._unread = False

    def _results(self) -> list[PGresult]:
        """Those of one round trip."""
        libpq, results = self._libpq, list[PGresult]()
        while True:
            while libpq.is_busy():
                self._selector.select()
                libpq.consume_input()
            result = libpq.get_result()
            if result is None:
                if self.closed:
                    raise psycopg.OperationalError("the connection is lost")
            elif result.status == ExecStatus.PIPELINE_SYNC:
                return results
            else:
                results.append(result)

    def cancel(self) -> None:
        """Stop the statement under way. Any thread may call this."""
        with suppress(psycopg.Error):
            self._connection.cancel_safe(timeout=2)

    def close(self) -> None:
        self._connection.close()

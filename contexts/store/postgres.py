"""The PostgreSQL store. A knowledge base is one schema, so a database can hold many.

Inside a transaction, a statement that gives no rows waits and goes with the next that does, or
with the commit. If it fails, that later call raises its error.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b
from itertools import count
from typing import Any
from urllib.parse import unquote, urlsplit

import psycopg
from psycopg.pq.abc import PGresult

from contexts.errors import KoiniiError, damaged
from contexts.store import forks
from contexts.store.base import ROWS_STREAMED, Row, Store, checksum
from contexts.store.postgres_dialect import can_wait, translate
from contexts.store.postgres_listener import Listener
from contexts.store.postgres_pipeline import Pipeline, Refused, Statement, Values
from contexts.store.schema import FORMAT_VERSION, MOVE_WORDS, VERSIONS, is_current

_SCHEMA_NAME = re.compile(r"(?!pg_)[a-z_][a-z0-9_]{0,47}")
_LONGEST_WORD = 200
_MOST_WAITING = 256
_FEWEST_WORTH_ANALYZING = 128
_ROWS_SAMPLED, _MOST_FOR_RARE, _MOST_ROWS_SCANNED = 256, 1024, 16_384
_MATCHING = "words @@ CAST(? AS tsquery)"
_INDEX_OF_ONE_COLUMN = re.compile(r"CREATE INDEX [^(]* ON (?P<table>\w+) \((?P<column>\w+)(?=\))")
_RELATIONS = "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace AND nspname = ?"
_cursor_numbers = count()


class PostgresStore(Store):
    shared = reports_late = True

    def __init__(self, url: str, *, create: bool, durable: bool, timeout: float) -> None:
        super().__init__(timeout)
        self._url, self._schema, self.location = _split_url(url)
        self._settings = (
            f'SET search_path = "{self._schema}"; '
            f"SET lock_timeout = {max(1, int(timeout * 1000))}; "
            # Each of our statements has one index to use, and planning costs more than running.
            "SET enable_seqscan = off; SET plan_cache_mode = force_generic_plan; SET jit = off; "
            # Its joins are written as loops over an index, which is all that SQLite does.
            "SET enable_hashjoin = off; SET enable_mergejoin = off; "
            "SET max_parallel_workers_per_gather = 0"
            + ("" if durable else "; SET synchronous_commit = off")
        )
        key = int.from_bytes(blake2b(self._schema.encode(), digest_size=7).digest())
        self._lock_for_writing = f"SELECT pg_advisory_xact_lock({key})"
        self._listener = Listener(self._new_connection, f"koinii_{self._schema}")
        self._pipeline: Pipeline | None = None
        self._values = Values()
        self._waiting: list[Statement] = []
        self._inserts: dict[str, int] = {}
        self._transaction: str | None = None
        self._begun = False
        """Whether the server has been told of the transaction."""
        self._lost = False
        """Whether it has failed in a way that going back to a savepoint cannot mend."""
        self._closed = self._abandoned = False
        try:
            self._prepare_schema(create)
        except BaseException:
            self.close()
            raise
        forks.guard(self)

    def _new_connection(self) -> psycopg.Connection[Row]:
        return psycopg.connect(
            self._url,
            autocommit=True,
            client_encoding="utf8",
            connect_timeout=max(2, min(10, int(self.timeout))),
            fallback_application_name="koinii",
        )

    def _connected(self) -> Pipeline:
        if self._closed:
            raise KoiniiError("closed", f"{self.location} is closed; open it again.")
        if self._abandoned:
            raise forks.refusal(self)
        # Inside a transaction a lost connection stays lost, or later statements would commit alone.
        if self._pipeline is None or (self._pipeline.closed and not self._begun):
            connection = self._new_connection()
            connection.execute(self._settings.encode())
            self._pipeline = Pipeline(connection)
        return self._pipeline

    def _prepare_schema(self, create: bool) -> None:
        if is_current(self._format_version(create), self.location):
            return
        self.begin_write()
        try:
            version = self._format_version(create)
            if not version:
                if not self.rows("SELECT 1 FROM pg_namespace WHERE nspname = ?", (self._schema,)):
                    self.rows(f'CREATE SCHEMA "{self._schema}"')
                self.rows("CREATE TABLE koinii_format AS SELECT 0 AS version")
            for statements in VERSIONS[version:]:
                for statement in statements:
                    self.rows(statement)
            self.create_word_index(MOVE_WORDS)
            self.rows("UPDATE koinii_format SET version = ?", (FORMAT_VERSION,))
            self.commit()
        finally:
            self.rollback()

    def _format_version(self, create: bool) -> int:
        """0 for an empty or missing schema. One that holds other tables is refused."""
        tables = self.rows("SELECT tablename FROM pg_tables WHERE schemaname = ?", (self._schema,))
        if ("koinii_format",) in tables:
            return int(self.rows("SELECT version FROM koinii_format")[0][0])
        if tables:
            raise KoiniiError(
                "foreign-file",
                f"{self.location} holds tables that are not Koinii's; name an empty schema with "
                "?schema=NAME.",
            )
        if not create:
            raise KoiniiError("not-found", f"There is no knowledge base at {self.location}.")
        if self.rows("SHOW server_encoding") != [("UTF8",)]:
            raise KoiniiError("cannot-open", f"{self.location} must be a UTF8 database.")
        return 0

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        if self._lost:
            raise KoiniiError(
                "transaction-lost", "An earlier storage error ended this transaction; start again."
            )
        if sql.startswith("INSERT INTO"):
            self._inserts[sql] = inserts = self._inserts.get(sql, 0) + 1
            if inserts >= _FEWEST_WORTH_ANALYZING and inserts.bit_count() == 1:
                self._analyze_if_outgrown(sql.split()[2], inserts)
        elif sql.startswith("CREATE INDEX"):
            sql = _INDEX_OF_ONE_COLUMN.sub(self._ending_in_key, sql)
        try:
            self._waiting.append(self._values.statement(translate(sql), parameters))
            if self._transaction and can_wait(sql) and len(self._waiting) < _MOST_WAITING:
                return []
            return self._run_waiting()
        except psycopg.Error as error:
            raise self._refusal(error) from error

    def _analyze_if_outgrown(self, table: str, rows: int) -> None:
        """A plan made for a small table may scan a large one. Autovacuum renews plans only after
        a minute, and never during the transaction that fills the table."""
        outgrown = "SELECT 1 FROM pg_class WHERE oid = to_regclass(?) AND reltuples < ?"
        if self.rows(outgrown, (table, rows // 3)):
            # A tenth of the usual sample, since writers are waiting.
            self.rows("SET default_statistics_target = 10")
            self.rows(f"ANALYZE (SKIP_LOCKED) {table}")
            self.rows("RESET default_statistics_target")

    def _ending_in_key(self, index: re.Match[str]) -> str:
        """SQLite's indexes do so unasked, and queries rely on it to read one value in order."""
        key = self.rows(
            "SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indexrelid "
            "WHERE indisprimary AND indrelid = to_regclass(?) AND attname <> ? ORDER BY attnum",
            (index["table"], index["column"]),
        )
        return ", ".join([index[0], *(name for (name,) in key)])

    def _run_waiting(self) -> list[Row]:
        # Until they are known to have run, for an interrupt may come at any point.
        self._lost = in_transaction = self._transaction is not None
        statements, self._waiting = self._waiting, []
        try:
            result = self._deliver(statements)
        except Refused as refused:
            # Going back to a savepoint that was never made would undo moves that succeeded.
            self._lost = in_transaction and any(
                sql.startswith((b"BEGIN", b"SAVEPOINT", b"RELEASE"))
                for sql, *_ in statements[refused.position :]
            )
            raise refused.error from None
        self._lost = False
        return self._values.rows(result)

    def _deliver(self, statements: list[Statement]) -> PGresult:
        pipeline = self._connected()
        may_repeat = not self._begun and statements[-1][0] != b"COMMIT"
        self._begun = self._transaction is not None
        try:
            return pipeline.run(statements)
        except psycopg.OperationalError:
            # An idle connection may have outlived its server. Nothing has been done on it that
            # could last, so trying once more is safe.
            if not may_repeat:
                raise
        self._pipeline = None
        return self._connected().run(statements)

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            self.rows(sql, row)

    def begin_write(self) -> None:
        self._transaction = "write"
        # Read committed, so that a writer sees all that was committed while it waited.
        self.rows("BEGIN ISOLATION LEVEL READ COMMITTED")
        self._waiting.append(self._values.statement(self._lock_for_writing.encode()))

    def begin_read(self) -> None:
        self._transaction = "read"
        self.rows("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def commit(self) -> None:
        try:
            # After a failed statement, NOTIFY fails too, so a lost transaction never looks kept.
            self.rows(f"NOTIFY koinii_{self._schema}")
            self.rows("COMMIT")
        except KoiniiError as error:
            if error.code != "unavailable":
                raise
            raise KoiniiError(
                "outcome-unknown",
                f"The connection to {self.location} broke during a commit, which may or may not "
                "have been kept; send the move again with the same key.",
            ) from error
        self._transaction, self._begun = None, False

    def rollback(self) -> None:
        pipeline = self._pipeline if self._begun else None
        try:
            if pipeline is not None and not pipeline.closed:
                pipeline.send(b"ROLLBACK")
        except BaseException as error:
            # That ends the transaction too, wherever an interrupt or a failure has left it.
            if pipeline is not None:
                pipeline.close()
            if not isinstance(error, psycopg.Error):
                raise
        finally:
            self._waiting = []
            self._transaction, self._begun, self._lost = None, False, False

    def create_word_index(self, name: str) -> None:
        self.rows(f"CREATE TABLE IF NOT EXISTS {name} (id BIGINT PRIMARY KEY, words tsvector)")
        # Every search reads the whole list of pending entries, so it is kept to 64 kB.
        self.rows(
            f"CREATE INDEX IF NOT EXISTS {name}_index ON {name} USING gin (words) "
            "WITH (gin_pending_list_limit = 64)"
        )

    def index_words(self, name: str, entries: Iterable[tuple[int, str]]) -> None:
        self.run_many(
            f"INSERT INTO {name} VALUES (?, array_to_tsvector(string_to_array(?, ' ')))",
            [(number, " ".join(_lexemes(words.split()))) for number, words in entries],
        )

    def forget_words(self, name: str, entries: Iterable[tuple[int, str]]) -> None:
        self.rows_in(f"DELETE FROM {name} WHERE id IN ({{}})", [number for number, _ in entries])

    def find_words(self, name: str, words: Sequence[str], before: int, limit: int) -> list[int]:
        quoted = (word.replace("\\", "\\\\").replace("'", "''") for word in _lexemes(words))
        query = " & ".join(f"'{word}'" for word in quoted)

        def among_latest(rows: int) -> list[int]:
            latest = f"SELECT id, words FROM {name} WHERE id < ? ORDER BY id DESC LIMIT ?"
            sql = f"SELECT id FROM ({latest}) AS latest WHERE {_MATCHING} ORDER BY id DESC LIMIT ?"
            return [row[0] for row in self.rows(sql, (before, rows, query, limit))]

        def by_index(order: str, most: int) -> list[int]:
            sql = f"SELECT id FROM {name} WHERE {_MATCHING} AND id + 0 < ? {order} LIMIT ?"
            return [row[0] for row in self.rows(sql, (query, before, most))]

        # The index gives every match and in no order, so it is quick only for rare words. Common
        # ones soon fill the page from the latest rows.
        found = among_latest(_ROWS_SAMPLED)
        if len(found) < min(2, limit):
            every = by_index("", _MOST_FOR_RARE)
            if len(every) < _MOST_FOR_RARE:
                return sorted(every, reverse=True)[:limit]
        if len(found) < limit:
            found = among_latest(_MOST_ROWS_SCANNED)
        return found if len(found) == limit else by_index("ORDER BY id + 0 DESC", limit)

    def empty_word_index(self, name: str) -> None:
        self.rows(f"DELETE FROM {name}")

    def word_index_holds(self, name: str, entries: Iterable[tuple[int, str]]) -> bool:
        wanted = ((number, word) for number, words in entries for word in _lexemes(words.split()))
        stored = self.stream(f"SELECT id, unnest(tsvector_to_array(words)) FROM {name}")
        return checksum(wanted) == checksum(stored)

    def stream(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Row]:
        name = f"stream_{next(_cursor_numbers)}"
        self.rows(f"DECLARE {name} NO SCROLL CURSOR FOR {sql}", parameters)
        try:
            while rows := self.rows(f"FETCH {ROWS_STREAMED} FROM {name}"):
                yield from rows
        finally:
            # Its transaction may have ended or failed, and taken it along.
            with suppress(KoiniiError), self.lock:
                if self._begun and self.rows("SELECT 1 FROM pg_cursors WHERE name = ?", (name,)):
                    self.rows(f"CLOSE {name}")

    def names(self) -> set[str]:
        return {row[0] for row in self.rows(f"SELECT relname FROM {_RELATIONS}", (self._schema,))}

    def own_faults(self) -> list[str]:
        """The server checks each page as it reads it, and the passes read every table."""
        sql = f"SELECT relname FROM {_RELATIONS} JOIN pg_index ON indexrelid = c.oid "
        found = self.rows(sql + "WHERE NOT indisvalid", (self._schema,))
        return [f"PostgreSQL says that the index {name} is invalid." for (name,) in found]

    def discard(self, names: Collection[str], word_indexes: Collection[str]) -> None:
        sql = f"SELECT relname, relkind = 'i' FROM {_RELATIONS}"
        for name, is_index in self.rows(sql, (self._schema,)):
            if name in names or name in word_indexes:
                self.rows(f"DROP {'INDEX' if is_index else 'TABLE'} IF EXISTS {name}")

    def scrub(self) -> None:
        tables = self.rows("SELECT tablename FROM pg_tables WHERE schemaname = ?", (self._schema,))
        self.rows("VACUUM (FULL, ANALYZE) " + ", ".join(f'"{row[0]}"' for row in tables))

    def watch(self, wake: Callable[[], None]) -> float:
        self._listener.add(wake)
        return 1.0

    def unwatch(self, wake: Callable[[], None]) -> None:
        self._listener.discard(wake)

    def interrupt(self) -> None:
        if (pipeline := self._pipeline) is not None:
            pipeline.cancel()

    def release(self) -> None:
        if self._pipeline is not None and not self._transaction:
            self._pipeline.close()
            self._pipeline = None

    def abandon(self) -> None:
        if self._pipeline is not None:
            forks.keep_for_ever(self._pipeline)
            self._pipeline, self._abandoned = None, True

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self._transaction = None
            self.release()
        self._listener.discard()

    def _refusal(self, error: psycopg.Error) -> KoiniiError:
        where, state = self.location, error.sqlstate or ""
        cause = (str(error).strip().splitlines() or ["no reason given"])[0]
        if state == "55P03":
            return self.busy()
        if state == "53100":
            return KoiniiError("disk-full", f"The disk that holds {where} is full; free space.")
        # Corrupt data or index; no such table or column.
        if state in ("XX001", "XX002", "42P01", "42703"):
            return damaged(where, cause)
        if state in ("25006", "42501"):
            return KoiniiError("read-only", f"{where} is not writable by this role: {cause}.")
        lost = self._pipeline is None or self._pipeline.closed
        if lost or state.startswith(("08", "57P")):
            return KoiniiError("unavailable", f"Cannot reach {where}: {cause}")
        return KoiniiError("storage", f"PostgreSQL failed on {where}: {cause}.")


def _lexemes(words: Iterable[str]) -> set[str]:
    """A lexeme has a size limit, so a longer word is indexed by its digest."""
    return {
        word if len(word) <= _LONGEST_WORD else blake2b(word.encode(), digest_size=16).hexdigest()
        for word in words
    }


def _split_url(url: str) -> tuple[str, str, str]:
    """The URL as libpq takes it, the schema that it names, and a form without its secrets."""
    address, _, query = url.partition("?")
    options = [option for option in query.split("&") if option]
    named = [unquote(option[7:]) for option in options if option.startswith("schema=")]
    schema = named[-1] if named else "koinii"
    if not _SCHEMA_NAME.fullmatch(schema):
        raise KoiniiError(
            "bad-input", "A schema name is up to 48 lower-case letters, digits and underscores."
        )
    rest = "&".join(option for option in options if not option.startswith("schema="))
    url = f"{address}?{rest}" if rest else address
    try:
        psycopg.conninfo.conninfo_to_dict(url)
        parts = urlsplit(address)
    except (psycopg.Error, ValueError):
        # Their messages quote the URL, password included.
        raise KoiniiError(
            "bad-input", "That is not a PostgreSQL URL; write postgresql://USER@HOST:PORT/DATABASE."
        ) from None
    place = address.rpartition("@")[2] if "@" in address else parts.netloc + parts.path
    return url, schema, f"postgresql://{place}?schema={schema}"

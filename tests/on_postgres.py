"""Runs a script with every in-memory knowledge base moved to PostgreSQL.

KOINII_TEST_POSTGRES=postgresql://… python tests/on_postgres.py SCRIPT [ARGUMENT …]
"""

import os
import runpy
import sys
import uuid
from collections import deque
from contextlib import ExitStack, contextmanager

import koinii

SERVER = os.environ.get("KOINII_TEST_POSTGRES")


@contextmanager
def scratch_schema():
    """The URL of a new knowledge base, which is dropped afterwards."""
    import psycopg

    schema = "test_" + uuid.uuid4().hex
    try:
        yield f"{SERVER}?schema={schema}"
    finally:
        with psycopg.connect(SERVER, autocommit=True) as connection:
            connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


def main(script, *arguments):
    really_open = koinii.open
    recent = deque()

    def open_on_postgres(location=None, **options):
        if location is not None:
            return really_open(location, **options)
        # The checks never close theirs, and a server has only so many connections.
        if len(recent) > 4:
            recent.popleft().close()
        recent.append(stack := ExitStack())
        url = stack.enter_context(scratch_schema())
        return stack.enter_context(really_open(url, durability="process", **options))

    koinii.open = open_on_postgres
    sys.argv = [script, *arguments]
    try:
        runpy.run_path(script, run_name="__main__")
    finally:
        for stack in recent:
            stack.close()


if __name__ == "__main__":
    main(*sys.argv[1:])

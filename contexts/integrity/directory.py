"""Agents, their contexts and seats, and the rows of access that name sentexes or commits."""

from collections.abc import Iterator

from contexts.access.grants import BINDING, CLEARANCE
from contexts.access.permissions import PERMISSIONS
from contexts.engine import Engine
from contexts.errors import excerpt
from contexts.identity import agent_key
from contexts.integrity.findings import Finding, offenders
from contexts.integrity.history import HEAD
from contexts.names import is_built_in, is_context_name


def _owned(context: str, by: str) -> str:
    return f"EXISTS (SELECT 1 FROM owners o WHERE o.context = {context} AND o.agent {by})"


def _absent(handle: str) -> str:
    return f"NOT EXISTS (SELECT 1 FROM sentexes s WHERE s.handle = {handle})"


def directory(engine: Engine) -> Iterator[Finding]:
    store = engine.store
    for key, name in store.stream("SELECT key, name FROM agents"):
        if key != agent_key(name):
            yield Finding("directory", f"The agent {excerpt(name)} has the key {excerpt(key)}.")
    for (context,) in store.stream("SELECT context FROM owners"):
        if is_built_in(context) or not is_context_name(context):
            yield Finding("directory", f"{excerpt(context)} is owned, though no one can own it.")
    rules = {
        "The agent {} does not own its home, {}.": (
            f"SELECT name, home FROM agents a WHERE NOT {_owned('a.home', '= a.key')}"
        ),
        "{} belongs to {}, who is not an agent.": (
            "SELECT context, agent FROM owners WHERE agent IS NOT NULL "
            "AND NOT EXISTS (SELECT 1 FROM agents WHERE key = agent)"
        ),
        "The seat of {} in {} is not its own context in a channel.": (
            f"SELECT agent, channel FROM seats s WHERE NOT {_owned('s.context', '= s.agent')} "
            f"OR NOT {_owned('s.channel', 'IS NULL')}"
        ),
    }
    yield from offenders(store, "directory", rules)


def access(engine: Engine) -> Iterator[Finding]:
    # A write that changed nothing else still remembers its key, under the next commit's number.
    rules = {
        "The classification of handle {} has no sentex or no level.": (
            f"SELECT handle FROM classifications c WHERE {_absent('c.handle')} "
            "OR level NOT BETWEEN 0 AND 4"
        ),
        "Handle {} is recorded as quoting handle {}, and one of them is missing.": (
            f"SELECT handle, source FROM quotations q WHERE {_absent('q.handle')} "
            f"OR {_absent('q.source')}"
        ),
        "Audit entry {} is of a commit that is missing.": (
            f"SELECT id FROM audit WHERE added > {HEAD}"
        ),
        "A retry key of {} is of a commit that is missing.": (
            f"SELECT scope FROM retry_keys WHERE added > {HEAD} + 1"
        ),
    }
    yield from offenders(engine.store, "access", rules)
    for principal, held in engine.store.stream("SELECT principal, permission FROM grants"):
        if held not in PERMISSIONS and held not in (BINDING, CLEARANCE):
            message = f"{excerpt(principal)} holds {excerpt(held)}, which is no permission."
            yield Finding("access", message)

"""Retry keys: a write that is sent again returns its first result and changes nothing."""

from collections.abc import Callable

from contexts.errors import KoiniiError, excerpt
from contexts.journal import Journal
from contexts.limits import MAX_NAME_LENGTH
from contexts.sentences import digest
from contexts.terms import normal_text


def _stored_form(key: str) -> str:
    if not isinstance(key, str) or not 0 < len(key) <= MAX_NAME_LENGTH:
        raise KoiniiError("bad-input", f"A key is text of 1 to {MAX_NAME_LENGTH} characters.")
    return digest(normal_text(key))


def recall(journal: Journal, scope: str, key: str, request: str) -> str | None:
    """The result of the earlier write with this key, if there was one."""
    found = journal.store.rows(
        "SELECT request, result FROM retry_keys WHERE scope = ? AND key = ?",
        (scope, _stored_form(key)),
    )
    if not found:
        return None
    if found[0][0] != digest(request):
        raise KoiniiError(
            "key-conflict",
            f"The key {excerpt(key)!r} was used for a different move; give each move its own.",
        )
    return str(found[0][1])


def remember(journal: Journal, scope: str, key: str, request: str, result: str) -> None:
    journal.store.rows(
        "INSERT INTO retry_keys VALUES (?, ?, ?, ?, ?)",
        (scope, _stored_form(key), digest(request), result, journal.commit),
    )


def once(
    journal: Journal, scope: str, key: str | None, request: object, write: Callable[[], int]
) -> int:
    """The handle from `write`, or from the earlier write with this key and the same `request`."""
    if key is None:
        return write()
    earlier = recall(journal, scope, key, repr(request))
    if earlier is not None:
        return int(earlier)
    handle = write()
    remember(journal, scope, key, repr(request), str(handle))
    return handle

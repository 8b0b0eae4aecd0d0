"""Idempotency keys: a write that is sent again gets its first answer and changes nothing.

An answer may quote what is later purged. So it is stored encrypted, under a key made from the
token and the idempotency key, neither of which is stored.
"""

import os
from collections.abc import Callable
from hashlib import blake2b

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from contexts.errors import KoiniiError
from contexts.journal import Journal
from contexts.limits import MAX_NAME_LENGTH
from koinii.server.shared_commits import SharedCommits, lost

KEPT_FOR = 24 * 3600 * 10**6
_NONCE, _DIGEST = 12, 16


def once(
    journal: Journal, token: str, key: str, request: bytes, write: Callable[[], bytes]
) -> bytes:
    """For a write in a shared commit, which keeps the answer if and only if it keeps the write."""
    if not 0 < len(key) <= MAX_NAME_LENGTH:
        raise KoiniiError("bad-input", f"An Idempotency-Key has 1 to {MAX_NAME_LENGTH} characters.")
    derived = blake2b(f"{token} {key}".encode(), digest_size=48).digest()
    name, cipher = derived[:16].hex(), AESGCM(derived[16:])
    asked, rows = blake2b(request, digest_size=_DIGEST).digest(), journal.store.rows
    for (sealed,) in rows("SELECT reply FROM token_replies WHERE key = ?", (name,)):
        earlier = cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], None)
        if earlier[:_DIGEST] != asked:
            raise KoiniiError(
                "key-conflict", "That Idempotency-Key was used for another request; use a new one."
            )
        return earlier[_DIGEST:]
    reply, nonce = write(), os.urandom(_NONCE)
    sealed, now = nonce + cipher.encrypt(nonce, asked + reply, None), journal.clock()
    shared = SharedCommits.of(journal)
    # If the shared transaction has gone, the answer would be kept without the write.
    if shared.lost:
        raise lost()
    try:
        rows("INSERT INTO token_replies VALUES (?, ?, ?)", (name, now, sealed))
        # One write in 256 clears out up to four times its share.
        if derived[0] == 0:
            rows(
                "DELETE FROM token_replies WHERE key IN "
                "(SELECT key FROM token_replies WHERE at < ? ORDER BY at LIMIT 1024)",
                (now - KEPT_FOR,),
            )
    except KoiniiError:
        # The caller is told that the write failed, so it must not be kept.
        shared.lost = True
        raise
    return reply

"""Idempotency keys: a write that is sent again gets its first answer and changes nothing.

An answer may quote what is later purged. So it is stored encrypted, under a key made from the
token and the idempotency key, neither of which is stored.
"""

import os
from collections import deque
from collections.abc import Callable
from hashlib import blake2b

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from contexts.errors import KoiniiError
from contexts.journal import Journal
from contexts.limits import MAX_NAME_LENGTH
from koinii.server.shared_commits import SharedCommits, lost

KEPT_FOR = 24 * 3600 * 10**6
_NONCE, _DIGEST = 12, 16
_MOST_EXPECTED = 64


class Replies:
    """One knowledge base's kept answers. Writes that wait together are looked up together."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._store = journal, SharedCommits.of(journal)
        self._expected: deque[str] = deque(maxlen=_MOST_EXPECTED)

    def once(self, token: str, key: str, request: bytes) -> Callable[[Callable[[], bytes]], bytes]:
        """Gives what runs the write in a shared commit, which keeps both it and its answer."""
        if not 0 < len(key) <= MAX_NAME_LENGTH:
            raise KoiniiError(
                "bad-input", f"An Idempotency-Key has 1 to {MAX_NAME_LENGTH} characters."
            )
        derived = blake2b(f"{token} {key}".encode(), digest_size=48).digest()
        name, cipher = derived[:16].hex(), AESGCM(derived[16:])
        self._expected.append(name)

        def run(write: Callable[[], bytes]) -> bytes:
            asked = blake2b(request, digest_size=_DIGEST).digest()
            if sealed := self._take(name):
                earlier = cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], None)
                if earlier[:_DIGEST] != asked:
                    raise KoiniiError(
                        "key-conflict",
                        "That Idempotency-Key was used for another request; use a new one.",
                    )
                return earlier[_DIGEST:]
            reply, nonce = write(), os.urandom(_NONCE)
            self._keep(name, nonce + cipher.encrypt(nonce, asked + reply, None))
            return reply

        return run

    def _take(self, name: str) -> bytes | None:
        """What was looked up serves once, since the write that follows makes it stale."""
        known = self._store.known
        if name not in known:
            names = [name, *(self._expected.popleft() for _ in range(len(self._expected)))]
            sql = "SELECT key, reply FROM token_replies WHERE key IN ({})"
            known |= dict.fromkeys(names) | dict(self._store.rows_in(sql, set(names)))
        sealed: bytes | None = known.pop(name)
        return sealed

    def _keep(self, name: str, sealed: bytes) -> None:
        store, now = self._store, self._journal.clock()
        # If the shared transaction has gone, the answer would be kept without the write.
        if store.lost:
            raise lost()
        try:
            store.rows("INSERT INTO token_replies VALUES (?, ?, ?)", (name, now, sealed))
            # One write in 256 clears out up to four times its share.
            if name.startswith("00"):
                store.rows(
                    "DELETE FROM token_replies WHERE key IN "
                    "(SELECT key FROM token_replies WHERE at < ? ORDER BY at LIMIT 1024)",
                    (now - KEPT_FOR,),
                )
        except KoiniiError:
            # The caller is told that the write failed, so it must not be kept.
            store.lost = True
            raise

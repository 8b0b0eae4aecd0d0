"""Bearer tokens: making, listing and revoking them, and finding who one stands for.

>>> import koinii
>>> kb = koinii.open()
>>> secret = create(kb, agent="Atlas", channel="CxDeploy")
>>> caller_for(kb, find(kb, secret)).agent
<Agent Atlas in CxDeploy>
"""

import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta
from hashlib import sha256
from typing import NamedTuple

from contexts.access import grants, permissions
from contexts.errors import KoiniiError
from contexts.identity import agent_name
from contexts.instants import When, to_datetime, to_instant
from contexts.store import Row
from koinii.knowledge_base import KnowledgeBase
from koinii.operations.caller import READ, RULE, SPEAK, Caller

_PREFIX = "koinii_"
_LAYER = "tokens"
_LAST_INSTANT = to_instant("9999-01-01")
_VERSIONS = [
    [
        "CREATE TABLE tokens (id TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, principal TEXT, "
        "agent TEXT, channel TEXT, read_only INTEGER NOT NULL, created BIGINT NOT NULL, "
        "expires BIGINT, revoked BIGINT)",
        # What a server answered to each idempotency key; see koinii.server.replies.
        "CREATE TABLE token_replies (key TEXT PRIMARY KEY, at BIGINT NOT NULL, "
        "reply BLOB NOT NULL) WITHOUT ROWID",
        "CREATE INDEX token_replies_by_age ON token_replies (at)",
    ]
]
_SELECT = "SELECT id, principal, agent, channel, read_only, created, expires, revoked FROM tokens"


class Token(NamedTuple):
    """What is known of a token. Its secret is stored nowhere."""

    id: str
    principal: str | None
    """None for an owner's token."""
    agent: str | None
    channel: str | None
    read_only: bool
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


def create(
    kb: KnowledgeBase,
    *,
    agent: str | None = None,
    channel: str | None = None,
    read_only: bool = False,
    permit: Iterable[str] = (),
    principal: str | None = None,
    expires: When | timedelta | None = None,
    owner: bool = False,
) -> str:
    """Make a token, in one commit, and return its secret.

    With `agent` and `channel` it reads that channel and speaks there as that agent, who joins.
    With `channel` alone, or "*", it only reads. `permit` adds permissions in the channel. They go
    to a new principal, unless `principal` names one; that alone grants nothing.
    """
    permit = [permit] if isinstance(permit, str) else list(permit)
    _check_choice(agent, channel, principal, permit, owner)
    engine, token_id = kb.engine, secrets.token_hex(4)
    secret = f"{_PREFIX}{token_id}_{secrets.token_urlsafe(32)}"
    with engine.writing:
        engine.extend(_LAYER, _VERSIONS)
        if principal is not None:
            principal = agent_name(principal)
        if channel is not None:
            if channel != permissions.EVERYWHERE:
                channel = kb.channel(channel).name
            if agent is not None:
                agent = kb.channel(channel).join(agent).name
            principal = principal or f"{(agent or 'reader')[:200]}-{token_id}"
            kb.governance.grant(principal, permissions.READ, *permit, channel=channel)
            if agent is not None and not read_only:
                admit_agent(kb, principal, agent, channel)
        elif principal is not None and not kb.governance.access(principal).grants:
            raise KoiniiError(
                "not-found",
                f"{principal} has been granted nothing; check the name, or grant first.",
            )
        now = engine.journal.now
        row = (principal, agent, channel, int(read_only), now, _expiry(expires, now))
        engine.store.rows(
            "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)",
            (token_id, digest(secret), *row),
        )
        grants.note(engine.journal, "create token", principal or "the owner", token_id)
    return secret


def admit_agent(kb: KnowledgeBase, principal: str, agent: str, channel: str) -> None:
    """Give a principal an agent's rights in a channel."""
    kb.governance.grant(principal, permissions.READ, permissions.ASSERT, channel=channel)
    kb.governance.bind(principal, agent)


def _check_choice(
    agent: str | None, channel: str | None, principal: str | None, permit: list[str], owner: bool
) -> None:
    named = (agent, channel, principal) != (None, None, None)
    if owner and (named or permit):
        fault = "An owner's token may do everything; give it no agent, channel or principal."
    elif not owner and not named:
        fault = "Say who the token is for: an agent and a channel, a principal, or the owner."
    elif agent is not None and channel in (None, permissions.EVERYWHERE):
        fault = "An agent speaks in one channel; name it, such as CxDeploy."
    elif permit and channel is None:
        fault = "A permission holds in a channel; name one, or * for all."
    else:
        return
    raise KoiniiError("bad-input", fault)


def _expiry(expires: When | timedelta | None, now: int) -> int | None:
    if expires is None:
        return None
    if isinstance(expires, timedelta):
        instant = now + expires // timedelta(microseconds=1)
    else:
        instant = to_instant(expires)
    if instant <= now:
        raise KoiniiError("bad-input", "That expiry has passed; give a time in the future.")
    return min(instant, _LAST_INSTANT)


def listed(kb: KnowledgeBase) -> list[Token]:
    """Every token, revoked and expired ones included, oldest first."""
    if kb.engine.principal is not None:
        raise permissions.forbidden(f"{kb.engine.principal} cannot list tokens")
    return _where(kb, "ORDER BY created, id")


def revoke(kb: KnowledgeBase, token: str) -> Token:
    """Revoke a token, given its id or its secret. Every server refuses it from then on."""
    token_id = token.removeprefix(_PREFIX).partition("_")[0]
    with kb.engine.writing:
        journal = kb.engine.journal
        found = _where(kb, "WHERE id = ?", token_id) if token_id.isalnum() else []
        if not found:
            raise KoiniiError("not-found", "There is no such token; list them to see their ids.")
        if found[0].revoked_at is None:
            journal.store.rows(
                "UPDATE tokens SET revoked = ? WHERE id = ?", (journal.now, token_id)
            )
            grants.note(journal, "revoke token", found[0].principal or "the owner", token_id)
        return _where(kb, "WHERE id = ?", token_id)[0]


def carry(source: KnowledgeBase, target: KnowledgeBase) -> None:
    """Make the source's tokens good at `target`, inside the transaction that copies the rest."""
    with source.engine.reading:
        used = source.engine.extension_version(_LAYER)
        rows = source.engine.store.rows("SELECT * FROM tokens") if used else []
    if rows:
        target.engine.extend(_LAYER, _VERSIONS)
        target.engine.store.run_many("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        target.engine.journal.adopt_commits()


def digest(secret: str) -> str:
    """A fast hash will do, since a secret has 256 random bits."""
    return sha256(secret.encode(errors="replace")).hexdigest()


def find(kb: KnowledgeBase, secret: str) -> Token:
    """The token with this secret, if it is good now."""
    for token in _where(kb, "WHERE digest = ?", digest(secret)):
        check(kb, token)
        return token
    raise unauthorized("This token is not known here")


def check(kb: KnowledgeBase, token: Token) -> None:
    if token.revoked_at is not None:
        raise unauthorized("This token was revoked")
    if token.expires_at is not None and token.expires_at <= to_datetime(kb.engine.now()):
        raise unauthorized("This token has expired")


def unauthorized(cause: str) -> KoiniiError:
    return KoiniiError("unauthorized", f"{cause}; the owner makes one with `koinii token create`.")


def caller_for(kb: KnowledgeBase, token: Token) -> Caller:
    """Who the token's operations run for. Its principal's grants are checked at each use."""
    if token.principal is None:
        return Caller.owner(kb, [READ] if token.read_only else None)
    view = kb.acting_as(token.principal)
    allowed = [READ] if token.read_only else [READ, SPEAK, RULE]
    if token.agent is None or token.channel is None:
        return Caller.owner(view, allowed)
    view.engine.require(permissions.READ, token.channel)
    agent = view.channel(token.channel).agent(token.agent)
    if agent is None:
        raise permissions.forbidden(f"{token.agent} is no longer in {token.channel}")
    if not view.governance.access(token.principal).allows(permissions.RULE, token.channel):
        allowed = [permission for permission in allowed if permission != RULE]
    return Caller.fixed(agent, allowed)


def _where(kb: KnowledgeBase, condition: str, *parameters: str) -> list[Token]:
    with kb.engine.reading:
        if not kb.engine.extension_version(_LAYER):
            return []
        return [_token(row) for row in kb.engine.store.rows(f"{_SELECT} {condition}", parameters)]


def _token(row: Row) -> Token:
    times = (None if instant is None else to_datetime(instant) for instant in row[5:])
    return Token._make([*row[:4], bool(row[4]), *times])

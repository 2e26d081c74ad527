"""Remembering a write's reply under the caller's key, in the write's own transaction."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256

import orjson

from app.core.arguments import WriteArgs
from app.core.refusals import invalid
from app.core.replies import Reply, to_json
from app.db.lease_tokens import lease_token
from app.db.sql import Transaction
from app.db.transactions import Change, Reading

GOOD_FOR = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class _Kept:
    fingerprint: bytes
    reply: str | None


def _fingerprint(name: str, args: WriteArgs) -> bytes:
    # How long a caller will wait is no part of what it asks for.
    return sha256(to_json([name, args.model_dump(exclude={"wait_seconds"})])).digest()


def _kept(c: Reading, args: WriteArgs) -> _Kept | None:
    return c.one(
        _Kept,
        """SELECT fingerprint, reply FROM idempotency_keys
           WHERE actor_id = %(actor)s AND key = %(key)s AND created_at > %(since)s""",
        key=args.idempotency_key,
        since=c.now - GOOD_FOR,
    )


def was_used(c: Change, args: WriteArgs) -> bool:
    """For an operation that runs again under its key, because its first call had no final reply."""
    return args.idempotency_key is not None and _kept(c, args) is not None


def recall(c: Reading, name: str, args: WriteArgs) -> Reply | None:
    row = _kept(c, args)
    if row and row.fingerprint != _fingerprint(name, args):
        raise invalid(
            "idempotencyKey",
            "That idempotencyKey was used with other arguments.",
            "Use a new key for a new call.",
        )
    return _with_token(orjson.loads(row.reply), lease_token) if row and row.reply else None


def _with_token(reply: Reply, token_of: Callable[[str], str | None]) -> Reply:
    """The reply with its lease token replaced, wherever a start put one."""
    if "leaseToken" in reply:
        return reply | {"leaseToken": token_of(reply["runId"])}
    return reply | {"next": _with_token(reply["next"], token_of)} if isinstance(reply.get("next"), dict) else reply


def remember(c: Change, name: str, args: WriteArgs, reply: Reply | None) -> None:
    reply = reply and _with_token(reply, lambda _: None)  # It is never stored, since it can be derived again.
    c.defer(
        """INSERT INTO idempotency_keys (actor_id, key, workspace_id, fingerprint, reply, created_at)
           VALUES (%(actor)s, %(key)s, %(ws)s, %(fingerprint)s, %(reply)s, %(now)s)
           ON CONFLICT (actor_id, key) DO UPDATE
           SET fingerprint = excluded.fingerprint, reply = excluded.reply, created_at = excluded.created_at""",
        key=args.idempotency_key,
        fingerprint=_fingerprint(name, args),
        reply=None if reply is None else to_json(reply).decode(),
    )


def forget(sql: Transaction, actor_id: str, key: str) -> None:
    """For a write that is refused after its key was kept. A refusal never uses up a key."""
    sql.defer("DELETE FROM idempotency_keys WHERE actor_id = %(actor)s AND key = %(key)s", actor=actor_id, key=key)

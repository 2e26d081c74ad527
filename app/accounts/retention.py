"""Deleting credentials that can no longer be used."""

from datetime import timedelta

from sqlalchemy import delete, exists, select

from app.accounts.devices import IDLE_LIMIT
from app.db.orm import NOW, orm_session
from app.db.outbox import chore
from app.db.tables.counts import Throttle
from app.db.tables.credentials import Device, Invitation, Link, Token
from app.db.tables.form_replies import FormReply
from app.db.tables.oauth import AuthorizationCode, Grant, RefreshToken, Registration

_UNUSED_CLIENT_LIFE = timedelta(days=7)


@chore
def delete_dead_credentials() -> None:
    deletions = (
        delete(Link).where(Link.expires_at < NOW),
        delete(Invitation).where(Invitation.expires_at < NOW),
        delete(FormReply).where(FormReply.expires_at < NOW),
        delete(Throttle).where(Throttle.resets_at < NOW),
        delete(Device).where(Device.seen_at < NOW - IDLE_LIMIT),
        delete(AuthorizationCode).where(AuthorizationCode.expires_at < NOW),
        delete(RefreshToken).where(RefreshToken.expires_at < NOW),
        # A token made by hand stays, so that its connection can say when it expired.
        delete(Token).where(Token.expires_at < NOW, Token.actor_id.in_(select(Grant.actor_id))),
        delete(Registration).where(
            Registration.created_at < NOW - _UNUSED_CLIENT_LIFE,
            ~exists().where(Grant.client_id == Registration.id),
            ~exists().where(AuthorizationCode.client_id == Registration.id),
        ),
    )
    for deletion in deletions:
        with orm_session() as session:  # A transaction each: locks held across tables could deadlock with a change.
            session.execute(deletion, execution_options={"synchronize_session": False})

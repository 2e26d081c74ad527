"""Telling a person that `dibs admin` acted in their name, since an agent with a shell could have run it.

Each device dismisses an alert for itself. Otherwise whoever used the link could hide the alert from its person.
"""

from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import delete, func, select, update

from app.core.settings import settings
from app.db import outbox
from app.db.orm import NOW, orm_session
from app.db.outbox import Failed, Job, chore, handles
from app.db.sql import Sql
from app.db.tables.credentials import AccountAlert, Device
from app.db.tables.notifications import Subscription
from app.db.tables.workspaces import Person
from app.notify.push import messages, service

SHOWN_FOR = timedelta(days=30)
HEADLINE = "Someone acted in your name on the Dibs server"
ADVICE = "If that was not you, check your connections and devices under Settings, and who can run commands there."

_UNDISMISSED = """SELECT a.* FROM account_alerts a JOIN devices d ON d.person_id = a.person_id
                  WHERE d.id = %(device)s AND a.id > d.last_dismissed_alert ORDER BY a.id"""


def raise_alert(person_id: str, text: str) -> None:
    """On every page, by mail and by push. Call it before the act, so that stopping halfway cannot skip it."""
    browsers = select(Subscription.id).join(Device).where(Device.person_id == person_id)
    with orm_session() as session:
        session.add(AccountAlert(person_id=person_id, text=text))
        letter = {"subject": HEADLINE, "text": f"{text}\n\n{ADVICE}", "link": f"{settings().base_url}/settings/account"}
        outbox.add_in_session(session, "mail", {"to": session.get_one(Person, person_id).email, **letter})
        for subscription_id in session.scalars(browsers).all():
            outbox.add_in_session(session, "push_alert", {"subscription": subscription_id, "text": text})


@handles("push_alert", retry_seconds=(2, 10, 30, 120, 600, 1800))
def push_alert(job: Job) -> None:
    """Neither quiet hours nor a person's choice of topics holds it back."""
    with orm_session() as session:
        subscription = session.get(Subscription, job.payload["subscription"])
    if subscription and not subscription.ended_at:
        outcome = service.send(subscription, messages.alert(HEADLINE, job.payload["text"], tag=job.id))
        if outcome.worth_retrying:
            raise Failed(outcome.detail, outcome.retry_after)


def undismissed(sql: Sql, device_id: str) -> Callable[[], list[AccountAlert]]:
    """Read with the next statement, so that it costs a page no round trip."""
    return sql.ahead(AccountAlert, _UNDISMISSED, device=device_id)


def dismiss(device_id: str, up_to: int) -> None:
    """Only those that were on the screen."""
    seen = select(func.coalesce(func.max(AccountAlert.id), 0)).where(AccountAlert.id <= up_to).scalar_subquery()
    with orm_session() as session:
        latest = func.greatest(Device.last_dismissed_alert, seen)
        session.execute(update(Device).filter_by(id=device_id).values(last_dismissed_alert=latest))


@chore
def delete_old_alerts() -> None:
    with orm_session() as session:
        session.execute(delete(AccountAlert).where(AccountAlert.created_at < NOW - SHOWN_FOR))

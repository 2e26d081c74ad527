"""Mail tells of an item only once it has waited a while."""

from app.db.sql import Transaction
from app.notify.channels import Announcement, channel
from app.notify.mail import reminders


@channel
def queue_reminders(sql: Transaction, announcement: Announcement) -> list[str]:
    since = announcement.not_before if announcement.notice.is_personal else announcement.waiting_since
    for who in announcement.audience:
        reminders.queue(sql, who, announcement.notice, since=since)
    return []

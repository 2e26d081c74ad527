"""Mail tells of an item only once it has waited a while."""

from app.db.sql import Transaction
from app.notify.channels import Announcement, channel
from app.notify.mail import reminders


@channel
def queue_reminders(sql: Transaction, announcement: Announcement) -> list[str]:
    for who in announcement.audience:
        reminders.queue(sql, who, announcement.notice, since=announcement.waiting_since)
    return []

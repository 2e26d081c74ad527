"""Webhooks belong to the workspace, so they are told of an item whoever its audience is."""

from app.core.replies import lean
from app.core.settings import settings
from app.db.sql import Transaction
from app.notify.channels import Announcement, channel
from app.notify.webhooks import events


@channel
def queue_posts(sql: Transaction, announcement: Announcement) -> list[str]:
    notice = announcement.notice
    if notice.is_personal:  # This notice is for one person, and webhooks get the event behind it anyway.
        return []
    kind = "inbox.returned" if announcement.returned else f"inbox.{notice.topic}" if notice.item_id else "run.expired"
    data = lean(
        headline=notice.headline,
        text=notice.text,
        url=settings().base_url + notice.path,
        taskId=notice.task_id,
        taskTitle=notice.task_title,
        itemId=notice.item_id,
        runId=None if notice.item_id else notice.id,
        actor=notice.raised_by,
        options=notice.options,
    )
    jobs = []
    for hook in events.active_webhooks(sql, announcement.workspace_id):
        if kind in hook.events:
            # A program gets every event at once. Slack and ntfy are read by people.
            send_at = None if hook.format == "standard" else announcement.not_before
            _, job_id = events.queue(sql, hook, kind, announcement.waiting_since, data, announcement.now, send_at)
            jobs.append(job_id)
    return jobs

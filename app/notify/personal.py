"""Passing a mention, an assignment or a comment on to the one person whom it is for."""

from datetime import datetime, timedelta

from app.db import signals
from app.db.outbox import Job, chore, handles
from app.db.sql import database, transaction
from app.notify import notices
from app.notify.channels import CHANNELS, Announcement
from app.notify.preferences import load_recipient

KEPT_FOR = timedelta(days=30)


@handles("personal_notice")
def notify_person(job: Job) -> None:
    jobs = []
    with transaction() as sql:
        if not job.finish(sql) or not (who := load_recipient(sql, job.payload["member"])):
            return
        not_before = max(who.now, datetime.fromisoformat(job.payload["notBefore"]))
        for notice in notices.load(sql, [job.payload["notice"]]):
            if who.audience(notice.topic) != "off":
                announcement = Announcement(job.workspace_id, notice, [who], False, who.now, not_before)
                jobs += [job_id for queue in CHANNELS for job_id in queue(sql, announcement)]
    signals.announce(None, jobs=jobs)


@chore
def delete_old_personal_notices() -> None:
    with database() as sql:
        sql.run("DELETE FROM personal_notices WHERE created_at < dibs_now() - %(age)s", age=KEPT_FOR)

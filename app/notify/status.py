"""Whether notifications can go out."""

import time
from functools import lru_cache

from app.core.actors import Scope
from app.core.arguments import Args
from app.core.catalogue import operation
from app.core.replies import Reply, lean
from app.core.settings import settings
from app.db import signals, worker_pulse
from app.db.sql import database
from app.db.tables.notifications import Subscription
from app.db.transactions import Reading
from app.notify.push.service import ALL_ENDED

_NO_WORKER = "Notifications and checks are delayed: the worker is not running. They go out when it is back."
_NO_REDIS = "Notifications and live updates are a little delayed: Redis cannot be reached. Nothing is lost."


def delay() -> str | None:
    """A sentence for pages while something holds notifications up. Call it outside any transaction."""
    return _delay(int(time.monotonic() // worker_pulse.EVERY_SECONDS))


@lru_cache(maxsize=1)
def _delay(_period: int) -> str | None:
    with database() as sql:
        worker = worker_pulse.latest(sql)
    if not (worker and worker.alive):
        return _NO_WORKER
    return None if worker.has_redis else _NO_REDIS


@operation(Scope.READ, "GET /status", tool=False)
def get_status(r: Reading, args: Args) -> Reply:
    """Whether the worker, Redis, mail, push and the public address are in order, with the fix for each that is not."""
    worker = worker_pulse.latest(r)
    alive = bool(worker and worker.alive)
    overdue = r.count(
        """SELECT count(*) FROM outbox WHERE workspace_id = %(ws)s AND held_until IS NULL
           AND run_at < %(now)s - interval '1 minute'"""
    )
    browsers = r.all(
        Subscription,
        """SELECT s.* FROM push_subscriptions s JOIN devices d ON d.id = s.device_id
           JOIN actors m ON m.person_id = d.person_id WHERE m.id = %(member)s""",
        member=r.actor.member_id,
    )
    has_redis = signals.redis_is_up()
    return lean(
        worker=lean(alive=alive, seenAt=worker and worker.seen_at),
        redis={"alive": has_redis},
        mail={"on": bool(settings().smtp_url)},
        push={"subscriptions": sum(not browser.ended_at for browser in browsers)},
        publicUrl=settings().url,
        overdue=overdue,
        checks=[
            _check("worker", *_worker(alive, overdue)),
            _check("redis", *(("ok", "Redis answers.") if has_redis else ("problem", f"{_NO_REDIS} Check REDIS_URL."))),
            _check("mail", *_mail()),
            _check("push", *_push(browsers)),
            _check("public address", *_public_address()),
        ],
    )


def _check(name: str, level: str, message: str) -> Reply:
    return {"name": name, "ok": level != "problem", "level": level, "message": message}


def _worker(alive: bool, overdue: int) -> tuple[str, str]:
    if not alive:
        return "problem", f"{_NO_WORKER} Start `dibs up` again, or `python -m workers`."
    if overdue:
        return "note", f"The worker is running, with {overdue} jobs over a minute late. Look for a slow webhook."
    return "ok", "The worker is running."


def _mail() -> tuple[str, str]:
    return ("ok", "Mail is on.") if settings().smtp_url else ("note", "Mail is off. Set DIBS_SMTP_URL to turn it on.")


def _push(browsers: list[Subscription]) -> tuple[str, str]:
    if not browsers:
        return "note", "None of your browsers takes pushes. Turn them on under Settings, Phone."
    if not (browsers := [browser for browser in browsers if not browser.ended_at]):
        return "problem", ALL_ENDED
    if problem := next(filter(None, (browser.problem for browser in browsers)), None):
        return "problem", f"The last push to one of your browsers failed. {problem}"
    return "ok", f"Pushes go to {len(browsers)} of your browsers."


def _public_address() -> tuple[str, str]:
    url = settings().url
    if url and url.startswith("https://"):
        return "ok", f"The public address is {url}."
    lacks = f"{url} is not HTTPS" if url else "There is no public address"
    return "note", f"{lacks}, so a phone cannot take pushes. Give `dibs up` an https:// address with --url."

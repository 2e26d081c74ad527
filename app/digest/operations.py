"""The digest, for scripts."""

from app.core.actors import Scope
from app.core.arguments import Args
from app.core.catalogue import operation
from app.core.days import Since
from app.core.ids import task_id
from app.core.replies import Reply, clip, lean
from app.db.transactions import Reading
from app.digest.gathering import gather
from app.digest.looks import last_look
from app.digest.sections import Entry


class GetDigest(Args):
    since: Since | None = None
    """ISO time, or such as 12h or 7d. Default: when your person last opened the page."""


@operation(Scope.READ, "GET /digest", tool=False)
def get_digest(r: Reading, args: GetDigest) -> Reply:
    """What landed, finished and failed, what waits for you, what it cost, and why work stopped."""
    digest = gather(r, r.instant(args.since) if args.since else last_look(r))
    return lean(
        since=digest.since,
        headline=digest.headline,
        stops=[lean(title=stop.title, text=stop.text, endedAt=stop.ended_at) for stop in digest.stops],
        counts={name: section.count for name, section in digest.sections.items()},
        **{name: [_show(entry) for entry in section.entries] for name, section in digest.sections.items()},
        waitingForOthers=digest.waiting_for_others,
        runs=digest.runs,
        working=digest.working,
        usage=digest.usage.show(),
    )


def _show(entry: Entry) -> Reply:
    return lean(
        id=entry.task and task_id(entry.task),
        title=clip(entry.title, 120),
        kind=entry.kind,
        itemId=entry.item_id,
        text=entry.excerpt,
        by=entry.by,
        at=entry.at,
    )

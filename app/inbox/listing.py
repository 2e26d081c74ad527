"""What waits for people."""

from dataclasses import dataclass
from functools import partial

from app.core.actors import Scope
from app.core.arguments import PageArgs
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.replies import MAX_CHARACTERS, Reply, fitted, lean, page
from app.db.enums import ItemKind
from app.db.tables.runs import Item
from app.db.transactions import Reading
from app.files.rules.listing import receipt_files
from app.inbox.rules.cap import Cap
from app.inbox.rules.later_comments import LATER_COMMENTS
from app.inbox.rules.responsibility import IS_MINE


class ListInbox(PageArgs):
    unlisted = frozenset({"limit"})

    snoozed: bool = False
    """List what was put off instead."""
    mine: bool = False


@dataclass(frozen=True, slots=True)
class _Row:
    item: Item
    later_comments: list[Reply] | None


def show_item(item: Item) -> Reply:
    return lean(
        id=item.id,
        kind=item.kind,
        taskId=item.task and task_id(item.task),
        **item.body,
        runId=item.run_id,
        raisedBy=item.raised_by,
        createdAt=item.created_at,
        snoozedUntil=item.snoozed_until,
    )


def _listed(row: _Row, files: dict[str | None, list[Reply]]) -> Reply:
    item = row.item
    note = f"This item is long, so text ending in … and long lists are cut. fetch {item.id} for all of it."
    attached = files.get(item.run_id) if item.kind == ItemKind.REVIEW else None
    shown = show_item(item) | lean(files=attached, laterComments=row.later_comments)
    return fitted(shown, MAX_CHARACTERS - 2000, note)[0]


@operation(Scope.PERSON, "GET /inbox")
def list_inbox(r: Reading, args: ListInbox) -> Reply:
    """The questions, reviews and stuck tasks that wait for a person, oldest first."""
    seq, item_id = args.after(int, str) or (0, "")
    rows = r.all(
        _Row,
        f"""SELECT i.*, {LATER_COMMENTS} FROM items i WHERE workspace_id = %(ws)s AND settled_at IS NULL
           AND {IS_MINE if args.mine else "true"}
           AND (snoozed_until IS NOT NULL) = %(snoozed)s AND (seq, id) > (%(seq)s, %(id)s)
           ORDER BY seq, id LIMIT %(limit)s""",
        snoozed=args.snoozed,
        seq=seq,
        id=item_id,
        limit=args.limit + 1,
    )
    cap, listed = Cap(r), partial(_listed, files=receipt_files(r, [row.item for row in rows]))
    return page("items", rows, args.limit, listed, lambda row: f"{row.item.seq},{row.item.id}") | {
        "full": cap.full,
        **cap.describe(),
    }

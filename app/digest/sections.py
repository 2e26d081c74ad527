"""The lists in a digest. Each reads only its period, or a bounded number of rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from app.core.replies import COUNT_CAP, capped, clip
from app.db.pipeline import PLAN_AFRESH
from app.db.tables.patches import UNMERGED
from app.db.transactions import Reading
from app.inbox.rules.responsibility import IS_MINE
from app.landing.rules.line import LANDING

LISTED = 20
# An excerpt is plain text. Other Markdown reads well as it is, and may be a command's output, as in `__init__.py`.
_BOLD = re.compile(r"(?<![\w*/])\*\*([^\s*/][^*]*)\*\*(?![\w*/])")
_TEXT_CHARACTERS = 400

_TASK_OF = "LATERAL (SELECT * FROM tasks WHERE workspace_id = %(ws)s AND number = {}.task LIMIT 1) t"
_LAST_RECEIPT = """LEFT JOIN LATERAL (
    SELECT * FROM runs WHERE task = t.number AND workspace_id = %(ws)s AND receipt IS NOT NULL
    ORDER BY fencing DESC LIMIT 1) r ON true"""
_DONE_SINCE = "t.workspace_id = %(ws)s AND t.state = 'done' AND t.finished_at > %(since)s AND t.trashed_at IS NULL"
_OPEN_ITEMS = "items i WHERE i.workspace_id = %(ws)s AND i.settled_at IS NULL AND i.snoozed_until IS NULL"

_WAITING = f"""
    SELECT i.task, i.body->>'title' AS title, i.kind, i.id AS item_id, i.raised_by AS by, i.created_at AS at,
        coalesce(i.body->>'question', i.body->>'message', i.body#>>'{{receipt,outcome}}') AS text
    FROM {_OPEN_ITEMS} AND {IS_MINE} ORDER BY i.seq"""
WAITING_FOR_OTHERS = f"SELECT count(*) FROM {_OPEN_ITEMS} AND NOT {IS_MINE}"
_FOR_YOU = f"""
    SELECT n.task, t.title, n.topic AS kind, n.raised_by || CASE WHEN by_agent THEN ' (agent)' ELSE '' END AS by,
        n.created_at AS at, CASE WHEN n.topic <> 'assignment' THEN n.text END AS text
    FROM personal_notices n, {_TASK_OF.format("n")}
    WHERE n.member_id = %(member)s AND n.created_at > %(since)s AND t.trashed_at IS NULL ORDER BY n.created_at DESC"""
# A failure counts while it is the last thing that came of its task. One that a later run mended does not.
_FAILED = f"""
    SELECT r.task, t.title, r.holder AS by, r.ended_at AS at, why.kind, why.text
    FROM runs r, {_TASK_OF.format("r")}, LATERAL (
        SELECT 'failed', r.receipt->>'outcome' WHERE r.receipt->'failed' = 'true'
        UNION ALL SELECT 'check_failed', coalesce(checks->>'command', checks->>'detail')
            FROM jsonb_array_elements(coalesce(r.checks, '[]') || coalesce(
                (SELECT checks FROM patches WHERE run_id = r.id), '[]')) checks
            WHERE t.state <> 'done' AND checks->'passed' = 'false'
        UNION ALL SELECT 'not_landed', 'It failed or conflicted once merged with the trunk.' FROM patches
            WHERE run_id = r.id AND t.state <> 'done' AND landing_failure IS NOT NULL
        UNION ALL SELECT r.ending, coalesce(r.end_note, r.last_note)
            WHERE t.state <> 'done' AND r.ending IN ('expired', 'released') AND NOT r.asked AND NOT r.excused
        LIMIT 1) why(kind, text)
    WHERE r.workspace_id = %(ws)s AND r.ended_at > %(since)s AND r.fencing = t.fencing AND t.trashed_at IS NULL
    ORDER BY r.ended_at DESC"""
_LANDED = f"""
    SELECT p.task, t.title, r.holder AS by, p.merged_at AS at, r.receipt->>'outcome' AS text, p.added, p.removed
    FROM patches p JOIN runs r ON r.id = p.run_id, {_TASK_OF.format("p")}
    WHERE p.workspace_id = %(ws)s AND p.merged_at > %(since)s AND NOT p.superseded AND t.trashed_at IS NULL
    ORDER BY p.merged_at DESC"""
_LANDING = f"""
    SELECT p.task, t.title, p.runner AS by, coalesce(p.accepted_at, p.created_at) AS at, p.waits_for AS text,
        p.added, p.removed
    FROM {LANDING} ORDER BY p.accepted_at"""
# This one is not limited to the period: code that was never merged does not stop mattering.
_NOT_MERGED = f"""
    SELECT p.task, t.title, r.holder AS by, t.finished_at AS at, r.receipt->>'outcome' AS text, p.added, p.removed
    FROM patches p JOIN runs r ON r.id = p.run_id, {_TASK_OF.format("p")}
    WHERE p.workspace_id = %(ws)s AND {UNMERGED} AND t.state = 'done' AND t.trashed_at IS NULL
        AND t.archived_at IS NULL ORDER BY p.task DESC"""
_DONE = f"""
    SELECT t.number AS task, t.title, r.holder AS by, t.finished_at AS at, r.receipt->>'outcome' AS text
    FROM tasks t {_LAST_RECEIPT}
    WHERE {_DONE_SINCE} AND r.receipt->'failed' IS DISTINCT FROM 'true' AND NOT EXISTS (
        SELECT FROM patches WHERE task = t.number AND workspace_id = %(ws)s AND NOT superseded AND file_count > 0)
    ORDER BY t.finished_at DESC"""
_STEPS = f"""
    SELECT t.number AS task, t.title, r.holder AS by, t.finished_at AS at, r.receipt->>'nextStep' AS text
    FROM tasks t {_LAST_RECEIPT}
    WHERE {_DONE_SINCE} AND r.receipt->>'nextStep' IS NOT NULL AND NOT r.next_step_approved
    ORDER BY t.finished_at DESC"""

# In the order in which they are read: the name in replies, the heading, and the statement.
_SECTIONS = (
    ("waiting", "Waiting for you", _WAITING),
    ("forYou", "From teammates", _FOR_YOU),
    ("failed", "Failed", _FAILED),
    ("landing", "Waiting to land", _LANDING),
    ("landed", "Landed", _LANDED),
    ("done", "Done", _DONE),
    ("notMerged", "Done but not merged", _NOT_MERGED),
    ("stepsNotTaken", "Steps proposed and not taken", _STEPS),
)
_KINDS = {
    "question": "Question",
    "review": "Review",
    "stuck": "Stuck",
    "alert": "Alert",
    "mention": "Mentioned you",
    "assignment": "Assigned to you",
    "comment": "Comment",
    "failed": "Did not succeed",
    "check_failed": "Check failed",
    "not_landed": "Could not land",
    "expired": "Went silent",
    "released": "Given back",
}


@dataclass(slots=True)
class Entry:
    task: int | None
    title: str
    by: str | None
    at: datetime
    text: str | None
    kind: str | None = None
    item_id: str | None = None
    added: int | None = None
    removed: int | None = None

    @property
    def label(self) -> str | None:
        return _KINDS.get(self.kind or "")

    @property
    def excerpt(self) -> str | None:
        return _BOLD.sub(r"\1", clip(" ".join(self.text.split()), _TEXT_CHARACTERS)) if self.text else None

    @property
    def path(self) -> str:
        return f"/inbox/{self.item_id}" if self.item_id else f"/tasks/T-{self.task}"


@dataclass(frozen=True, slots=True)
class Section:
    name: str
    heading: str
    entries: list[Entry]
    count: int | str
    """Such as 7, or "100+"."""

    @property
    def has_more(self) -> bool:
        return self.count != len(self.entries)


def ask_for_sections(r: Reading, since: datetime) -> Callable[[], dict[str, Section]]:
    """They are read with the next statement. Empty ones are left out."""
    ask = partial(r.ahead, Entry, since=since, member=r.actor.member_id)
    asked = [(name, heading, ask(f"{PLAN_AFRESH} {query} LIMIT {COUNT_CAP + 1}")) for name, heading, query in _SECTIONS]
    return lambda: {
        name: Section(name, heading, entries[:LISTED], capped(len(entries)))
        for name, heading, read in asked
        if (entries := read())
    }

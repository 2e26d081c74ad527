"""All that a fresh agent needs to know about a task, beyond the task itself."""

from app.core.ids import task_id
from app.core.replies import Reply, clip, lean
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.inbox.rules.news import news, show_comment
from app.memory.rules import relevant

_PROJECT = "SELECT name, repo, instructions FROM projects WHERE id = %(id)s"
_LATEST_COMMENTS = "SELECT * FROM comments WHERE task = %(task)s AND workspace_id = %(ws)s ORDER BY seq DESC LIMIT 5"


def briefing(c: Change, task: Task, run: Run) -> Reply:
    heard = news(c, task, run)
    project = c.ahead(_PROJECT, id=task.project_id) if task.project_id else None
    comments = c.ahead(_LATEST_COMMENTS, task=task.number) if task.has_comments else None
    about = f"{task.title} {' '.join(task.labels)} {task.description or ''}"
    memory = relevant(c, task.project_id, about, 5) if task.has_memory else None
    return lean(
        approvedStep=run.step,
        reworkNote=task.rework_note,
        answers=heard.get("answers"),
        previousRun=_previous_run(c, run) if run.fencing > 1 else None,
        dependencies=_dependencies(c, task) if task.depends_on else None,
        project=lean(**vars(project()[0])) if project else None,
        comments=[show_comment(comment) for comment in reversed(comments())] if comments else None,
        memory=memory,
    )


def _previous_run(c: Change, run: Run) -> Reply:
    earlier: list[Run] = c.all(
        """SELECT * FROM runs WHERE task = %(task)s AND workspace_id = %(ws)s AND fencing < %(fencing)s
           ORDER BY fencing DESC LIMIT 10""",
        task=run.task,
        fencing=run.fencing,
    )
    last = earlier[0]
    notes = c.all(
        """SELECT data->>'note' AS note FROM events WHERE task = %(task)s AND workspace_id = %(ws)s
           AND type = 'progress' AND data->>'runId' = %(run)s AND data ? 'note' ORDER BY seq DESC LIMIT 3""",
        task=run.task,
        run=last.id,
    )
    return lean(
        holder=last.holder,
        ending=last.ending,
        endedAt=last.ended_at,
        notes=[note for note in (*(row.note for row in reversed(notes)), last.end_note) if note],
        branch=next((each.branch for each in earlier if each.branch), None),
        receipt=last.receipt,
        failedChecks=[check for check in last.checks or [] if check.get("passed") is False],
        lateReceipt=last.late_receipt,
    )


def _dependencies(c: Change, task: Task) -> list[Reply]:
    rows = c.all(
        """SELECT t.number, t.title, r.branch, r.receipt->>'outcome' AS outcome,
                  CASE WHEN NOT r.next_step_approved THEN r.receipt->>'nextStep' END AS step
           FROM tasks t LEFT JOIN LATERAL (
               SELECT * FROM runs WHERE task = t.number AND workspace_id = t.workspace_id AND receipt IS NOT NULL
               ORDER BY fencing DESC LIMIT 1) r ON true
           WHERE t.workspace_id = %(ws)s AND t.number = ANY(%(numbers)s::int[]) ORDER BY t.number""",
        numbers=task.depends_on,
    )
    return [
        lean(
            id=task_id(row.number),
            title=row.title,
            outcome=clip(row.outcome or "", 1000),
            branch=row.branch,
            stepNotTaken=row.step,
        )
        for row in rows
    ]

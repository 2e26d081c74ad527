"""What a connection holds, is owed, and could start."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from app.claims.rules.leases import is_quiet
from app.claims.rules.limits import Limits
from app.claims.rules.readiness import TaskFilter, next_ready
from app.core.actors import Scope
from app.core.arguments import Args, Reference, WaitSeconds
from app.core.catalogue import NotYet, operation
from app.core.ids import task_id
from app.core.refusals import Refusal
from app.core.replies import Reply, clip, lean
from app.db.enums import ItemKind, State
from app.db.tables.runs import Run
from app.db.tables.tasks import ON_BOARD, Task
from app.db.transactions import Reading
from app.inbox.rules.cap import Cap
from app.inbox.rules.news import answered_questions, show_answer
from app.tasks.rules.loading import SUMMARY_COLUMNS, TASK, TaskSummary, overdue_before, summary
from app.tasks.rules.references import find_projects

FEW = 5
MANY = 25
SOON = timedelta(days=3)
_IN_PROJECT = "(%(projects)s::text[] = '{}' OR t.project_id = ANY(%(projects)s::text[]))"
_TITLE = "LATERAL (SELECT * FROM tasks WHERE workspace_id = x.workspace_id AND number = x.task LIMIT 1) t"
_WAITING = f"""SELECT x.id, x.task, x.kind, t.title, x.body->>'question' AS question FROM items x, {_TITLE}
    WHERE x.workspace_id = %(ws)s AND x.settled_at IS NULL AND x.raised_by_id = %(actor)s AND {_IN_PROJECT}
    ORDER BY x.seq LIMIT {MANY}"""


@dataclass(frozen=True, slots=True)
class _Held:
    run: Run
    title: str
    has_answers: bool


@dataclass(frozen=True, slots=True)
class _Waiting:
    id: str
    task: int
    kind: ItemKind
    title: str
    question: str | None


class GetMyWork(Args):
    project_id: Reference | None = None
    """Id, name or repository URL."""
    wait_seconds: WaitSeconds = 0
    """Wait up to 50 s for a result."""


@operation(Scope.READ, "GET /work")
def get_my_work(r: Reading, args: GetMyWork) -> Reply | NotYet:
    """Start here: what you hold, answers and follow-ups for you, what is due, and the next ready tasks."""
    projects = [project.id for project in find_projects(r, args.project_id)] if args.project_id else []
    cap, waiting, due = Cap(r), r.ahead(_Waiting, _WAITING, projects=projects), _due(r, projects)
    held = r.ahead(
        _Held,
        f"""SELECT x.*, t.title, t.has_answers FROM runs x, {_TITLE}
            WHERE x.workspace_id = %(ws)s AND x.ended_at IS NULL AND x.actor_id = %(actor)s AND {_IN_PROJECT}
            ORDER BY x.started_at""",
        projects=projects,
    )
    wanted = Limits(r).narrow(TaskFilter(tuple(projects), full=cap.full, room=cap.has_room))
    ready = [] if isinstance(wanted, Refusal) else next_ready(r, wanted, FEW)
    holding = held()
    follow_ups, fresh = _follow_ups(r, projects, holding)
    reply = lean(
        holding=[_held(r, each.run, each.title) for each in holding],
        followUps=follow_ups,
        waitingOnPeople=[_item(item) for item in waiting()],
        **{name: [summary(task) for task in tasks()] for name, tasks in due.items()},
        ready=[summary(task) for task in ready],
        canStart=bool(ready) or not cap.full,
        inbox=cap.describe() if not cap.has_room else None,
        hint="The Inbox is full, so no new work is listed. Tell your user." if cap.full and not ready else None,
    )
    if isinstance(wanted, Refusal):
        reply |= {"canStart": False, "hint": f"{wanted.message} Tell your user."}
    return reply if ready or fresh else NotYet(reply, urgent=(str(r.actor.id),))


def _held(r: Reading, run: Run, title: str) -> Reply:
    return lean(
        id=task_id(run.task),
        title=title,
        runId=run.id,
        branch=run.branch,
        lastNote=clip(run.last_note or "", 300),
        lastSeenAt=run.seen_at,
        expiresAt=run.expires_at,
        quiet=is_quiet(run, r.now) or None,
    )


def _follow_ups(r: Reading, projects: list[str], holding: list[_Held]) -> tuple[list[Reply], bool]:
    """Also returns whether any is new to the caller, unlike an answer that its run already has."""
    collected = {each.run.task: each.run.collected for each in holding if each.has_answers}
    tasks = r.all(
        Task,
        f"""{TASK} WHERE t.workspace_id = %(ws)s AND {_IN_PROJECT} AND t.number = ANY(%(held)s::int[] || ARRAY(
                SELECT number FROM tasks WHERE follow_up_for = %(actor)s AND run_id IS NULL))
            ORDER BY t.updated_at LIMIT {MANY}""",
        projects=projects,
        held=list(collected),
    )
    shown, fresh = [], False
    for task in tasks:
        answers = answered_questions(r, task)
        unread = task.run_id and any(item.id not in collected[task.number] for item in answers)
        fresh = fresh or bool(unread) or task.state == State.TODO
        shown.append(
            lean(
                id=task_id(task.number),
                title=task.title,
                state=task.state,
                answers=[show_answer(item) for item in answers[-FEW:]],
                reworkNote=task.rework_note,
                approvedStep=task.approved_step,
            )
        )
    return shown, fresh


def _item(x: _Waiting) -> Reply:
    return lean(id=task_id(x.task), title=x.title, kind=x.kind, question=x.question, questionId=x.question and x.id)


def _due(r: Reading, projects: list[str]) -> dict[str, Callable[[], list[TaskSummary]]]:
    cutoffs = {"date": overdue_before(r, due_is_date=True), "time": overdue_before(r, due_is_date=False)}
    overdue = "t.due_at < CASE WHEN t.due_is_date THEN %(date)s ELSE %(time)s END"
    wanted = TaskFilter(tuple(projects))
    mine = f"""SELECT {SUMMARY_COLUMNS} FROM tasks t WHERE {wanted.where()} AND {ON_BOARD}
               AND t.finished_at IS NULL AND (t.assignee_id IS NULL OR t.assignee_id IN (%(actor)s, %(member)s))"""
    late = f"{mine} AND t.due_at < greatest(%(date)s, %(time)s) AND {overdue}"
    soon = f"{mine} AND t.due_at BETWEEN least(%(date)s, %(time)s) AND %(soon)s AND NOT {overdue}"
    params = wanted.params(r) | {"member": r.actor.member_id, "soon": r.now + SOON} | cutoffs
    return {
        name: r.ahead(TaskSummary, f"{query} ORDER BY t.due_at LIMIT {FEW}", **params)
        for name, query in (("overdue", late), ("dueSoon", soon))
    }

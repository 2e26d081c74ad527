"""Claiming a task."""

from dataclasses import replace
from datetime import timedelta
from typing import Annotated

from pydantic import BeforeValidator, Field

from app.claims import refusals
from app.claims.briefing import start_reply
from app.claims.choosing import first_choice
from app.claims.rules.confirming import CONFIRM_SECONDS
from app.claims.rules.leases import renew_by_id, renew_every
from app.claims.rules.limits import Limits
from app.claims.rules.readiness import TaskFilter, Unready, asked_for, next_ready
from app.claims.rules.runs import give_back, latest_run
from app.core.actors import Scope
from app.core.arguments import Labels, Name, Reference, TaskId, WaitSeconds, WriteArgs
from app.core.catalogue import NotYet, operation
from app.core.ids import new_id
from app.core.refusals import Refusal, invalid
from app.core.replies import Reply, lean
from app.core.settings import settings
from app.db.enums import AssignedBy, ColumnKind, Ending, State
from app.db.events import EventType
from app.db.tables.runs import Run
from app.db.tables.task_changes import TaskChanges
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.inbox.rules.cap import Cap
from app.runners.keys import runner_of
from app.tasks.create import CreateTask, add_one_task
from app.tasks.fields import Title
from app.tasks.rules.placing import NO_FOLLOW_UP, first_column
from app.tasks.rules.references import find_project
from app.tasks.rules.writing import change_task

MOST_AVOIDED = 20


class StartTask(WriteArgs):
    # Two models on one connection would invent the same value for either, and then share one lease.
    unlisted = frozenset({"executionId", "repos", "runnerKey", "avoid"})

    id: TaskId | None = None
    """Omit to get the best ready task."""
    # Some models send "null" for each argument that they mean to leave out, which must not make a task of that name.
    title: Annotated[Title | None, BeforeValidator(lambda title: None if title == "null" else title)] = None
    """Make a new task and claim it."""
    project_id: Reference | None = None
    """Id, name or repository URL."""
    repos: list[Reference] | None = Field(None, max_length=100)
    """A checkout's remotes. Without id or projectId, skips tasks whose project names any other repository."""
    labels: Labels | None = None
    ttl_seconds: int | None = Field(None, ge=1)
    """The lease's length. Usually omit."""
    wait_seconds: WaitSeconds = 0
    """Wait up to 50 s for a result."""
    take_over: bool = False
    """With id: replace your own silent run whose token you lost."""
    execution_id: Name | None = None
    """Names one script's attempt. Sending it again returns that live run."""
    runner_key: Name | None = None
    """From register_runner, when a runner asks."""
    avoid: list[TaskId] | None = Field(None, max_length=MOST_AVOIDED)
    """Tasks to take only if no other is ready, and then in this order."""


@operation(Scope.WRITE, "POST /runs", grouped=True)
def start_task(c: Change, args: StartTask) -> Reply | NotYet:
    """Claim a task before working on it. Returns it with any briefing and the leaseToken that later calls need."""
    return start_run(c, args, new_id("r"))


def start_run(c: Change, args: StartTask, run_id: str) -> Reply | NotYet:
    ttl = _ttl(args)
    if resumed := _resume(c, args, ttl):
        return resumed
    runner_id = runner_of(c, args.runner_key).id if args.runner_key else None
    cap, limits = Cap(c), Limits(c, runner_id)
    if args.title:
        chosen = _new(c, args, args.title, cap, limits)
    elif args.id is None:
        chosen = _next(c, args, cap, limits)
    else:
        chosen = _by_id(c, args.id, cap, limits, take_over=args.take_over)
    if isinstance(chosen, Refusal):
        return NotYet(chosen, urgent=(str(c.actor.id),))
    return _claim(c, chosen, run_id, ttl, args, runner_id)


def _ttl(args: StartTask) -> int:
    longest = settings().lock_max_ttl_seconds
    if args.ttl_seconds and args.ttl_seconds > longest:
        raise invalid("ttlSeconds", f"A lease lasts at most {longest} seconds.", f"Send 1 to {longest}.")
    return args.ttl_seconds or min(settings().lock_default_ttl_seconds, longest)


def _resume(c: Change, args: StartTask, ttl: int) -> Reply | None:
    run = args.execution_id and c.one(
        Run,
        """SELECT * FROM runs WHERE workspace_id = %(ws)s AND ended_at IS NULL AND actor_id = %(actor)s
           AND execution_id = %(execution)s AND task = coalesce(%(task)s, task) FOR NO KEY UPDATE""",
        execution=args.execution_id,
        task=args.id,
    )
    if not run:
        return None
    renew_by_id(c, run.id, seconds=ttl if args.ttl_seconds else 0)
    task, _ = asked_for(c, run.task, TaskFilter())
    return start_reply(c, task, latest_run(c, task))


def _by_id(c: Change, number: int, cap: Cap, limits: Limits, *, take_over: bool) -> Task | Refusal:
    task, unready = asked_for(c, number, TaskFilter())
    if unready is not Unready.CLOSED and (refusal := limits.refusal(task.project_id)):
        return refusal
    if _cap_applies(cap, task):
        task, unready = asked_for(c, number, TaskFilter(full=cap.full, room=False))
    if unready is Unready.HELD and take_over:
        # Lock the run, or a heartbeat could renew it just as it is taken over for being silent.
        run = c.only(Run, "SELECT * FROM runs WHERE id = %(id)s FOR NO KEY UPDATE", id=task.run_id)
        if run.actor_id == c.actor.id and c.now - run.seen_at >= timedelta(seconds=renew_every(run)):
            return _take_over(c, task, run)
    if unready is Unready.CLOSED:
        raise refusals.not_startable(task)  # Waiting would not change this refusal.
    return refusals.task(c, task, unready, cap) if unready else task


def _new(c: Change, args: StartTask, title: str, cap: Cap, limits: Limits) -> Task | Refusal:
    if args.id is not None:
        raise invalid("title", "title makes a new task, so it cannot go with id.", "Send one or the other.")
    # A call that waits must meet its refusal before the task is made. Any other saves round trips by meeting it after.
    project = find_project(c, args.project_id) if args.wait_seconds and args.project_id else None
    if refusal := limits.refusal(project.id if project else None):
        return refusal
    if args.wait_seconds and (cap.full or (project and project.needs_review and not cap.has_room)):
        return cap.refusal()
    fields = lean(title=title, projectId=args.project_id, labels=args.labels)
    new = add_one_task(c, CreateTask.parse(fields | {"columnId": first_column(c, ColumnKind.TODO)["id"]}))
    task = _by_id(c, new.number, cap, limits, take_over=False)
    if isinstance(task, Refusal):
        raise task  # Raised, so that the new task is discarded too.
    return task


def _take_over(c: Change, task: Task, run: Run) -> Task:
    c.event(EventType.RELEASED, task.number, runId=run.id, takenOver=True)
    asking = task.state == State.WAITING
    give_back(c, task, run, Ending.TAKEN_OVER)
    if task.state == State.WAITING and (run.step or not asking):
        raise c.commit_despite(refusals.not_startable(task))  # It is stuck now, and a person must look first.
    return task


def _next(c: Change, args: StartTask, cap: Cap, limits: Limits) -> Task | Refusal:
    if args.take_over:
        raise invalid("id", "takeOver needs the task's id.", "get_my_work lists what this connection holds.")
    wanted, best = first_choice(c, args.project_id, args.repos, args.labels)
    allowed = limits.narrow(wanted)
    if isinstance(allowed, Refusal):
        return allowed
    if best and (refusal := limits.refusal(best[0].project_id)) and not (best := next_ready(c, allowed)):
        return refusal
    if not best:
        return cap.refusal() if cap.full else refusals.nothing_ready(c, wanted)
    wanted = allowed
    if _cap_applies(cap, best[0]):
        all_need_review = len(wanted.projects) == 1 and best[0].project_needs_review  # Its queue need not be read.
        best = next_ready(c, replace(wanted, full=cap.full or all_need_review, room=False))
    if best and args.avoid and best[0].number in args.avoid:
        places = {number: place for place, number in enumerate(args.avoid)}
        others = next_ready(c, replace(wanted, full=cap.full, room=cap.has_room), MOST_AVOIDED + 1)
        best = sorted(others, key=lambda task: places.get(task.number, -1))
    return best[0] if best else cap.refusal()


def _cap_applies(cap: Cap, task: Task) -> bool:
    """The cap seldom applies, so reservations are counted only when they could change the result."""
    return cap.full or (task.review_foreseen and not cap.has_room)


def _claim(c: Change, task: Task, run_id: str, ttl: int, args: StartTask, runner_id: str | None) -> Reply:
    labels = None if args.title else args.labels  # With a title they describe the new task, and filter nothing.
    run = c.insert(  # The unique index on live runs guards this insert, whatever else fails.
        Run,
        id=run_id,
        workspace_id=task.workspace_id,
        task=task.number,
        fencing=task.fencing + 1,
        actor_id=c.actor.id,
        holder=c.actor.name,
        execution_id=args.execution_id,
        runner_id=runner_id,
        filters=lean(projectId=args.project_id, repos=args.repos, labels=labels, ttlSeconds=args.ttl_seconds) or None,
        step=task.approved_step,  # An approval is for one run, and this run uses it up.
        ttl_seconds=ttl,
        started_at=c.now,
        seen_at=c.now,
        active_at=c.now,
        expires_at=c.due_at(c.after(min(ttl, CONFIRM_SECONDS) if c.caller.has_waited else ttl)),
        unconfirmed=c.caller.has_waited,
        has_news=task.has_answers,
        collected=[],
        comments_seen=c.next_seq,
    )
    state = State.WAITING if task.state == State.WAITING else State.DOING
    changes = TaskChanges(state=state, run_id=run.id, fencing=run.fencing)
    if task.assigned_by not in (AssignedBy.PERSON, AssignedBy.DRAG):
        changes |= {"assignee_id": c.actor.self_id, "assigned_by": AssignedBy.CLAIM}
    change_task(c, task, **NO_FOLLOW_UP)
    change_task(c, task, **changes)
    c.event(EventType.STARTED, task.number, runId=run.id, fencingToken=run.fencing, step=run.step)
    return start_reply(c, task, run)

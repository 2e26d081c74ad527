"""Planning and starting sprints. One is active at a time."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from app.core.actors import Scope
from app.core.arguments import Args, Name, Reference, WriteArgs, text
from app.core.catalogue import operation
from app.core.clearing import edited
from app.core.days import Day
from app.core.ids import new_id
from app.core.paging import RankedPageArgs
from app.core.refusals import invalid
from app.core.replies import Reply, lean, page
from app.db.enums import SprintState
from app.db.events import EventType
from app.db.tables.tasks import Sprint
from app.db.transactions import Change, Reading
from app.tasks.rules.loading import SUMMARY_COLUMNS, TaskSummary, summary
from app.tasks.rules.references import find_sprint, sprints_named

_LISTED_TASKS = 50
_COLUMNS = {"name": "name", "goal": "goal", "start_date": "starts_on", "end_date": "ends_on"}
_SPRINTS = """SELECT s.*, n.* FROM ({}) s, LATERAL (
    SELECT count(*) AS tasks, count(*) FILTER (WHERE state = 'done') AS done
    FROM tasks WHERE sprint_id = s.id AND trashed_at IS NULL AND state <> 'dropped') n"""
# The active one, the planned in the order that they will run, and then the completed, latest first.
SPRINT_ORDER = "state <> 'active', state <> 'planned', completed_at DESC, starts_on, created_at, id"


@dataclass(frozen=True, slots=True)
class _Progress:
    sprint: Sprint
    tasks: int
    done: int


class SprintFields(Args):
    goal: Annotated[str, text(2000)] | None = None
    start_date: Day | None = None
    end_date: Day | None = None


class ListSprints(RankedPageArgs):
    unlisted = frozenset({"limit"})

    limit: int = Field(10, ge=1, le=200)


class CreateSprint(SprintFields, WriteArgs):
    name: Name


class OneSprint(WriteArgs):
    synonyms: ClassVar[dict[str, str]] = {"id": "sprintId"}

    sprint_id: Reference


class UpdateSprint(SprintFields, OneSprint):
    name: Name | None = None
    clear: list[Literal["goal", "startDate", "endDate"]] | None = Field(None, max_length=3)


@operation(Scope.READ, "GET /sprints")
def list_sprints(r: Reading, args: ListSprints) -> Reply:
    """Sprints with their progress: active, planned, then completed."""
    some = f"SELECT * FROM sprints WHERE workspace_id = %(ws)s ORDER BY {SPRINT_ORDER} OFFSET %(start)s LIMIT %(limit)s"
    sprints = r.all(
        _Progress, f"{_SPRINTS.format(some)} ORDER BY {SPRINT_ORDER}", start=args.offset, limit=args.limit + 1
    )
    return args.page("sprints", sprints, _show)


@operation(Scope.READ, "GET /sprints/active")
def get_active_sprint(r: Reading, args: Args) -> Reply:
    """The active sprint and its tasks, unfinished first."""
    sprint = active_sprint(r)
    if sprint is None:
        return {"hint": "No sprint is active. list_sprints shows the planned ones."}
    tasks = r.all(
        TaskSummary,
        f"""SELECT {SUMMARY_COLUMNS} FROM tasks t WHERE sprint_id = %(id)s AND trashed_at IS NULL
            ORDER BY finished_at IS NOT NULL, number LIMIT {_LISTED_TASKS + 1}""",
        id=sprint.id,
    )
    listed = page("tasks", tasks, _LISTED_TASKS, summary, lambda task: task.number)
    cut = listed.pop("nextCursor", None) and "list_tasks with sprintId pages them all."
    return {"sprint": show_sprint(r, sprint), **listed} | lean(cut=cut)


@operation(Scope.WRITE, "POST /sprints")
def create_sprint(c: Change, args: CreateSprint) -> Reply:
    """Plan a sprint. Dates are ISO."""
    _check(c, None, args.name, args.start_date, args.end_date)
    return {"sprint": show_sprint(c, add_sprint(c, args.name, args.goal, args.start_date, args.end_date))}


@operation(Scope.PERSON, "PATCH /sprints/{sprintId}", tool=False)
def update_sprint(c: Change, args: UpdateSprint) -> Reply:
    """Change a sprint's name, goal or dates."""
    sprint = find_sprint(c, args.sprint_id)
    fields = edited(args, set(_COLUMNS), args.clear, always="name")
    values = {_COLUMNS[name]: value for name, value in fields.items() if getattr(sprint, _COLUMNS[name]) != value}
    if values:
        c.update(Sprint, sprint, **values)
        _check(c, sprint.id, values.get("name"), sprint.starts_on, sprint.ends_on)
        c.event(EventType.SPRINT_UPDATED, sprintId=sprint.id, name=sprint.name, changed=sorted(values))
    return {"sprint": show_sprint(c, sprint)}


@operation(Scope.WRITE, "POST /sprints/{sprintId}/start")
def start_sprint(c: Change, args: OneSprint) -> Reply:
    """Make a planned sprint the active one."""
    sprint = open_sprint(c, args.sprint_id, "sprintId")
    if sprint.state != SprintState.ACTIVE:
        if active := active_sprint(c):
            raise invalid("sprintId", f"{active.name} is still active.", "Complete it first.", activeSprintId=active.id)
        today = c.today
        c.update(
            Sprint, sprint, state=SprintState.ACTIVE, starts_on=sprint.starts_on or min(today, sprint.ends_on or today)
        )
        c.event(EventType.SPRINT_STARTED, sprintId=sprint.id, name=sprint.name)
    return {"sprint": show_sprint(c, sprint)}


def active_sprint(r: Reading) -> Sprint | None:
    return r.one(Sprint, "SELECT * FROM sprints WHERE workspace_id = %(ws)s AND state = 'active'")


def named_or_active(r: Reading, reference: str | None, field: str = "sprintId") -> Sprint:
    sprint = find_sprint(r, reference, field) if reference else active_sprint(r)
    if sprint is None:
        raise invalid("sprintId", "No sprint is active.", "Start one, or name one in sprintId.")
    return sprint


def open_sprint(r: Reading, reference: str | None, field: str) -> Sprint:
    sprint = named_or_active(r, reference, field)
    if sprint.state == SprintState.COMPLETED:
        raise invalid(field, f"{sprint.name} is completed.", "Use a planned sprint, or create one.")
    return sprint


def show_sprint(r: Reading, sprint: Sprint) -> Reply:
    return _show(r.only(_Progress, _SPRINTS.format("SELECT * FROM sprints WHERE id = %(id)s"), id=sprint.id))


def _show(progress: _Progress) -> Reply:
    sprint, tasks, done = progress.sprint, progress.tasks, progress.done
    carried = len(sprint.carried_tasks or [])
    if sprint.finished_tasks is not None:  # Whatever has become of its tasks since.
        done = len(sprint.finished_tasks)
        tasks = done + carried
    return lean(
        id=sprint.id,
        name=sprint.name,
        state=sprint.state,
        goal=sprint.goal,
        startDate=sprint.starts_on,
        endDate=sprint.ends_on,
        completedAt=sprint.completed_at,
        taskCount=tasks,
        doneCount=done,
        carriedCount=carried or None,
    )


def _check(r: Reading, own_id: str | None, name: str | None, starts: date | None, ends: date | None) -> None:
    if starts and ends and ends < starts:
        raise invalid("endDate", "The sprint would end before it starts.", "Correct startDate or endDate.")
    if name:
        check_name(r, own_id, name, "name")


def check_name(r: Reading, own_id: str | None, name: str, field: str) -> None:
    for other in sprints_named(r, name):
        if other.id != own_id and other.state != SprintState.COMPLETED:
            message = f"There is already a sprint named {name!r}."
            raise invalid(field, message, "Choose another name.", sprintId=other.id)


def add_sprint(
    c: Change, name: str, goal: str | None = None, starts: date | None = None, ends: date | None = None
) -> Sprint:
    sprint = c.insert(
        Sprint,
        id=new_id("s"),
        workspace_id=c.workspace.id,
        name=name,
        goal=goal,
        starts_on=starts,
        ends_on=ends,
        created_at=c.now,
    )
    c.event(EventType.SPRINT_CREATED, sprintId=sprint.id, name=name)
    return sprint

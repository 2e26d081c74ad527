"""What a person's change to a task would bring about, beyond what they asked for. Pages say these first."""

from collections.abc import Iterator
from dataclasses import dataclass

from app.claims.rules.fencing import breaches_are_refused
from app.claims.rules.runs import live_run
from app.core.actors import Scope
from app.db.enums import ActorKind, AssignedBy, ColumnKind, ItemKind, State
from app.db.tables.tasks import ON_BOARD, Task
from app.db.transactions import Reading
from app.inbox.rules.items import open_items
from app.tasks.move import ITEM_STATES
from app.tasks.rules.placing import KIND_OF
from app.tasks.rules.references import find_assignee, find_column

_ITEMS = {ItemKind.QUESTION: "a question", ItemKind.REVIEW: "a review", ItemKind.STUCK: "a stuck item"}
_HAS_AGENTS = """SELECT FROM actors
    WHERE workspace_id = %(ws)s AND kind = 'connection' AND removed_at IS NULL AND scope IN ('write', 'full')"""
_SUBTASKS_IN_BACKLOG = f"""
    WITH RECURSIVE below(number, state) AS (
        SELECT unnest(%(parents)s::int[]), NULL::text
        UNION SELECT s.* FROM below, LATERAL (
            SELECT number, state FROM tasks
            WHERE parent = below.number AND workspace_id = %(ws)s AND finished_at IS NULL AND {ON_BOARD} OFFSET 0) s)
    SELECT number FROM below WHERE state = 'backlog' ORDER BY number"""


@dataclass(frozen=True, slots=True)
class Intent:
    """The parts of a change that can have consequences."""

    column_id: str | None = None
    assignee: str | None = None
    """A name or id. Empty is nobody, and None leaves it alone."""
    takes_off_board: bool = False
    """It goes to the trash or the archive."""
    restores: bool = False


@dataclass(frozen=True, slots=True)
class Consequence:
    text: str
    of: str = ""
    """The id of the run or item, so that agreeing to end one does not end the next."""
    can_be_undone: bool = False


def consequences(r: Reading, task: Task, intent: Intent) -> list[Consequence]:
    will_be_refused = task.run_id and r.actor.scope is not Scope.OWNER and breaches_are_refused()
    if will_be_refused or (task.trashed_at and not intent.restores):
        return []
    column = find_column(r, intent.column_id or task.column_id)
    kind, moves = ColumnKind(column["kind"]), column["id"] != task.column_id
    found = list(_withdrawn(r, task, kind)) if moves or intent.takes_off_board else []
    if not found and (run := live_run(r, task)):
        found.append(Consequence(f"Overrides the run of {run.holder}, which goes on", run.id))
    if kind == ColumnKind.TODO and _opens_to_agents(r, task, intent, moves):
        found.append(Consequence("Lets agents start", can_be_undone=True))
    return found


def subtasks_in_backlog(r: Reading, parents: list[int]) -> list[int]:
    """At any depth. A parent in Todo would wait for these for ever."""
    return r.values(int, _SUBTASKS_IN_BACKLOG, parents=parents)


def _withdrawn(r: Reading, task: Task, kind: ColumnKind) -> Iterator[Consequence]:
    """What `withdraw` ends when a person takes the task over."""
    if run := live_run(r, task):
        yield Consequence(f"Ends the run of {run.holder}", run.id)
    if task.state in ITEM_STATES:
        for item in open_items(r, task):
            yield Consequence(f"Withdraws {_ITEMS.get(item.kind, 'an item')} from the Inbox", item.id)
    elif KIND_OF[task.state] == ColumnKind.DOING and task.state != State.DOING:
        yield Consequence(f"Stops the {task.state} that is under way", str(task.fencing))
    if task.approved_step:
        yield Consequence("Withdraws the approval of a next step", task.approved_step)
    elif task.follow_up:
        yield Consequence("Gives up a place at the front of the queue")
    if task.has_answers and kind == ColumnKind.DONE:
        yield Consequence("Discards the answers that were kept for the next run")


def _opens_to_agents(r: Reading, task: Task, intent: Intent, moves: bool) -> bool:
    """For a task that will be in a Todo column."""
    stays_off_board = task.archived_at and (task.trashed_at or not (moves or intent.restores))
    if intent.takes_off_board or stays_off_board:
        return False
    loses_assignee = moves and task.assigned_by in (AssignedBy.DRAG, AssignedBy.CLAIM)
    assignee = None if loses_assignee else task.assignee_id
    if intent.assignee is not None:
        assignee = find_assignee(r, intent.assignee).id if intent.assignee else None
    was_in_todo = task.state == State.TODO and not (task.trashed_at or task.archived_at)
    was_open = was_in_todo and not _is_person(r, task.assignee_id)
    return not was_open and not _is_person(r, assignee) and r.exists(_HAS_AGENTS)


def _is_person(r: Reading, actor_id: str | None) -> bool:
    kind = actor_id and r.value(ActorKind, "SELECT kind FROM actors WHERE id = %(id)s", id=actor_id)
    return kind == ActorKind.MEMBER

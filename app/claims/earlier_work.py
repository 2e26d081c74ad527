"""For a briefing: what the task's last run, its dependencies, its subtasks and its last copy came to."""

from dataclasses import dataclass

from app.core.ids import task_id
from app.core.replies import Reply, clip, lean
from app.db.enums import Ending, State
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Reading

_OUTCOME_CHARACTERS = 1000
_LINES = 20
_SUBTASKS = 50
_RESULTS = f"""
    SELECT t.number, t.title, t.state, r.branch, r.receipt->>'outcome' AS outcome,
        r.receipt->'failed' = 'true' AS failed,
        jsonb_path_query_array(r.receipt, '$.notDone[0 to {_LINES}]') AS not_done,
        jsonb_path_query_array(r.receipt, '$.unknowns[0 to {_LINES}]') AS unknowns,
        CASE WHEN NOT r.next_step_approved THEN r.receipt->>'nextStep' END AS step
    FROM tasks t LEFT JOIN LATERAL (
        SELECT * FROM runs WHERE task = t.number AND workspace_id = t.workspace_id AND receipt IS NOT NULL
        ORDER BY fencing DESC LIMIT 1) r ON true
    WHERE t.workspace_id = %(ws)s"""
_OF_DEPENDENCIES = f"{_RESULTS} AND t.number = ANY(%(numbers)s::int[]) ORDER BY t.number"
_OF_LAST_COPY = f"""{_RESULTS} AND t.copy_of = %(template)s AND t.number < %(task)s AND t.trashed_at IS NULL
    ORDER BY t.number DESC LIMIT 1"""
_OF_SUBTASKS = f"{_RESULTS} AND t.parent = %(task)s AND t.trashed_at IS NULL ORDER BY t.number LIMIT {_SUBTASKS + 1}"


@dataclass(frozen=True, slots=True)
class _Result:
    number: int
    title: str
    state: State
    branch: str | None
    outcome: str | None
    failed: bool | None
    not_done: list[str] | None
    unknowns: list[str] | None
    step: str | None


def previous_run(r: Reading, run: Run, stops: list[Reply]) -> Reply:
    """`notes` are that run's own. Why somebody else ended it is in `endReason`, or for a person, in `stops`."""
    earlier = r.all(
        Run,
        """SELECT * FROM runs WHERE task = %(task)s AND workspace_id = %(ws)s AND fencing < %(fencing)s
           AND NOT (unconfirmed AND ending = 'expired' AND step IS NULL AND late_receipt IS NULL)
           ORDER BY fencing DESC LIMIT 10""",
        task=run.task,
        fencing=run.fencing,
    )
    if not earlier:  # A lease that was never used is left out, or it would hide the run before it.
        return {}
    last = earlier[0]
    notes = r.values(
        str,
        """SELECT data->>'note' FROM events WHERE task = %(task)s AND workspace_id = %(ws)s
           AND type = 'progress' AND data->>'runId' = %(run)s AND data ? 'note' ORDER BY seq DESC LIMIT 3""",
        task=run.task,
        run=last.id,
    )
    forced = last.ending == Ending.FORCED
    stopped_by = next((stop["by"] for stop in stops if stop["runId"] == last.id), None)
    return lean(
        holder=last.holder,
        ending=last.ending,
        endedAt=last.ended_at,
        endedBy=stopped_by,
        endReason=last.end_note if forced and not stopped_by else None,
        notes=[note for note in (*reversed(notes), None if forced else last.end_note) if note],
        branch=next((each.branch for each in earlier if each.branch), None),
        receipt=last.receipt,
        failedChecks=[check for check in last.checks or [] if check.get("passed") is False],
        lateReceipt=last.late_receipt,
    )


def dependencies(r: Reading, task: Task) -> list[Reply]:
    return [_show(result) for result in r.all(_Result, _OF_DEPENDENCIES, numbers=task.depends_on)]


def subtasks(r: Reading, task: Task) -> Reply:
    found = r.all(_Result, _OF_SUBTASKS, task=task.number)
    return lean(
        subtasks=[_show(result) | {"state": result.state} for result in found[:_SUBTASKS]],
        moreSubtasks="fetch the task for all of them." if len(found) > _SUBTASKS else None,
    )


def last_copy(r: Reading, task: Task) -> Reply | None:
    """What came of the copy that the same template made before this one."""
    result = r.one(_Result, _OF_LAST_COPY, template=task.copy_of, task=task.number)
    return _show(result) | {"state": result.state} if result else None


def _show(result: _Result) -> Reply:
    outcome, not_done, unknowns = result.outcome or "", result.not_done or [], result.unknowns or []
    is_cut = len(outcome) > _OUTCOME_CHARACTERS or max(len(not_done), len(unknowns)) > _LINES
    return lean(
        id=task_id(result.number),
        title=result.title,
        outcome=clip(outcome, _OUTCOME_CHARACTERS),
        failed=result.failed or None,
        notDone=not_done[:_LINES],
        unknowns=unknowns[:_LINES],
        branch=result.branch,
        stepNotTaken=result.step,
        cut="fetch it for the whole receipt." if is_cut else None,
    )

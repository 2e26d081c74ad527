"""Starting the next task in the call that completes one, which saves the model a turn for each task."""

from app.claims.briefing import start_reply
from app.claims.rules.leases import lease_lost
from app.claims.rules.readiness import TaskFilter, asked_for
from app.claims.start import StartTask, start_run
from app.core.catalogue import NotYet
from app.core.ids import new_id
from app.core.refusals import Refusal, forbidden, not_found
from app.core.replies import Reply
from app.db.tables.runs import Run
from app.db.transactions import Change


def with_next_task(c: Change, finished: Run, result: Reply) -> Reply:
    """The result of completing a run, with the next start's reply or refusal. A repeat starts no further task."""
    if finished.runner_id:
        return result  # The runner gives each task a worktree and a command of its own.
    if earlier := result.get("next"):
        return result | {"next": _same_run(c, earlier["runId"]) if earlier["ok"] else earlier}
    # Stored first, it is written together with the run's end. A lease token is never stored.
    run_id = new_id("r")
    c.update(Run, finished, result=result | {"next": {"ok": True, "runId": run_id}})
    reply = _start(c, finished, run_id)
    if not reply["ok"]:
        c.update(Run, finished, result=result | {"next": reply})
    return result | {"next": reply}


def _start(c: Change, finished: Run, run_id: str) -> Reply:
    """A start without an id refuses before it writes anything, so a refusal does not undo the receipt."""
    try:
        outcome = start_run(c, StartTask.model_validate(finished.filters or {}), run_id)
    except Refusal as refusal:
        return refusal.reply()
    if not isinstance(outcome, NotYet):
        return {"ok": True, **outcome}
    assert isinstance(outcome.for_now, Refusal)
    return outcome.for_now.reply()


def _same_run(c: Change, run_id: str) -> Reply:
    run = c.one(Run, "SELECT * FROM runs WHERE id = %(id)s FOR NO KEY UPDATE", id=run_id)
    if run is None:
        return not_found("next", "The next task has been deleted since.", "Call start_task for more work.").reply()
    task, _ = asked_for(c, run.task, TaskFilter())
    if run.ended_at:
        return lease_lost(run, task).reply()
    if run.actor_id != c.actor.id:
        return forbidden("Another connection started the next task.", "Call start_task for one of your own.").reply()
    return {"ok": True, **start_reply(c, task, run)}

"""Who may send a run's patch: its runner, or for a run that had none, the hooks of the agent that held its lease."""

from datetime import timedelta

from app.core.arguments import Name, WriteArgs
from app.core.ids import task_id
from app.core.refusals import Code, Refusal, forbidden, invalid, not_found
from app.db.enums import Ending
from app.db.lease_tokens import run_id_of
from app.db.tables.patches import Runner
from app.db.tables.runs import Run
from app.db.transactions import Reading
from app.runners.keys import runner_of

# A hook sends its patch just after the receipt. An old lease token is good for nothing.
HOOK_HAS = timedelta(minutes=10)

_RUN = "SELECT * FROM runs WHERE id = %(id)s AND workspace_id = %(ws)s"
_ACCEPTED = """SELECT FROM items WHERE task = %(task)s AND workspace_id = %(ws)s AND run_id = %(run)s
               AND verdict = 'accept'"""


class FromSender(WriteArgs):
    run_id: Name | None = None
    runner_key: Name | None = None
    """From register_runner, with runId."""
    lease_token: Name | None = None
    """In place of both, for a run that had no runner."""


def run_of_runner(r: Reading, runner: Runner, run_id: str | None) -> Run:
    run = r.one(Run, _RUN, id=run_id)
    if run is None or run.runner_id != runner.id:
        raise not_found("runId", "This runner has no such run.", "Send the runId of a run that it prepared.")
    return run


def completed_run(r: Reading, args: FromSender) -> tuple[Run, Runner | None]:
    runner = runner_of(r, args.runner_key) if args.runner_key else None
    run = run_of_runner(r, runner, args.run_id) if runner else _run_of_hook(r, args.lease_token)
    if run.ending != Ending.COMPLETED:
        raise invalid("runId", "That run has not completed its task.", "Send the patch after the receipt.")
    return run, runner


def too_late(run: Run) -> Refusal:
    message = f"{task_id(run.task)} no longer waits for this run's patch."
    return Refusal(Code.ALREADY_RESOLVED, message, "Its commits stay on their branch.")


def _run_of_hook(r: Reading, token: str | None) -> Run:
    if token is None:
        raise invalid("runnerKey", "runnerKey is required.", "Send the key that register_runner gave.")
    run = r.one(Run, _RUN, id=run_id_of(token))
    if run is None:
        raise not_found("leaseToken", "No run here has that lease.", "Send leaseToken exactly as start_task gave it.")
    if run.runner_id:
        raise forbidden("Only this run's runner can send its patch.", "Commit your work: the runner reads it.")
    if run.ended_at and r.now - run.ended_at > HOOK_HAS:
        raise too_late(run)
    if r.exists(_ACCEPTED, task=run.task, run=run.id):  # It would stand as accepted, though nobody saw it.
        raise too_late(run)
    return run

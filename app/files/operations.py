"""Attaching, listing and removing files. A file is never changed, and only a person removes one."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

from pydantic import Field, PrivateAttr

from app.claims.rules.fencing import LeasedWrite, refuse_trashed
from app.claims.rules.leases import lease_lost, leased_run, renew
from app.claims.rules.runs import live_run
from app.core.actors import Caller, Scope
from app.core.arguments import Name, PageArgs, TaskId, WriteArgs
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.refusals import Code, Refusal, invalid, not_found
from app.core.replies import Reply, lean, page
from app.db.events import EventType
from app.db.tables.files import File
from app.db.tables.runs import Run
from app.db.transactions import Change, Reading
from app.files.rules import attaching
from app.files.rules.listing import files_of, load_file, show_file
from app.files.rules.names import FileName
from app.files.uploading import uploaded
from app.inbox.rules.commenting import tell_run_of_change
from app.landing.rules.late_review import review_if_landing
from app.patches.senders import run_of_runner
from app.runners.keys import AsRunner, runner_of
from app.tasks.rules.loading import load_task


class AttachFile(LeasedWrite):
    unlisted = frozenset({"leaseToken"})
    synonyms = {"taskId": "id", "filename": "name", "content": "text"}  # noqa: RUF012

    id: TaskId
    name: FileName
    text: str = Field(max_length=2_000_000)
    _upload_id: str = PrivateAttr("")


@contextmanager
def _storing_text(caller: Caller, args: AttachFile) -> Iterator[None]:
    data = args.text.encode()
    with uploaded(caller, args.name, BytesIO(data), len(data), args.id) as file:
        args._upload_id = file.id
        yield


@operation(Scope.WRITE, "POST /tasks/{id}/files", around=_storing_text)
def attach_file(c: Change, args: AttachFile) -> Reply:
    """Attach long text, such as a report, to a task."""
    return _attach(c, args.id, args._upload_id, args.lease_token)


class AttachUpload(LeasedWrite):
    file_id: Name
    """From `POST /files`."""
    id: TaskId | None = None
    """Default: the lease's task."""


@operation(Scope.WRITE, "POST /files/{fileId}/attach", tool=False)
def attach_upload(c: Change, args: AttachUpload) -> Reply:
    """Attach a file that you have uploaded to a task."""
    return _attach(c, args.id, args.file_id, args.lease_token)


def _attach(c: Change, number: int | None, file_id: str, lease_token: str | None) -> Reply:
    """Like a comment, a file needs no lease. One from the task's holder goes with its run's receipt."""
    leased = leased_run(c, lease_token) if lease_token else None
    if leased and leased.ended_at:
        raise lease_lost(leased, load_task(c, leased.task), "Attach files before you complete or release the task.")
    if leased:
        renew(c, leased)
        number = leased.task if number is None else number
    if number is None:
        raise invalid("id", "id is required.", "Send the task's id, or a leaseToken.")
    task = load_task(c, number)
    refuse_trashed(task)
    run = live_run(c, task)
    is_own = run and (run.id == leased.id if leased else run.actor_id == c.actor.id)
    file = attaching.attach_upload(c, number, file_id, task.run_id if is_own else None)
    if file.id == file_id and not is_own:  # Otherwise it was there already.
        tell_run_of_change(c, task, f"Attached the file {file.name}. Its id is {file.id}.")
        review_if_landing(c, task)
    return _attached(file)


class AttachArtifact(AsRunner):
    run_id: Name
    file_id: Name
    """From `POST /files`."""


@operation(Scope.WRITE, "POST /runs/files", tool=False)
def attach_artifact(c: Change, args: AttachArtifact) -> Reply:
    """For a runner: attach a file that its run's receipt names, once the command has stopped."""
    run = run_of_runner(c, runner_of(c, args.runner_key), args.run_id)
    task = load_task(c, run.task)
    refuse_trashed(task)
    # A run with a patch is reviewed only after it, and what a person reviews does not change under their eyes.
    has_patch = c.exists("SELECT FROM patches WHERE run_id = %(run)s", run=run.id)
    if not run.receipt or task.fencing != run.fencing or has_patch:
        message = f"{task_id(run.task)} does not wait for this run's files."
        raise Refusal(Code.ALREADY_RESOLVED, message, "Send them after the receipt, and before the patch.")
    return _attached(attaching.attach_upload(c, task.number, args.file_id, run.id))


class ListFileArtifacts(PageArgs):
    run_id: Name


@operation(Scope.READ, "GET /runs/{runId}/file-artifacts", tool=False)
def list_file_artifacts(r: Reading, args: ListFileArtifacts) -> Reply:
    """The artifacts of kind `file` in a run's receipt, uncut."""
    run = r.one(Run, "SELECT * FROM runs WHERE id = %(id)s AND workspace_id = %(ws)s", id=args.run_id)
    if run is None:
        raise not_found("runId", "There is no such run.", "Send runId as start_task gave it.")
    artifacts = (run.receipt or {}).get("artifacts", [])
    return _page_of("artifacts", [{"uri": each["uri"]} for each in artifacts if each["kind"] == "file"], args)


def _page_of(name: str, entries: list[Reply], args: PageArgs) -> Reply:
    (start,) = args.after(int) or (0,)
    numbered = list(enumerate(entries, 1))[max(start, 0) :]
    return page(name, numbered, args.limit, lambda each: each[1], lambda each: each[0])


def _attached(file: File) -> Reply:
    shown = lean(id=file.id, name=file.name, size=file.size, secretsRemoved=file.secrets_removed or None)
    return lean(id=file.task and task_id(file.task), file=shown)


class ListFiles(PageArgs):
    id: TaskId


@operation(Scope.READ, "GET /tasks/{id}/files", tool=False)
def list_files(r: Reading, args: ListFiles) -> Reply:
    """A task's files, oldest first."""
    return _page_of("files", [show_file(each) for each in files_of(r, load_task(r, args.id).number)], args)


class RemoveFile(WriteArgs):
    file_id: Name


@operation(Scope.PERSON, "DELETE /files/{fileId}", tool=False, destructive=True)
def remove_file(c: Change, args: RemoveFile) -> Reply:
    """Delete a file for good. History keeps its name."""
    file = load_file(c, args.file_id).file
    c.defer("DELETE FROM files WHERE id = %(id)s", id=file.id)
    c.event(EventType.FILE_REMOVED, file.task, fileId=file.id, name=file.name)
    return {"fileId": file.id, "name": file.name}

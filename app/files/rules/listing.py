"""Finding a task's files, and describing them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from app.core.refusals import not_found
from app.core.replies import Reply, lean
from app.db.enums import FileOwner, ItemKind
from app.db.tables.files import File
from app.db.tables.runs import Item
from app.db.transactions import Reading
from app.inbox.rules.authors import AuthorKind, kind_of

FILES = f"""SELECT f.*, coalesce({kind_of("f.author_id")}, 'imported') AS author_kind
    FROM files f WHERE f.workspace_id = %(ws)s"""
OLDEST_FIRST = "ORDER BY f.created_at, f.name, f.id"
_TEMPLATE = "(SELECT copy_of FROM tasks WHERE workspace_id = %(ws)s AND number = %(task)s)"
# A copy shares what people put on its template. Storing those again each time would use up the quota.
FILES_OF_TASK = f"""{FILES} AND f.task = ANY(ARRAY[%(task)s::int, {_TEMPLATE}])
    AND (f.task = %(task)s OR f.attached_to = 'task' AND {kind_of("f.author_id")} IS DISTINCT FROM 'agent')
    {OLDEST_FIRST}"""
_IN_BRIEFING = 30


@dataclass(frozen=True, slots=True)
class SignedFile:
    file: File
    author_kind: AuthorKind


def files_of(r: Reading, task: int) -> list[SignedFile]:
    """All of them: a task's files are limited in number."""
    return r.all(SignedFile, FILES_OF_TASK, task=task)


def files_of_runs(r: Reading, tasks_of_runs: Mapping[str, int]) -> list[SignedFile]:
    statement = f"{FILES} AND f.task = ANY(%(tasks)s::int[]) AND f.run_id = ANY(%(runs)s::text[]) {OLDEST_FIRST}"
    tasks, runs = list(tasks_of_runs.values()), list(tasks_of_runs)
    return r.all(SignedFile, statement, tasks=tasks, runs=runs) if runs else []


def receipt_files(r: Reading, items: Iterable[Item]) -> dict[str | None, list[Reply]]:
    """By run, the files that these items' reviews have."""
    reviews = {item.run_id: item.task for item in items if item.run_id and item.task and item.kind == ItemKind.REVIEW}
    found: dict[str | None, list[Reply]] = {}
    for file in (each.file for each in files_of_runs(r, reviews)):
        shown = lean(id=file.id, name=file.name, size=file.size, secretsRemoved=file.secrets_removed or None)
        found.setdefault(file.run_id, []).append(shown)
    return found


def load_file(r: Reading, file_id: str) -> SignedFile:
    found = r.one(SignedFile, f"{FILES} AND f.id = %(id)s AND f.task IS NOT NULL", id=file_id.replace("\x00", "?"))
    if found is None:
        raise not_found("id", "There is no such file.", "fetch a task for the ids of its files.")
    return found


def show_file(signed: SignedFile) -> Reply:
    file = signed.file
    return lean(
        id=file.id,
        name=file.name,
        size=file.size,
        by=file.author,
        byKind=signed.author_kind,
        attachedTo=None if file.attached_to == FileOwner.TASK else file.attached_to,
        commentId=file.comment_id,
        runId=file.run_id,
        secretsRemoved=file.secrets_removed or None,
    )


def files_for_briefing(r: Reading, task: int) -> Reply:
    """People's come first, so that an agent's files cannot crowd them out."""
    files = sorted(files_of(r, task), key=lambda each: each.author_kind == AuthorKind.PERSON)[::-1]
    more = len(files) - _IN_BRIEFING
    return lean(
        files=[show_file(each) for each in files[:_IN_BRIEFING]],
        moreFiles=f"fetch the task for the other {more}." if more > 0 else None,
    )

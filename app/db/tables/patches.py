"""Runners, and the code that runs leave."""

from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.db.enums import DiffView, FileStatus, LandMode
from app.db.tables.base import Base, Json, Key, Off, Ref, Words, WorkspaceId, of_task, partial

# Queries repeat this word for word, which is what lets Postgres use its index.
UNMERGED = "merged_at IS NULL AND NOT superseded AND file_count > 0"
MAY_HAVE_LANDED = "merged_at IS NULL AND landing_commit IS NOT NULL"


class Runner(Base):
    """One `dibs run` process. Its key is its id, signed, so the key is not stored."""

    __tablename__ = "runners"
    __table_args__ = (Index("runners_of_workspace", "workspace_id"),)

    id: Mapped[Key]
    workspace_id: Mapped[WorkspaceId]
    actor_id: Mapped[Ref]
    instance: Mapped[str]  # Stays the same when the runner is started again, unlike its id.
    name: Mapped[str]  # Its connection's, after the command's where that is a browser login.
    machine: Mapped[str]
    command: Mapped[str]  # The program's name, without its arguments.
    slots: Mapped[int]
    project: Mapped[str | None]  # As `--project` gave it.
    labels: Mapped[Words]

    clone_id: Mapped[str | None]  # None outside a repository, where it leaves no patches.
    repository: Mapped[str | None]  # The address of its origin.
    repo_key: Mapped[str | None]
    remotes: Mapped[list[str] | None]  # The keys of all its remotes. None outside a repository.
    trunk: Mapped[str | None]
    land: Mapped[LandMode]

    started_at: Mapped[datetime]
    seen_at: Mapped[datetime]
    stopped_at: Mapped[datetime | None]
    interrupted: Mapped[Off]  # It was stopped by a shutdown or a closed terminal, not by its person's Ctrl-C.
    retry_at: Mapped[datetime | None]  # It has a fault of its own, and will try again then.


class Patch(Base):
    """What one run left. Its head never changes. Its diff does only if landing finds that it would bring more."""

    __tablename__ = "patches"
    __table_args__ = (
        of_task(),
        Index("patches_of_task", "task", "workspace_id", "fencing", unique=True),
        partial("patches_merged", "workspace_id", "merged_at", where="merged_at IS NOT NULL"),
        partial("patches_unmerged", "workspace_id", "task", where=UNMERGED),
        partial("patches_may_have_landed", "workspace_id", "task", where=MAY_HAVE_LANDED),
    )

    run_id: Mapped[Key] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"))
    workspace_id: Mapped[int] = mapped_column(BigInteger)
    task: Mapped[int]
    fencing: Mapped[int]
    superseded: Mapped[Off]  # A later run of the task has left one.
    created_at: Mapped[datetime]

    runner: Mapped[str | None]  # The runner that read and checked it, by name. None if a hook sent it.
    clone_id: Mapped[str | None]
    repository: Mapped[str | None]
    repo_key: Mapped[str | None]
    trunk: Mapped[str | None]
    land: Mapped[LandMode]

    branch: Mapped[str]
    base: Mapped[str]  # The diff starts here. It may be a merge of several commits that only the runner has.
    head: Mapped[str]
    built_on: Mapped[list[str] | None]  # The latest commits that `head` has and the diff leaves out.
    file_count: Mapped[int]
    added: Mapped[int]
    removed: Mapped[int]
    reviewed_head: Mapped[str | None]  # Where its `since_review` diff starts, if it has one.

    checks: Mapped[list[Json] | None]  # Each has `command`, `passed` and `output`.
    uncommitted: Mapped[Words]
    review_paths: Mapped[Words]  # Those of its paths that need a person.
    secret_commits: Mapped[Words]  # Those of its commits that hold a secret.
    sent_back: Mapped[Off]  # A check failed, and no person was asked to review it.
    trunk_failed: Mapped[Off]  # The check failed without the patch too.

    accepted_at: Mapped[datetime | None]  # When it joined the line for the trunk.
    accepted_by_person: Mapped[Off]
    diff_replaced: Mapped[Off]  # A landing has changed its diff, and no person has been asked since.
    approved_step: Mapped[Json | None]  # The `step`, and any `note`, that wait for it to land.
    stalls_at: Mapped[datetime | None]
    waits_for: Mapped[str | None]  # Why its last landing left it in line.
    landing_commit: Mapped[str | None]  # Where a landing was allowed to move the trunk.
    landing_failure: Mapped[Json | None]  # The `conflicts` or `failedCheck` for which a landing sent it back.

    pull_request: Mapped[int | None]  # Its number. A task's later patches take it over.
    pull_request_url: Mapped[str | None]
    pull_request_open: Mapped[Off]
    published_at: Mapped[datetime | None]  # When the pull request got this patch's head and receipt.
    waits_for_github: Mapped[Off]  # `waits_for` is no stall.
    relayed_feedback: Mapped[list[str] | None]  # The reviews and comments there that have become rework notes.
    merged_head: Mapped[str | None]  # What was merged on GitHub, if that was not `head`.

    merged_at: Mapped[datetime | None]
    merged_in: Mapped[str | None]  # A commit of the trunk that has it. None if a person only said so.


class PatchFile(Base):
    """One file of a diff. These are written without the workspace's lock, before their patch."""

    __tablename__ = "patch_files"

    run_id: Mapped[Key] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"))
    view: Mapped[DiffView] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    workspace_id: Mapped[int] = mapped_column(BigInteger, index=True)
    task: Mapped[int]

    path: Mapped[str]
    old_path: Mapped[str | None]
    status: Mapped[FileStatus]
    added: Mapped[int]
    removed: Mapped[int]
    is_binary: Mapped[bool]
    cut: Mapped[bool]  # `diff` is only the beginning of it, or empty.
    diff: Mapped[str]  # As git prints it, from `diff --git` on. Bytes that are not UTF-8 are written as `\xe9`.

"""Patches as the Inbox and a task's page show them."""

from collections.abc import Sequence
from dataclasses import dataclass

from flask import request

from app.core.diff_reading import gaps
from app.core.forges import Forge, forge_of
from app.db.enums import DiffView
from app.db.tables.patches import Patch
from app.db.transactions import Reading
from app.http.pages.patches.files import ROWS_AT_ONCE, Files, list_of_files
from app.inbox.overview import ItemCard
from app.landing.rules.pull_requests import what_pull_request_waits_for

_PATCHES = """
    SELECT p.*, f.*, (SELECT j.repo FROM tasks t JOIN projects j ON j.id = t.project_id
                      WHERE (t.workspace_id, t.number) = (p.workspace_id, p.task)) AS project_repo
    FROM patches p, LATERAL (
        SELECT count(*) AS listed, count(*) FILTER (WHERE cut) AS cut, count(*) FILTER (WHERE is_binary) AS binaries
        FROM patch_files WHERE run_id = p.run_id AND view = 'whole') f
    WHERE p.workspace_id = %(ws)s"""
_OF_RUNS = f"{_PATCHES} AND p.run_id = ANY(%(runs)s)"
_OF_TASK = f"{_PATCHES} AND p.task = %(task)s AND NOT p.superseded"


@dataclass(frozen=True, slots=True)
class _Row:
    patch: Patch
    listed: int
    cut: int
    binaries: int
    project_repo: str | None


@dataclass(slots=True)
class ShownPatch:
    patch: Patch
    forge: Forge | None
    gaps: list[str]
    """What a person who reads all of the diff still does not see."""
    view: DiffView
    files: Files | None = None
    """None where the browser is to ask for them, once they are in view."""

    @property
    def is_long(self) -> bool:
        return self.patch.added + self.patch.removed > ROWS_AT_ONCE

    @property
    def pull_request_waits_for(self) -> str | None:
        return what_pull_request_waits_for(self.patch)


def patches_of_items(r: Reading, items: Sequence[ItemCard], current: ItemCard | None) -> dict[str, ShownPatch]:
    """By item. A second review opens on what changed since the first."""
    with_code = {item.id: item for item in (*items, current) if item and item.run_id and item.kind != "question"}
    runs = [item.run_id for item in with_code.values()]
    listed = r.all(_Row, _OF_RUNS, runs=runs) if runs else []
    rows: dict[str | None, _Row] = {row.patch.run_id: row for row in listed}
    found = {item.id: _shown(rows[item.run_id]) for item in with_code.values() if item.run_id in rows}
    for item_id, shown in found.items():
        # What a patch has come to bring with it is only in its whole diff.
        if shown.patch.reviewed_head and "brings_more" not in with_code[item_id].body.get("reasons", ()):
            shown.view = DiffView.SINCE_REVIEW
        if current and item_id == current.id:
            _add_files(r, shown)
    return found


def patch_of_task(r: Reading, task: int) -> ShownPatch | None:
    row = r.one(_Row, _OF_TASK, task=task)
    return _add_files(r, _shown(row)) if row else None


def patch_of_run(r: Reading, run_id: str) -> ShownPatch | None:
    row = r.one(_Row, _OF_RUNS, runs=[run_id])
    return _shown(row) if row else None


def _shown(row: _Row) -> ShownPatch:
    patch = row.patch
    missing = gaps(
        cut=row.cut, binary=row.binaries, unlisted=patch.file_count - row.listed, uncommitted=len(patch.uncommitted)
    )
    return ShownPatch(patch, forge_of(row.project_repo, patch.repository), missing, DiffView.WHOLE)


def _add_files(r: Reading, shown: ShownPatch) -> ShownPatch:
    """A page that is updated in place keeps the diff that it has, so only a new page is sent one."""
    if "X-Dibs-Refresh" not in request.headers and "X-Dibs-Page" not in request.headers:
        shown.files = list_of_files(r, shown.patch, shown.view)
    return shown

"""Writing an imported workspace. Runs and other work that were under way at the export are ended."""

from bisect import bisect_left
from zoneinfo import available_timezones

import psycopg

from app.claims.rules.receipts import CHECK_SECONDS
from app.core.actors import Scope
from app.db import search_index
from app.db.events import EventType
from app.db.tables.files import File, FileChunk
from app.db.tables.tasks import Dependency, Task
from app.db.tables.workspaces import Workspace
from app.db.transactions import Change
from app.inbox.approvals import IMPORTED, after_restore
from app.tasks.links import refuse_cycles
from app.tasks.rules.loading import load_task
from app.tasks.rules.project_twins import refuse_twins
from app.tasks.rules.references import repo_columns
from app.tasks.rules.repositories import repo_setter
from app.tasks.rules.writing import change_task, copy_dependencies, copy_tasks, rebuild_timing
from app.transfer.drafts import signed
from app.transfer.workspace.arrival import Arrival, ref
from app.transfer.workspace.document import Row, damaged
from app.transfer.workspace.files import place_files
from app.transfer.workspace.limits import take_limits
from app.transfer.workspace.sections import SECTIONS, SOURCE, Section

_UNVERIFIED = {"passed": False, "detail": "An agent imported this result, and this server has not run the check."}


def write_arrival(c: Change, arrival: Arrival) -> list[int]:
    """The numbers of the tasks that were made."""
    rows, first = arrival.rows, c.workspace.last_task + 1
    _take_settings(c, arrival)
    _renumber_history(c, arrival)
    _derive(c, arrival)
    if c.actor.is_agent:
        _limit_to_agents_rights(c, rows, arrival.people)
    try:
        for section in SECTIONS:
            if section.table is not FileChunk:  # `stored_files` has written them.
                _copy(c, section, rows[section.name])
        for memory in rows["memories"]:
            search_index.index(c, "memory", memory["id"], memory["task"], memory["trigger"] or "", memory["content"])
        if len(rows["tasks"]) < len(arrival.document.rows["tasks"]):  # Links made here can close a loop.
            refuse_cycles(c, [task["number"] for task in rows["tasks"]])
        _recall_past_figures(c, arrival, first)
        take_limits(c, arrival, first)
        _resume(c, rows, first)
        rebuild_timing(c)
    except (psycopg.IntegrityError, psycopg.DataError, psycopg.errors.ProgramLimitExceeded, UnicodeError) as error:
        raise damaged(str(error).partition("\n")[0][:200]) from error
    except TypeError as error:  # From the JSON encoder.
        raise damaged("it holds a value that cannot be stored") from error
    arrival.late_assignments.write(c)
    return [task["number"] for task in rows["tasks"]]


def _copy(c: Change, section: Section, rows: list[Row]) -> None:
    if section.table is Task:
        copy_tasks(c, rows)
    elif section.table is File:
        place_files(c, rows)
    elif section.table is Dependency:
        copy_dependencies(c, [(link["task"], link["depends_on"]) for link in rows])
    else:
        c.copy(section.table, rows, workspace_id=c.workspace.id)


def _take_settings(c: Change, arrival: Arrival) -> None:
    settings = arrival.document.settings
    c.workspace.last_task = max([c.workspace.last_task, *arrival.names.numbers.values()])
    if not arrival.is_first:
        return
    c.workspace.last_task = max(c.workspace.last_task, settings.last_task)
    values: Row = {"columns": arrival.columns} if arrival.columns != c.workspace.columns else {}
    owners_only = {
        "cap_items": settings.cap_items,
        "cap_minutes": settings.cap_minutes,
        "time_zone": settings.time_zone,
    }
    if c.actor.scope is Scope.OWNER and settings.time_zone in available_timezones():
        values |= {name: value for name, value in owners_only.items() if getattr(c.workspace, name) != value}
    elif any(getattr(c.workspace, name) != value for name, value in owners_only.items()):
        arrival.warnings.append("The time zone and the Inbox's limits are left as they are: an owner sets those.")
    if c.actor.scope is Scope.OWNER and settings.name and settings.name != c.workspace.name:
        values["name"] = settings.name
    if values:
        c.update(Workspace, c.workspace, **values)


def _renumber_history(c: Change, arrival: Arrival) -> None:
    """The imported events follow the workspace's own, and each names the one who brought it."""
    start, old = c.next_seq, [event["seq"] for event in arrival.events]
    events = arrival.rows["events"] = [arrival.names.row(event) for event in arrival.events]
    for at, event in enumerate(events):
        event |= {"seq": start + at, "data": (event["data"] or {}) | {"importedBy": c.actor.name}}
    for row in (*arrival.rows["comments"], *arrival.rows["inboxItems"]):
        row["seq"] = start + bisect_left(old, row["seq"])
    c.workspace.last_event += len(events)
    if events:
        c.event(EventType.IMPORTED, source=SOURCE, tasks=len(arrival.tasks))


def _derive(c: Change, arrival: Arrival) -> None:
    rows = arrival.rows
    for project in rows["projects"]:
        project |= repo_columns(project["repo"]) | repo_setter(c, project["repo"])
    for patch in rows["patches"]:
        patch["repo_key"] = repo_columns(patch["repository"])["repo_key"]
    if c.exists("SELECT FROM sprints WHERE workspace_id = %(ws)s AND state = 'active'"):
        for sprint in rows["sprints"]:
            sprint["state"] = "planned" if sprint["state"] == "active" else sprint["state"]
    for exported, task in zip(arrival.tasks, rows["tasks"], strict=True):
        origin = {"task": task["number"], "source": SOURCE, "ref": ref(exported), "first_imported_at": c.now}
        rows["origins"].append(origin | {"aliases": [], "fields": {"assignee_id": task["assignee_id"]}, "extras": []})


def _limit_to_agents_rights(c: Change, rows: dict[str, list[Row]], people: dict[str, str]) -> None:
    """An agent could have written the file, so nothing in it counts as a person's verdict or as the server's check."""
    refuse_twins(c, [project["name"] for project in rows["projects"]])
    for project in rows["projects"]:
        project["reviewer_id"] = None
    for task in rows["tasks"]:
        task["rework_note"] = task["rework_note"] and f"(Imported by {c.actor.name}) {task['rework_note']}"
    for run in rows["runs"]:
        run["checks"] = run["checks"] and [_not_run(check) if check.get("passed") else check for check in run["checks"]]
    for patch in rows["patches"]:
        patch |= {"runner": None, "checks": None, "sent_back": False, "land": "off"}
        patch |= {"accepted_by_person": False, "approved_step": None, "landing_failure": None, "waits_for": None}
        patch |= {"pull_request": None, "pull_request_url": None, "pull_request_open": False, "merged_head": None}
    for item in rows["inboxItems"]:
        item["settled_by_id"] = None
        for said in (*item["body"].get("stops", []), *item["body"].get("unreadComments", [])):
            said["byKind"] = "imported"
        if note := item["body"].get("reworkNote"):
            item["body"]["reworkNote"] = f"(Imported by {c.actor.name}) {note}"
        if item["verdict"]:
            item["relayed_by"] = item["relayed_by"] or c.actor.name
        elif item["settled_at"] is None and item["body"].get("checks"):
            item["body"]["checks"] = [check | _UNVERIFIED for check in item["body"]["checks"]]
    for memory in rows["memories"]:
        memory |= {"author": signed(memory["author"], people), "by_person": False}
    for row in (*rows["comments"], *rows["timeLogs"], *rows["files"]):
        row |= {"author": signed(row["author"], people), "author_id": None}
    for part in rows["logParts"]:
        part["entries"] = [
            each | {"kind": "output"} if each["kind"] == "delivered" else each for each in part["entries"]
        ]
    for event in rows["events"]:
        event["actor_id"] = None


def _not_run(check: Row) -> Row:
    return {name: value for name, value in check.items() if name not in _UNVERIFIED}


def _recall_past_figures(c: Change, arrival: Arrival, first: int) -> None:
    """An older export has only the history of its sprints, and of when work entered Doing."""
    doing = [column.name for column in arrival.document.settings.columns if column.kind == "doing"]
    c.defer(
        "SELECT dibs_recall_sprints(%(ws)s), dibs_recall_doing(%(ws)s, %(first)s::int, %(doing)s::text[])",
        first=first,
        doing=doing,
    )


def _resume(c: Change, rows: dict[str, list[Row]], first: int) -> None:
    after_restore(c, IMPORTED, first)
    for item in rows["inboxItems"]:
        if item["snoozed_until"]:
            c.due_at(item["snoozed_until"])
    verifying = {(task["number"], task["fencing"]) for task in rows["tasks"] if task["state"] == "verifying"}
    c.silent = False
    for run in rows["runs"]:
        if (run["task"], run["fencing"]) in verifying:
            # No runner will send a patch here, so that wait is over at once.
            deadline = c.due_at(c.after(0 if run["awaits_patch"] else CHECK_SECONDS))
            change_task(c, load_task(c, run["task"]), verify_by=deadline)
            if not run["awaits_patch"]:
                c.send("checks", run=run["id"])
    c.silent = True
    c.flush()  # Send the queued writes now, so that an error in the file is reported as one.

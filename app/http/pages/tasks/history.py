"""A task's history in sentences."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from app.db.tables.base import Json
from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.http.pages.wording import listed, spoken
from app.inbox.rules.authors import AuthorKind
from app.tasks.history import EVENTS, SignedEvent
from app.tasks.rules.loading import BRIEF

# For each type of event: what its actor did, and the field that is quoted below it.
_SAID = {
    "created": ("added this to {column}", None),
    "moved": ("moved this from {from} to {to}", None),
    "copied": ("put the copy {copy} in Todo", None),
    "commented": ("commented", None),
    "file_attached": ("attached {name}", None),
    "file_removed": ("removed the file {name}", None),
    "trashed": ("moved this to the trash", None),
    "restored": ("restored this", None),
    "archived": ("archived this", None),
    "unlinked": ("removed its link to a task that was deleted for good", None),
    "unassigned": ("unassigned {name}", "reason"),
    "time_logged": ("logged {minutes} min", "note"),
    "time_removed": ("took back {minutes} min logged by {of}", None),
    "decided": ("recorded a decision", "content"),
    "refused": ("was refused", "message"),
    "warned": ("wrote past the lease", "message"),
    "started": ("called dibs: run {fencingToken}", "step"),
    "progress": ("reported progress", "note"),
    "asked": ("asked", "question"),
    "completed": ("handed in a receipt", None),
    "released": ("gave this back", "note"),
    "expired": ("ended the run of {holder}: its lease ran out", None),
    "force_released": ("ended the run of {holder}", "reason"),
    "excused": ("took the blame for a failed run: its runner had a fault", None),
    "late_receipt": ("sent a receipt after losing the lease", None),
    "checked": ("ran the checks: {passed} passed, {failed} failed", None),
    "patched": ("sent the patch on {branch}", None),
    "check_failed": ("sent this back: a check failed", "command"),
    "not_checked": ("stopped waiting for the patch: its runner was lost", None),
    "merged": ("recorded that the patch is on the trunk", "commit"),
    "landing_queued": ("put the patch in line for {trunk}", None),
    "landing_confirmed": ("merged and checked the patch, and was allowed to land it", "commit"),
    "landing_waits": ("could not land the patch yet", "reason"),
    "landing_review": ("asked for a review before the patch lands", None),
    "pull_request_published": ("put the patch in pull request #{number}", None),
    "pull_request_checked": ("looked at the pull request", "reason"),
    "pull_request_closed": ("found pull request #{number} closed, and not merged", None),
    "other_head_merged": ("found that the pull request was merged at another head than the patch's", "head"),
    "conflicted": ("sent this back: it conflicts with the trunk", None),
    "answered": ("answered", "answer"),
    "question_closed": ("closed its own question", "ownWord"),
    "accepted": ("accepted the work", "note"),
    "step_approved": ("approved the next step", "step"),
    "rework": ("sent this back", "note"),
    "retried": ("asked for another try", "note"),
    "marked_done": ("marked this done", "note"),
    "dropped": ("dropped this", "note"),
    "snoozed": ("put this off until later", "note"),
    "returned": ("brought this back to the Inbox", None),
    "stuck": ("found this stuck, and asked for a person", None),
}
_SHOWN_IN_FULL = {"title", "priority", "assignee", "labels", "dueAt", "notBefore", "repeat", "parentId", "dependsOn"}
_KEPT_WHOLE = ("title", "description", *BRIEF.values())


@dataclass(frozen=True, slots=True)
class Rewording:
    name: str
    before: str | None
    after: str | None


@dataclass(frozen=True, slots=True)
class Line:
    seq: int
    type: str
    actor: str
    at: datetime
    did: str
    quote: str | None
    marks: list[str]
    by_agent: bool
    rewordings: list[Rewording]


@dataclass(frozen=True, slots=True)
class History:
    lines: list[Line]
    actors: list[str]


def history(r: Reading, task: Task, actor: str | None, rows: int) -> History:
    of_task = "FROM events WHERE task = %(task)s AND workspace_id = %(ws)s"
    actors = r.values(str, f"SELECT DISTINCT actor {of_task} ORDER BY 1", task=task.number)
    events = r.all(
        SignedEvent,
        f"{EVENTS} AND task = %(task)s AND actor = coalesce(%(by)s, actor) ORDER BY seq DESC LIMIT %(rows)s",
        task=task.number,
        by=actor if actor in actors else None,
        rows=rows,
    )
    return History([_line(event) for event in events], actors)


def _line(signed: SignedEvent) -> Line:
    event = signed.event
    data = event.data or {}
    did, quoted = _SAID.get(event.type, (event.type.replace("_", " "), None))
    did = did.format_map(defaultdict(lambda: "…", data))
    if source := data.get("source"):
        did = f"{'imported this' if event.type == 'created' else did} from {source}"
    elif template := data.get("copyOf"):
        did = f"copied this from {template}"
    elif event.type == "updated":
        did = _edited(data.get("changes", {}))
    elif event.type == "moved" and data.get("from") == data.get("to"):
        did = f"reordered this in {data.get('to')}"
    elif event.type == "moved" and data.get("changes"):
        did = f"{did}, which {_edited(data['changes'])}"
    elif event.type == "commented" and data.get("author"):
        did = f"imported a comment by {data['author']}"
    elif event.type == "completed" and data.get("failed"):
        did = "handed in work that did not succeed"
    elif data.get("toBacklog"):
        did = f"stopped the run of {data.get('holder')}, and put this in Backlog"
    elif data.get("runnerFault"):
        did = "gave this back: its runner has a fault"
    elif data.get("takenOver"):
        did = "took over its own silent run"
    marks = {"override": "Override", "endedRun": "Ended the run", "relayed": f"Relayed for {data.get('by')}"}
    marks |= {"withdrewItem": "Withdrew its Inbox item", "undo": "Undo"}
    marks["importedBy"] = f"Imported by {data.get('importedBy')}"
    return Line(
        event.seq,
        event.type,
        event.actor,
        event.at,
        did,
        data.get(quoted) if quoted else None,
        [text for name, text in marks.items() if data.get(name)],
        signed.actor_kind == AuthorKind.AGENT,
        _rewordings(data.get("changes", {})) if event.type == "updated" else [],
    )


def _rewordings(changes: Json) -> list[Rewording]:
    return [
        Rewording(spoken(name), changes[name].get("from"), changes[name].get("to"))
        for name in _KEPT_WHOLE
        if name in changes
    ]


def _edited(changes: Json) -> str:
    """Such as: set the priority to “high”; changed the scope and outcome."""
    said, named = [], defaultdict(list)
    for name, change in changes.items():
        value = change.get("to")
        if value is not None and name in _SHOWN_IN_FULL:
            said.append(f"set the {spoken(name)} to “{', '.join(value) if isinstance(value, list) else value}”")
        else:
            named["cleared" if value is None else "changed"].append(spoken(name))
    return "; ".join([*said, *(f"{verb} the {listed(names)}" for verb, names in named.items())]) or "edited this"

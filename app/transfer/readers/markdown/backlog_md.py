"""Backlog.md: a Markdown file for each task, with its fields as YAML front matter."""

import re
from pathlib import PurePosixPath

import yaml
from pydantic import JsonValue

from app.transfer.backlog import Backlog, Item, Stage, quoted
from app.transfer.limits import unreadable
from app.transfer.options import Options
from app.transfer.readers.archive import Archive
from app.transfer.readers.dates import Dates
from app.transfer.readers.markdown.outline import FRONT_MATTER
from app.transfer.readers.records import Record
from app.transfer.readers.words import set_priority, stage_of

SOURCE = "Backlog.md"
_TASK_FIELDS = [re.compile(rf"^{name} ?:", re.MULTILINE | re.IGNORECASE) for name in ("id", "title", "status")]
_OTHER_FOLDERS = {"docs", "decisions", "milestones"}
_DETAILS = {"type": "Type", "reporter": "Reporter", "references": "References", "documentation": "Documentation"}
_MARKER = re.compile(r"^<!-- [A-Z_:]+:(?:BEGIN|END) -->\n?", re.MULTILINE)
_FIRST_HEADING = re.compile(r"\A\s*## Description *\n")
# Backlog.md accepts `assignee: @ann`, which YAML does not.
_BARE_MENTION = re.compile(r"(^(?:assignee|reporter): *\[?|^ *- |, )(@[\w.-]+)(?= *(?:[,\]]|$))", re.MULTILINE)
_MAX_BRACKETS = 500


def recognises(text: str) -> bool:
    front = FRONT_MATTER.match(text)
    return front is not None and all(field.search(front[1]) for field in _TASK_FIELDS)


def recognises_folder(archive: Archive, options: Options) -> bool:
    return any(recognises(archive.text(name, options.encoding)) for name in _task_files(archive))


def read(text: str, backlog: Backlog, options: Options) -> None:
    backlog.source = SOURCE
    backlog.add(_item("the file", text, backlog, Dates(backlog, options)))


def read_folder(archive: Archive, backlog: Backlog, options: Options) -> None:
    backlog.source = SOURCE
    dates = Dates(backlog, options)
    project, milestones = "", {}
    for name in archive.files:
        path = PurePosixPath(name)
        if path.name == "config.yml" and path.parent.name in ("", "backlog", ".backlog"):
            project = _fields(archive.text(name, options.encoding), quoted(name)).text("project_name") or project
        elif path.parent.name == "milestones" and path.suffix == ".md":
            if front := FRONT_MATTER.match(archive.text(name, options.encoding)):
                milestone = _fields(front[1], quoted(path.name))
                milestones[milestone.text("id")] = milestone.text("title")
        elif path.suffix == ".md" and _OTHER_FOLDERS.intersection(path.parts[-3:]):
            backlog.left_out["Documents and decisions"] += 1
    taken: set[str] = set()
    for name in _task_files(archive):
        path, text = PurePosixPath(name), archive.text(name, options.encoding)
        if not recognises(text):
            if path.name.lower() != "readme.md":
                backlog.skip(quoted(path.name), "it has no front matter with an id, a title and a status")
            continue
        item = _item(quoted(path.name), text, backlog, dates)
        item.project, item.sprint = project, milestones.get(item.sprint, item.sprint)
        item.archived = _is_archived(name)
        if item.archived and item.ref in taken:
            item.ref = f"archived {item.ref}"
        taken.add(item.ref)
        if path.parent.name == "completed" and item.stage is Stage.OPEN:
            item.stage = Stage.DONE
        backlog.add(item)
    _link_by_number(backlog.items)


def _task_files(archive: Archive) -> list[str]:
    """In the order of their ids. Archived tasks come last, because a newer task may have taken the id of one."""
    names = [name for name in archive.files if name.endswith(".md") and not _OTHER_FOLDERS & set(name.split("/")[-2:])]
    return sorted(names, key=lambda name: (_is_archived(name), _numbers(name.rpartition("/")[2].partition(" ")[0])))


def _is_archived(name: str) -> bool:
    return "archive" in name.split("/")[-3:-1]


def _numbers(task_id: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,9}", task_id)))


def _link_by_number(items: list[Item]) -> None:
    """A link can spell BACK-7 as task-007, since a project can change its prefix and its padding."""
    refs = {_numbers(item.ref): item.ref for item in reversed(items) if not item.ref.lower().startswith("draft")}
    known = {item.ref.lower() for item in items}

    def ref(name: str) -> str:
        return name if name.lower() in known or not _numbers(name) else refs.get(_numbers(name), name)

    for item in items:
        item.parent, item.blocked_by = ref(item.parent), [ref(name) for name in item.blocked_by]


def _item(where: str, text: str, backlog: Backlog, dates: Dates) -> Item:
    _, front, body = FRONT_MATTER.split(text, maxsplit=1)
    fields = _fields(front, where)
    item = Item(
        where,
        title=fields.text("title"),
        ref=fields.text("id"),
        key=fields.text("id"),
        description=_FIRST_HEADING.sub("", _MARKER.sub("", body)),
        status=fields.text("status"),
        stage=stage_of(fields.text("status")),
        labels=fields.texts("labels"),
        assignees=[name.removeprefix("@") for name in fields.texts("assignee")],
        sprint=fields.text("milestone"),
        parent=fields.text("parent_task_id", "parent"),
        blocked_by=fields.texts("dependencies"),
        details={label: ", ".join(fields.texts(name)) for name, label in _DETAILS.items()},
    )
    set_priority(backlog, item, fields.text("priority"))
    item.due = dates.due(item, fields.text("due_date"))
    item.created_at = dates.instant(item, "Created", fields.text("created_date"))
    item.closed_at = dates.instant(item, "Completed", fields.text("completed_date", "updated_date"))
    fields.report_unread(backlog, "ordinal subtasks")
    return item


def _fields(text: str, where: str) -> Record:
    """Each field's text or list of texts. Aliases, which can multiply a small file, and deeper values are ignored."""
    if text.count("[") + text.count("{") > _MAX_BRACKETS:
        raise unreadable(f"The YAML in {where} is nested too deeply.", "Correct its front matter.")
    fields: dict[str, JsonValue] = {}
    name: str | None = None
    entries: list[JsonValue] = []
    depth = 0
    try:
        for event in yaml.parse(_BARE_MENTION.sub(r'\1"\2"', text), Loader=yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            value = event.value if isinstance(event, yaml.ScalarEvent) and event.value not in ("null", "~") else ""
            if depth == 2 and value:
                entries.append(value)
            elif depth == 1 and name is not None:
                fields[name], name, entries = value or entries, None, []
            elif depth == 1 and value:
                name = value
    except yaml.YAMLError as error:
        line = error.problem_mark.line if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark else 0
        message = f"The YAML in {where} is not valid near {quoted(''.join(text.splitlines()[: line + 1][-1:]))}."
        raise unreadable(message, "Correct that line. Text with a colon in it needs quotation marks.") from error
    return Record(fields)

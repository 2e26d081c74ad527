"""Task Master's tasks.json, with or without tags."""

from pydantic import JsonValue

from app.transfer.backlog import Backlog, Item
from app.transfer.limits import MAX_NAME
from app.transfer.options import Options
from app.transfer.readers.records import Record, numbered
from app.transfer.readers.words import set_priority, stage_of


def recognises(first: Record) -> bool:
    return bool(_tags(first))


def read(values: list[JsonValue], backlog: Backlog, options: Options) -> None:
    backlog.source = "Task Master"
    tags = [tag for value in values for tag in _tags(Record(value)).items()]
    for tag, content in tags:
        # Ids restart in every tag, and the default tag's are the ones people know.
        prefix = "" if tag == "master" else f"{tag[:MAX_NAME]}/"
        project = content.record("metadata").text("projectName") or (tag if len(tags) > 1 else "")
        for where, task in numbered(backlog, content.list_of("tasks"), f"{tag} task" if prefix else "task"):
            item = _item(where, task, prefix + task.text("id"), project, backlog)
            item.blocked_by = [prefix + other for other in task.texts("dependencies")]
            _add_subtasks(item, task, prefix, backlog)
            task.report_unread(backlog)


def _tags(document: Record) -> dict[str, Record]:
    if isinstance(document.value("tasks"), list):
        return {"master": document}
    tags = {name: Record(value) for name, value in document.raw.items()}
    return {name: tag for name, tag in tags.items() if isinstance(tag.value("tasks"), list)}


def _add_subtasks(parent: Item, task: Record, prefix: str, backlog: Backlog) -> None:
    subtasks = list(numbered(backlog, task.list_of("subtasks"), f"{parent.where}, subtask"))
    own = f"{task.text('id')}."
    siblings = {subtask.text("id").removeprefix(own) for _, subtask in subtasks}
    for where, subtask in subtasks:
        item = _item(where, subtask, f"{parent.ref}.{subtask.text('id').removeprefix(own)}", parent.project, backlog)
        item.parent = parent.ref
        item.blocked_by = [
            f"{parent.ref}.{other}" if other in siblings else prefix + other for other in subtask.texts("dependencies")
        ]
        subtask.report_unread(backlog, "parentid parenttaskid")


def _item(where: str, task: Record, ref: str, project: str, backlog: Backlog) -> Item:
    item = Item(
        where,
        title=task.text("title"),
        ref=ref if task.text("id") else "",
        key=ref if task.text("id") else "",
        description=task.text("description"),
        status=task.text("status"),
        stage=stage_of(task.text("status")),
        labels=task.texts("tags") + task.texts("labels"),
        assignees=task.texts("assignee"),
        project=project,
    )
    item.add_section("Details", task.text("details"))
    item.add_section("Test strategy", task.text("testStrategy"))
    item.add_section("Acceptance criteria", "\n".join(task.texts("acceptanceCriteria")))
    set_priority(backlog, item, task.text("priority"))
    backlog.add(item)
    return item

"""Recording, reading and correcting what a project remembers."""

from typing import Annotated, ClassVar

from pydantic import Field

from app.claims.rules.fencing import LeasedWrite, carried_lease
from app.core.actors import Scope
from app.core.arguments import Name, Note, Reference, TaskId, WriteArgs, text
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.paging import RankedPageArgs
from app.core.refusals import not_found
from app.core.replies import Reply, clip, lean
from app.core.workspace_paths import workspace_path
from app.db import search_index
from app.db.enums import MemoryKind
from app.db.events import EventType
from app.db.tables.history import Memory
from app.db.transactions import Change, Reading
from app.memory.rules import author_kind, memories_about, recall, remember
from app.tasks.rules.loading import load_task
from app.tasks.rules.references import find_project

Trigger = Annotated[str, text(500)]


class RecordDecision(LeasedWrite):
    synonyms: ClassVar[dict[str, str]] = {"taskId": "id", "decision": "content"}
    unlisted = frozenset({"leaseToken"})

    content: Note
    """What was decided, and why."""
    trigger: Trigger | None = None
    """When it applies."""
    project_id: Reference | None = None
    id: TaskId | None = None
    """The task it came from."""


class GetContext(RankedPageArgs):
    synonyms: ClassVar[dict[str, str]] = {"taskId": "id"}
    unlisted = frozenset({"limit"})

    query: Annotated[str, text(2000)] | None = None
    project_id: Reference | None = None
    id: TaskId | None = None
    """A task to find it for."""
    limit: int = Field(20, ge=1, le=200)


class MemoryWrite(WriteArgs):
    memory_id: Name


class UpdateMemory(MemoryWrite):
    content: Note
    trigger: Trigger | None = None
    """Left out, it is emptied."""


@operation(Scope.WRITE, "POST /memory", grouped=True)
def record_decision(c: Change, args: RecordDecision) -> Reply:
    """Keep a decision for later runs: in its project's memory, or with no project or task, the workspace's."""
    run = carried_lease(c, args, args.id)
    number = args.id if args.id is not None else run.task if run else None
    task = None if number is None else load_task(c, number)
    project_id = find_project(c, args.project_id).id if args.project_id else task.project_id if task else None
    memory_id, new = remember(
        c, MemoryKind.DECISION, args.content, trigger=args.trigger, project_id=project_id, task=number
    )
    if new:
        c.event(EventType.DECIDED, number, memoryId=memory_id, projectId=project_id, content=clip(args.content, 300))
    return lean(memoryId=memory_id, projectId=project_id)


@operation(Scope.READ, "GET /memory")
def get_context(r: Reading, args: GetContext) -> Reply:
    """Decisions and learnings: those most relevant to a query or task, or else the latest."""
    task = None if args.id is None else load_task(r, args.id)
    named = args.project_id or (task.project_id if task else None)
    project = find_project(r, named) if named else None
    project_id = project.id if project else None
    if task:
        about = " ".join([args.query or "", task.title, *task.labels, task.description or ""])
        memories, cut = memories_about(r, project_id, about, args.offset + args.limit + 1)
        reply = args.page("memory", memories[args.offset :], show_memory)
        if cut and "nextCursor" not in reply:
            reply["cut"] = "Older ones may match too. Send a query and no id to rank them all."
    else:
        memories = recall(r, project_id, args.query, args.limit + 1, args.offset, everywhere=project is None)
        reply = args.page("memory", memories, show_memory)
    if project and not args.offset:
        reply["project"] = lean(id=project.id, name=project.name, instructions=project.instructions)
    return reply


@operation(Scope.PERSON, "PUT /memory/{memoryId}", tool=False)
def update_memory(c: Change, args: UpdateMemory) -> Reply:
    """Reword a decision or learning."""
    memory = load_memory(c, args.memory_id, "memoryId")
    if (memory.content, memory.trigger) != (args.content, args.trigger):
        c.update(Memory, memory, content=args.content, trigger=args.trigger)
        search_index.index(c, "memory", memory.id, memory.task, args.trigger or "", args.content)
        c.event(EventType.MEMORY_UPDATED, memoryId=memory.id, content=clip(args.content, 300))
    return {"memory": show_memory(memory)}


@operation(Scope.PERSON, "DELETE /memory/{memoryId}", tool=False, destructive=True)
def forget_memory(c: Change, args: MemoryWrite) -> Reply:
    """Delete a decision or learning, so that no agent is told it again."""
    memory = load_memory(c, args.memory_id, "memoryId")
    c.defer("DELETE FROM memories WHERE id = %(id)s", id=memory.id)
    search_index.unindex_memories(c, [memory.id])
    c.event(EventType.MEMORY_FORGOTTEN, memoryId=memory.id, kind=memory.kind)
    return {"memoryId": memory.id}


def load_memory(r: Reading, memory_id: str, field: str) -> Memory:
    memory = r.one(Memory, "SELECT * FROM memories WHERE id = %(id)s AND workspace_id = %(ws)s", id=memory_id)
    if memory is None:
        raise not_found(field, "There is no such decision or learning.", "Find its id with get_context.")
    return memory


def fetch_memory(r: Reading, memory_id: str) -> Reply:
    memory = load_memory(r, memory_id, "id")
    shown = show_memory(memory)
    return {"text": shown.pop("content"), "title": memory_title(memory), "url": memory_url(r, memory), **shown}


def show_memory(memory: Memory) -> Reply:
    return lean(
        id=memory.id,
        kind=memory.kind,
        trigger=memory.trigger,
        content=memory.content,
        projectId=memory.project_id,
        taskId=memory.task and task_id(memory.task),
        by=memory.author,
        byKind=author_kind(memory),
        at=memory.created_at,
    )


def memory_title(memory: Memory) -> str:
    return clip(" ".join((memory.trigger or memory.content).split()), 120)


def memory_url(r: Reading, memory: Memory) -> str:
    return r.link(workspace_path(r.workspace.id, f"/memory/{memory.id}"))

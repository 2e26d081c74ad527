"""What agents do. Each story leaves the board much as it found it, so it can be told again and again."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from app.accounts.tokens import bearer_of
from app.change import change
from app.core.actors import Caller
from app.core.ids import hashed
from benchmarks.scale.files import attaching
from benchmarks.scale.patches import landing, under_a_runner
from benchmarks.scale.runners import limiting_a_runner
from benchmarks.scale.seed import COMMON, RARE
from benchmarks.scale.visit import Growth, Visit, Who
from benchmarks.stack import new_crew

LOOP_MS = 4
SEARCH_MS = 50


def bare_loop(v: Visit) -> None:
    task = v.call("create_task", has="task", title="A bare task", columnId="Todo", priority="urgent")["task"]["id"]
    run = v.call("start_task", "by id", has="leaseToken", id=task, limit_ms=LOOP_MS)
    v.call("report_progress", has="expiresAt", leaseToken=run["leaseToken"], limit_ms=LOOP_MS)
    v.call("report_progress", "with a note", leaseToken=run["leaseToken"], note="Halfway.", limit_ms=LOOP_MS)
    v.call("start_task", "already held", refused="already_claimed", id=task, limit_ms=LOOP_MS)
    v.call("release_task", leaseToken=run["leaseToken"], note="Not now.", limit_ms=LOOP_MS)
    run = v.call("start_task", "a second run", has="briefing", id=task, limit_ms=LOOP_MS)
    done = v.call("complete_task", leaseToken=run["leaseToken"], outcome="Done.", limit_ms=LOOP_MS)
    assert done["state"] == "done"


def next_door(v: Visit) -> None:
    """A new workspace must not pay for a large one on the same server."""
    token = new_crew(1).agents[0]
    by = Who(Caller(*bearer_of(hashed(token))), token)
    v.call("create_task", "next door", by=by, title="Deploy the invoice", columnId="Todo", labels=["bug"])
    v.call("list_tasks", "next door", by=by, has="tasks", labels=["bug"])
    v.call("search", "next door", by=by, has="results", query=COMMON)
    v.call("get_my_work", "next door", by=by, has="ready")
    v.call("get_board_state", "next door", by=by, has="columns")
    lease = v.call("start_task", "next door", by=by, limit_ms=LOOP_MS)["leaseToken"]
    v.call("complete_task", "next door", by=by, leaseToken=lease, outcome="Done.", limit_ms=LOOP_MS)
    v.call("start_task", "nothing next door", by=by, refused="nothing_ready")


def picking(v: Visit) -> None:
    """Each pick is a task of middling priority, so it is found behind all that are assigned to a person."""
    for note, wish in {"next": {}, "in a project": {"projectId": "Api"}, "by label": {"labels": ["bug"]}}.items():
        text = "Deploy the invoice migration, then test the login cache."
        v.task(title=text, description=text, columnId="Todo", projectId="Api", labels=["bug"])
        run = v.call("start_task", note, has="briefing", limit_ms=LOOP_MS, **wish)  # type: ignore[arg-type]
        learning = {"trigger": "Deploying", "content": f"Lesson {secrets.token_hex(4)}"}
        receipt = {"outcome": text, "artifacts": [{"kind": "commit", "uri": "0" * 40}], "learnings": [learning]}
        v.call("complete_task", "with a learning", leaseToken=run["leaseToken"], limit_ms=LOOP_MS, **receipt)  # type: ignore[arg-type]
    v.call("get_my_work", has="ready")
    v.call("get_my_work", "in a project", projectId="Support")
    v.call("get_my_work", "in an empty project", projectId="Empty")


def finding_nothing(v: Visit) -> None:
    v.call("start_task", "an empty project", refused="nothing_ready", projectId="Empty")
    v.call("start_task", "all assigned to others", refused="nothing_ready", projectId="Support")
    v.call("start_task", "a label that none has", refused="nothing_ready", labels=["unknown"])
    v.call("start_task", "blocked", refused="dependencies_unmet", id=v.board.chain[-1])


def at_the_cap(v: Visit) -> None:
    items = v.arrange("get_board_state")["cap"]["queueSize"]
    with _capped(v, items):
        v.call("start_task", "a full Inbox", refused="attention_queue_full")
        v.call("get_my_work", "a full Inbox", has="inbox")
    with _capped(v, items + 1):
        task = v.task(needsReview=True)
        v.arrange("start_task", id=task)
        v.call("start_task", "no room for a review", refused="attention_queue_full", projectId="Audit")
        v.call("get_my_work", "no room for a review", has="inbox")
        v.arrange("trash_task", by=v.owner, id=task)


@contextmanager
def _capped(v: Visit, items: int) -> Iterator[None]:
    v.call("update_workspace", capItems=items)
    try:
        yield
    finally:
        v.arrange("update_workspace", clear=["capItems"])


def asking(v: Visit) -> None:
    lease = v.lease(needsReview=True)
    asked = v.call("request_input", has="questionId", leaseToken=lease, question="Which?", limit_ms=LOOP_MS)
    v.call("list_inbox", has="items")
    v.call("resolve_item", "an answer", itemId=asked["questionId"], answer="The first.")
    v.call("report_progress", "with an answer", has="answers", leaseToken=lease, limit_ms=LOOP_MS)
    asked = v.arrange("request_input", leaseToken=lease, question="And then?")
    v.call("submit_answer", questionId=asked["questionId"], answer="Never mind.")
    v.call("complete_task", "for review", leaseToken=lease, outcome="Done.", limit_ms=LOOP_MS)
    v.call("resolve_item", "accepted", itemId=v.arrange("list_inbox")["items"][-1]["id"], verdict="accept")


def stepping_in(v: Visit) -> None:
    task = v.task()
    run = v.arrange("start_task", id=task)
    v.arrange("complete_task", leaseToken=run["leaseToken"], outcome="Done.", nextStep="Publish it.")
    v.call("approve_step", id=task, runId=run["runId"])
    v.arrange("complete_task", leaseToken=v.arrange("start_task", id=task)["leaseToken"], outcome="Published.")
    v.call("send_back", id=task, note="It is not there.")
    v.arrange("trash_task", by=v.owner, id=task)
    task = v.task()
    v.arrange("start_task", id=task)
    v.call("force_release", id=task, reason="Wrong task.")
    v.arrange("trash_task", by=v.owner, id=task)


def expiring(v: Visit) -> None:
    task = v.task()
    run = v.arrange("start_task", id=task)
    with change(v.agent.caller) as c:
        c.defer(
            "UPDATE runs SET expires_at = %(at)s, graced = true WHERE id = %(id)s", id=run["runId"], at=c.due_at(c.now)
        )
    assert v.call("fetch", "just as its lease expires", id=task)["state"] == "todo"
    v.arrange("trash_task", id=task)


def in_a_crowd(v: Visit) -> None:
    for note, number, growth in (
        ("2% of the board waits for it", v.board.hub, Growth.WITH_WORK),
        ("2% of the board are its siblings", v.board.subtask, Growth.FLAT),
    ):
        lease = v.arrange("start_task", id=number)["leaseToken"]
        v.call("complete_task", note, leaseToken=lease, outcome="Done.", growth=growth)
        v.call("move_task", note, by=v.owner, id=number, columnId="Backlog", growth=growth)
    v.call("fetch", "2% of the board are its subtasks", has="subtasks", id=v.board.epic)
    siblings = "2% of the board are its siblings"
    task = v.call("create_task", siblings, title="One more", parentId=v.board.epic)["task"]["id"]
    v.call("trash_task", siblings, id=task)
    v.arrange("purge_task", id=task)
    end = v.board.chain[-1]
    task = v.call("create_task", "at the end of the chain", title="Link", dependsOn=[end])["task"]["id"]
    v.call("update_task", "to depend on the chain", id=task, dependsOn=[end, end - 1])
    v.arrange("trash_task", id=task)
    v.arrange("purge_task", id=task)
    loop = {"refused": "dependency_cycle", "id": v.board.chain[0], "dependsOn": [end]}
    v.call("update_task", "to close the chain into a loop", growth=Growth.WITH_WORK, **loop)  # type: ignore[arg-type]


def remembering(v: Visit) -> None:
    memory = v.call("record_decision", content=f"Decision {secrets.token_hex(4)}", projectId="Api")["memoryId"]
    v.call("get_context", has="memory")
    v.call("get_context", "of an empty project", projectId="Empty")
    v.call("get_context", "for a task", has="memory", id=16)
    v.call("get_context", "for a common word", query=COMMON, limit_ms=SEARCH_MS, growth=Growth.WITH_WORK)
    v.call("update_memory", memoryId=memory, content="Decided otherwise.")
    v.call("forget_memory", memoryId=memory)


def searching(v: Visit) -> None:
    queries = {"a common word": COMMON, "a rare word": RARE, "two letters": "de", "three words": "deploy test cache"}
    for note, query in (queries | {"an id": "T-51"}).items():
        v.call("search", note, has="results", query=query, limit_ms=SEARCH_MS, growth=Growth.WITH_WORK)
    for note, project in {"in a project": "Api", "in a young project": "Audit", "in an empty project": "Empty"}.items():
        v.call("search", note, query=COMMON, projectId=project, limit_ms=SEARCH_MS, growth=Growth.WITH_WORK)
    v.call("search", "no match", query=f"{COMMON} nowhere", limit_ms=SEARCH_MS, growth=Growth.WITH_WORK)


STORIES = [bare_loop, next_door, picking, finding_nothing, at_the_cap, asking, stepping_in, expiring, in_a_crowd]
STORIES += [attaching, remembering, searching, under_a_runner, landing, limiting_a_runner]

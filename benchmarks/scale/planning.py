"""Reading and arranging the board, and running the workspace."""

import secrets
from typing import Any

from app.accounts.invitations import Invite, invite, open_invitations
from app.accounts.workspaces import add_member, person_by_email
from app.change import change
from app.insights.audit import LISTS
from benchmarks.scale.visit import Growth, Visit

FILTERS: dict[str, dict[str, Any]] = {
    "newest": {},
    "Todo": {"columnId": "Todo"},
    "Done": {"columnId": "Done"},
    "state done": {"state": "done"},
    "state review": {"state": "review"},
    "a project": {"projectId": "Api"},
    "a project's Todo": {"projectId": "Audit", "columnId": "Todo"},
    "a project's done": {"projectId": "Api", "state": "done"},
    "a sprint": {"sprintId": "Sprint 79"},
    "priority low": {"priority": "low"},
    "a common label": {"labels": ["bug"]},
    "an assignee": {"assignee": "Colleague"},
    "the archive": {"shelf": "archive"},
}
MATCHING_FEW: dict[str, dict[str, Any]] = {
    "an empty project": {"projectId": "Empty"},
    "an empty project's Todo": {"projectId": "Empty", "columnId": "Todo"},
    "an old sprint": {"sprintId": "Sprint 1"},
    "an old label": {"labels": ["legacy"]},
    "an idle assignee": {"assignee": "Owner"},
    "priority urgent": {"priority": "urgent"},
    "the trash": {"shelf": "trash"},
}


def listing(v: Visit) -> None:
    for note, wanted in FILTERS.items():
        v.do("list_tasks", note, has="tasks", **wanted)
    for note, wanted in MATCHING_FEW.items():
        v.do("list_tasks", note, **wanted)
    v.do("list_tasks", "subtasks", has="tasks", parentId=v.board.epic)
    v.do("list_tasks", "a late page", has="tasks", shelf="archive", cursor="60")


def looking_around(v: Visit) -> None:
    v.do("fetch", has="runs", id=11)
    v.do("get_task_history", has="events", id=11)
    v.do("list_events", has="events", after=v.board.size * 5)
    v.do("get_board_state", has="columns")
    v.do("list_columns", has="columns")
    v.do("list_projects", has="projects")
    v.do("list_sprints", has="sprints")
    v.do("get_active_sprint", has="tasks")
    v.do("list_connections", has="connections")
    v.do("list_people", has="people")
    for operation in ("whoami", "get_status", "get_notifications"):
        v.do(operation)


def editing(v: Visit) -> None:
    task = v.task(projectId="Web")
    v.do("update_task", has="task", id=task, title="Renamed", labels=["chore"], dueAt="2031-01-31")
    v.do("add_comment", id=task, body="Mind the cache.")
    v.do("move_task", id=task, columnId="Todo")
    v.do("move_task", "before another", id=task, columnId="Todo", beforeId=v.board.chain[1])
    v.do("add_task_to_sprint", id=task)
    v.do("remove_task_from_sprint", id=task)
    v.do("log_time", id=task, minutes=30)
    v.do("delete_time_log", timeLogId=v.do("list_time_logs", id=task)["timeLogs"][0]["id"])
    v.do("archive_task", id=task)
    v.do("restore_task", id=task)
    v.do("trash_task", id=task)
    v.do("purge_task", has="purged", id=task)


def a_short_project(v: Visit) -> None:
    name = f"Project {secrets.token_hex(4)}"
    project = v.do("create_project", name=name)["project"]["id"]
    v.do("update_project", projectId=project, description="Short-lived.")
    v.do("initialize_board", projects=[{"name": name}])
    steps = [
        {"title": f"Step {n}", "ref": f"s{n}", "dependsOn": [f"s{n - 1}"][:n], "projectId": name} for n in range(5)
    ]
    tasks = [task["id"] for task in v.do("bulk_create_tasks", has="tasks", tasks=steps)["tasks"]]
    v.arrange("move_task", by=v.owner, id=tasks[0], columnId="Done")
    v.do("archive_done_tasks", has="archived", projectId=project)
    v.do("delete_project", has="tasks", projectId=project)
    for task in tasks:
        v.arrange("trash_task", id=task)
    v.do("empty_trash", has="purged")


def sprinting(v: Visit) -> None:
    spare = v.do("create_sprint", name=f"Spare {secrets.token_hex(4)}")["sprint"]["id"]
    v.do("update_sprint", sprintId=spare, goal="Ship.")
    old = v.do("complete_sprint", has="carriedOver", by=v.owner, carryTo=spare)["sprint"]["id"]
    v.do("start_sprint", sprintId=spare)
    v.do("delete_sprint", sprintId=old)
    v.arrange("update_sprint", sprintId=spare, name="Sprint 79")


def administering(v: Visit) -> None:
    v.do("create_column", name="Spare", kind="todo")
    v.do("update_column", columnId="Spare", position=1)
    v.do("delete_column", columnId="Spare", growth=Growth.WITH_WORK)
    v.do("set_notifications", expired="off")
    connection = v.connect("Spare", "write").caller.actor_id
    v.do("update_connection", id=connection, scope="read")
    v.do("disconnect", id=connection)
    with change(v.owner.caller) as c:
        guest = add_member(c, person_by_email(c, f"guest-{v.board.size}@example.com", "Guest"), "member")
        invite(c, Invite())
        invitation = open_invitations(c)[0].id
    v.do("set_role", id=guest, role="viewer")
    v.do("remove_person", id=guest)
    v.do("withdraw_invitation", id=invitation)


def hooking_up(v: Visit) -> None:
    hook = v.do("create_webhook", url=f"{v.url}/healthz")["webhook"]["id"]
    v.do("list_webhooks", has="webhooks")
    v.do("get_webhook", has="webhook", webhookId=hook)
    delivery = v.do("test_webhook", webhookId=hook)["deliveryId"]
    v.do("list_deliveries", has="deliveries", webhookId=hook)
    v.do("retry_delivery", webhookId=hook, deliveryId=delivery)
    v.page("/settings/webhooks", "127.0.0.1")
    v.page(f"/settings/webhooks/{hook}", "127.0.0.1", "/settings/webhooks/ID")
    v.do("update_webhook", webhookId=hook, paused=True)
    v.do("remove_webhook", webhookId=hook)


def auditing(v: Visit) -> None:
    v.do("get_insights", "a week", has="runs", growth=Growth.WITH_WORK)
    for kind in LISTS:
        v.do("list_audit", f"a week's {kind}", kind=kind, growth=Growth.WITH_WORK)


def auditing_a_year(v: Visit) -> None:
    v.do("get_insights", "a year", has="runs", days=365, growth=Growth.WITH_WORK)
    v.do("list_audit", "a year's runs", has="rows", kind="runs", days=365, growth=Growth.WITH_WORK)


STORIES = [listing, looking_around, editing, a_short_project, sprinting, administering, hooking_up, auditing]
STORIES += [auditing_a_year]

"""Reading and arranging the board, and running the workspace."""

import secrets

from app.accounts.invitations import Invite, invite, open_invitations
from app.accounts.workspaces import add_member, person_by_email
from app.change import change
from app.db.tables.base import Json
from app.insights.audit import LISTS
from benchmarks.scale.schedules import catching_up, scheduling, telling_teammates
from benchmarks.scale.visit import Growth, Visit

FILTERS: dict[str, Json] = {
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
MATCHING_FEW: dict[str, Json] = {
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
        v.call("list_tasks", note, has="tasks", **wanted)
    for note, wanted in MATCHING_FEW.items():
        v.call("list_tasks", note, **wanted)
    v.call("list_tasks", "subtasks", has="tasks", parentId=v.board.epic)
    v.call("list_tasks", "a late page", has="tasks", shelf="archive", cursor="60")


def looking_around(v: Visit) -> None:
    v.call("fetch", has="runs", id=11)
    v.call("get_task_history", has="events", id=11)
    v.call("list_events", has="events", after=v.board.size * 5)
    v.call("get_board_state", has="columns")
    v.call("list_columns", has="columns")
    v.call("list_projects", has="projects")
    v.call("list_sprints", has="sprints")
    v.call("get_active_sprint", has="tasks")
    v.call("list_connections", has="connections")
    v.call("list_people", has="people")
    for operation in ("whoami", "get_status", "get_notifications"):
        v.call(operation)


def editing(v: Visit) -> None:
    task = v.task(projectId="Web")
    v.call("update_task", has="task", id=task, title="Renamed", labels=["chore"], dueAt="2031-01-31")
    v.call("add_comment", id=task, body="Mind the cache.")
    v.call("move_task", id=task, columnId="Todo")
    v.call("move_task", "before another", id=task, columnId="Todo", beforeId=v.board.chain[1])
    v.call("add_task_to_sprint", id=task)
    v.call("remove_task_from_sprint", id=task)
    v.call("log_time", id=task, minutes=30)
    v.call("delete_time_log", timeLogId=v.call("list_time_logs", id=task)["timeLogs"][0]["id"])
    v.call("archive_task", id=task)
    v.call("restore_task", by=v.owner, id=task)
    v.call("trash_task", id=task)
    v.call("purge_task", has="purged", id=task)


def a_short_project(v: Visit) -> None:
    name = f"Project {secrets.token_hex(4)}"
    project = v.call("create_project", name=name)["project"]["id"]
    v.call("update_project", projectId=project, description="Short-lived.")
    v.call("initialize_board", projects=[{"name": name}])
    steps = [
        {"title": f"Step {n}", "ref": f"s{n}", "dependsOn": [f"s{n - 1}"][:n], "projectId": name} for n in range(5)
    ]
    tasks = [task["id"] for task in v.call("bulk_create_tasks", has="tasks", tasks=steps)["tasks"]]
    v.arrange("move_task", by=v.owner, id=tasks[0], columnId="Done")
    v.call("archive_done_tasks", has="archived", projectId=project)
    v.call("delete_project", has="tasks", projectId=project)
    for task in tasks:
        v.arrange("trash_task", id=task)
    v.call("empty_trash", has="purged")


def sprinting(v: Visit) -> None:
    spare = v.call("create_sprint", name=f"Spare {secrets.token_hex(4)}")["sprint"]["id"]
    v.call("update_sprint", sprintId=spare, goal="Ship.")
    old = v.call("complete_sprint", has="carriedOver", by=v.owner, carryTo=spare)["sprint"]["id"]
    v.call("start_sprint", sprintId=spare)
    v.call("delete_sprint", sprintId=old)
    v.arrange("update_sprint", sprintId=spare, name="Sprint 79")


def administering(v: Visit) -> None:
    v.call("create_column", name="Spare", kind="todo")
    v.call("update_column", columnId="Spare", position=1)
    v.call("delete_column", columnId="Spare", growth=Growth.WITH_WORK)
    v.call("set_notifications", expired="off")
    connection = v.connect("Spare", "write").caller.actor_id
    v.call("update_connection", id=connection, scope="read")
    v.call("disconnect", id=connection)
    with change(v.owner.caller) as c:
        guest = add_member(c, person_by_email(c, f"guest-{v.board.size}@example.com", "Guest"), "member")
        invite(c, Invite())
        invitation = open_invitations(c)[0].id
    v.call("set_role", id=guest, role="viewer")
    v.call("remove_person", id=guest)
    v.call("withdraw_invitation", id=invitation)


def hooking_up(v: Visit) -> None:
    hook = v.call("create_webhook", url=f"{v.url}/healthz")["webhook"]["id"]
    v.call("list_webhooks", has="webhooks")
    v.call("get_webhook", has="webhook", webhookId=hook)
    delivery = v.call("test_webhook", webhookId=hook)["deliveryId"]
    v.call("list_deliveries", has="deliveries", webhookId=hook)
    v.call("retry_delivery", webhookId=hook, deliveryId=delivery)
    v.page("/settings/webhooks", "127.0.0.1")
    v.page(f"/settings/webhooks/{hook}", "127.0.0.1", "/settings/webhooks/ID")
    v.call("update_webhook", webhookId=hook, paused=True)
    v.call("remove_webhook", webhookId=hook)


def auditing(v: Visit) -> None:
    v.call("get_insights", "a week", has="runs", growth=Growth.WITH_WORK)
    for kind in LISTS:
        v.call("list_audit", f"a week's {kind}", kind=kind, growth=Growth.WITH_WORK)


def auditing_a_year(v: Visit) -> None:
    v.call("get_insights", "a year", has="runs", days=365, growth=Growth.WITH_WORK)
    v.call("list_audit", "a year's runs", has="rows", kind="runs", days=365, growth=Growth.WITH_WORK)


STORIES = [listing, looking_around, editing, a_short_project, sprinting, administering, hooking_up, auditing]
STORIES += [auditing_a_year]
STORIES += [scheduling, telling_teammates, catching_up]

"""The demo's workspace: its people, its agents' tokens, and the project in story.toml."""

import time
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from app.accounts.links import sign_in_link
from app.accounts.tokens import add_connection, issue_token
from app.accounts.workspaces import add_member, create_workspace, person_by_email
from app.change import change
from app.core.actors import Caller
from app.db.sql import database, transaction
from app.dispatch import call
from app.inbox.rules.cap import ITEMS_ALONE

AGENTS = ("Scripted builder", "Scripted fixer", "Scripted writer", "Scripted tester", "Scripted crasher")
CODER = "Scripted coder"

Story = dict[str, Any]


@dataclass(frozen=True)
class Seeded:
    owner_link: str
    viewer_link: str
    tokens: dict[str, str]
    scripts: dict[str, Story]
    """By task id."""
    coder_token: str


def read_story(staging: str) -> Story:
    text = Path(__file__).with_name("story.toml").read_text(encoding="utf-8")
    return tomllib.loads(text.replace("{staging}", staging))


def seed_workspace(story: Story, code: Story | None) -> Seeded:
    with transaction() as sql:
        workspace_id = create_workspace(sql, story["workspace"])
    with change(Caller(workspace_id)) as c:
        owner = person_by_email(c, "owner@example.com", "Owner")
        viewer = person_by_email(c, "viewer@example.com", "Viewer")
        member_id = add_member(c, owner, "owner")
        add_member(c, viewer, "viewer")
        tokens = {name: issue_token(c, add_connection(c, member_id, name, "write")) for name in AGENTS}
        coder_token = issue_token(c, add_connection(c, member_id, CODER, "write"))
    scripts = _plan(Caller(workspace_id, member_id), story)
    if code:
        _plan_code(Caller(workspace_id, member_id), code)
    return Seeded(sign_in_link(owner.id), sign_in_link(viewer.id), tokens, scripts, coder_token)


def wait_for_sign_in(seconds: float) -> None:
    """The race is over in a moment, so it waits a while for someone to sign in."""
    _wait_for("SELECT FROM devices", seconds)


def wait_for_first_review(seconds: float) -> None:
    """So that the diff is the first thing in the Inbox, and is not kept out by a full one."""
    _wait_for("SELECT FROM items", seconds)


def _wait_for(statement: str, seconds: float) -> None:
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        with database() as sql:
            if sql.exists(statement):
                return
        time.sleep(0.25)


def _plan_code(owner: Caller, code: Story) -> None:
    call(owner, "create_project", code["project"])
    place = {"projectId": code["project"]["name"], "columnId": "Todo"}
    call(owner, "bulk_create_tasks", {"tasks": [_without_script(task) | place for task in code["tasks"]]})
    # The diff takes a place of its own, beside those that the other agents' story fills.
    call(owner, "update_workspace", {"capItems": ITEMS_ALONE + 1})


def _without_script(task: Story) -> Story:
    return {name: value for name, value in task.items() if name != "script"}


def _plan(owner: Caller, story: Story) -> dict[str, Story]:
    call(owner, "create_project", story["project"])
    in_project = {"projectId": story["project"]["name"]}
    for decision in story["decisions"]:
        call(owner, "record_decision", decision | in_project)
    sprint = {"sprintId": call(owner, "create_sprint", story["sprint"])["sprint"]["id"]}
    call(owner, "start_sprint", sprint)

    tasks = [
        _without_script(task) | in_project | ({} if "columnId" in task else {"columnId": "Todo", **sprint})
        for task in story["tasks"]
    ]
    made = call(owner, "bulk_create_tasks", {"tasks": tasks})["tasks"]
    return {task["id"]: written.get("script", {}) for task, written in zip(made, story["tasks"], strict=True)}

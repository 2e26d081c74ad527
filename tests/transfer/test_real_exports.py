"""Files that the trackers really wrote, against facts that a separate script counted."""

import json
import re
from collections import Counter
from datetime import datetime

from app.tasks.rules.loading import due
from app.transfer.readers.archive import Archive
from tests.team import Team
from tests.transfer.moving import count, counts, imported, refused
from tests.transfer.samples import backlog_of

PRIORITIES = {0: "urgent", 1: "high", 2: "medium", 3: "low", 4: "low"}
_ROWS = """SELECT t.*, o.ref FROM tasks t JOIN origins o ON (o.workspace_id, o.task) = (t.workspace_id, t.number)
           WHERE t.workspace_id = %(ws)s ORDER BY number"""
# These describe the file, and leave no trace of their own on a board.
ABOUT_THE_FILE = {"valid_json", "open_cards_in_archived_lists", "tasks_database_pages"}


def measured(team, name, everything, report):
    rows = [row for row in everything if not (name.startswith("taskmaster") and row.parent)]
    subtasks = [row for row in everything if row.parent]
    keys = {row.number: row.source_key for row in everything}
    links = team.rows("SELECT * FROM dependencies WHERE workspace_id = %(ws)s")
    of_subtasks = sum(link.task in {row.number for row in subtasks} for link in links)
    states = Counter(row.state for row in rows)
    text = "\n".join(row.description or "" for row in rows)
    empty = sum(each["count"] for each in report.get("leftOut", []) if each["what"] == "Empty checklists")
    return {
        "tasks": len(rows),
        "by_status": dict(Counter(row.source_status for row in rows)),
        "lists": len({row.source_status for row in rows}),
        "untitled": sum(row.title == "Untitled" for row in rows),
        "with_due": sum(bool(row.due_at) for row in rows),
        **dict.fromkeys(("done", "closed"), states["done"]),
        "due_complete": sum(row.state == "done" and row.source_status != "Complete" for row in rows),
        "canceled": states["dropped"],
        "done_by_status_category": sum(bool(row.finished_at) for row in rows),
        "with_resolution": text.count("**Resolution:**"),
        "archived": sum(bool(row.archived_at) for row in rows),
        **dict.fromkeys(("with_parent", "parent_in_file", "subtasks"), len(subtasks)),
        "subtasks_done": sum(row.state == "done" for row in subtasks),
        "with_sprint": sum(bool(row.sprint_id) for row in rows),
        "in_several_sprints": text.count("**Earlier sprints:**"),
        "with_estimate": text.count("**Estimate:**"),
        "adf_descriptions": sum(not (row.description or "- **").startswith("- **") for row in rows),
        "checklists": empty + len(re.findall(r"^### .*\n\n- \[[ x]\] ", text, re.MULTILINE)),
        "check_items": text.count("- [x] ") + text.count("- [ ] "),
        "check_items_complete": text.count("- [x] "),
        **dict.fromkeys(("comments", "comments_on_cards_in_file", "comments_by_badges"), count(team, "comments")),
        **dict.fromkeys(("blocking_links", "blocking_links_both_ends_in_file"), len(links)),
        "links_by_type": {"blocks": len(links)},
        "task_dependencies": len(links) - of_subtasks,
        "subtask_dependencies": of_subtasks,
        "links": [{"blocker": keys[link.depends_on], "blocked": keys[link.task]} for link in links],
    }


def check_spot(spot, rows):
    key = str(spot.get("id", spot.get("card_id", "")))
    row = next(row for row in rows if (key in (row.source_key, row.ref) if key else row.title == spot["title"]))
    found = {
        "title": row.title,
        "status": row.source_status,
        "labels": sorted(row.labels),
        "priority": row.priority,
        "due": due(row) and str(due(row)),
        "due_instant": row.due_at,
        "due_complete": row.state == "done",
        "archived": bool(row.archived_at),
    }
    as_stored = {
        "labels": sorted,
        "priority": lambda name: PRIORITIES.get(name, str(name).lower()),
        "due_instant": lambda text: text and datetime.fromisoformat(text),
    }
    wanted = {fact: as_stored.get(fact, lambda same: same)(value) for fact, value in spot.items()}
    if wanted.pop("list_archived", False):
        wanted["archived"] = True
    facts = wanted.keys() - {"id", "card_id"}
    assert {fact: found[fact] for fact in facts} == {fact: wanted[fact] for fact in facts}


def check_zip(data, facts):
    assert Counter(name.rpartition(".")[2] for name in Archive(data).files) == facts["files"]
    databases = backlog_of(data).databases
    rows = {name: len(backlog_of(data, databases=[name]).items) for name in databases}
    assert rows == facts["rows_by_database"]


def test_real_files_match_their_facts(services, exports):
    for name, entry in json.loads((exports / "expected.json").read_text(encoding="utf-8")).items():
        facts, team, data = entry["facts"], Team(), (exports / name).read_bytes()
        agent, options = team.agent(scope="write"), {}
        if facts.get("valid_json") is False:
            assert "not valid JSON at line" in refused(agent, data).message
            continue
        if "not-utf8" in name:
            assert "not UTF-8 text: line 2" in refused(agent, data).message
            options = {"encoding": "windows-1252"}
        if "tasks_database" in facts:
            check_zip(data, facts)
            facts = facts["tasks_database"]
        created = (facts["tasks"] + facts.get("subtasks", 0), 0, 0)
        assert counts(imported(agent, data, dryRun=True, **options)) == created, name
        report = imported(agent, data, **options)
        assert counts(report) == created, name
        assert counts(imported(agent, data, **options)) == created[::-1], name
        rows = team.rows(_ROWS)
        found = measured(team, name, rows, report)
        if example := facts.pop("blocking_link_example", None):
            assert example in found["links"]
        for spot in facts.pop("spot_checks"):
            check_spot(spot, rows)
        wanted = {fact: value for fact, value in facts.items() if fact not in ABOUT_THE_FILE}
        assert {fact: found[fact] for fact in wanted} == wanted, name

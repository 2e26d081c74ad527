"""Files that the trackers really wrote, against facts that a separate script counted."""

import json
from collections import Counter
from datetime import datetime

from app.rules.tasks import due
from tests.team import Team
from tests.transfer.moving import count, counts, imported, refused

PRIORITIES = {0: "urgent", 1: "high", 2: "medium", 3: "low", 4: "low"}


def measured(team, rows):
    finished = sum(bool(row.finished_at) for row in rows)
    states = Counter(row.state for row in rows)
    boxes = "\n".join(row.description or "" for row in rows)
    return {
        "tasks": len(rows),
        "by_status": dict(Counter(row.source_status for row in rows)),
        "with_due": sum(bool(row.due_at) for row in rows),
        "done": states["done"],
        "closed": states["done"],
        "canceled": states["dropped"],
        "done_by_status_category": finished,
        "archived": sum(bool(row.archived_at) for row in rows),
        "with_parent": sum(bool(row.parent) for row in rows),
        "with_sprint": sum(bool(row.sprint_id) for row in rows),
        "with_estimate": boxes.count("**Estimate:**"),
        "check_items_complete": boxes.count("- [x] "),
        "comments": count(team, "comments"),
        "blocking_links": count(team, "dependencies"),
    }


def check_spot(spot, rows):
    key = str(spot.get("id", ""))
    [row, *_] = [row for row in rows if row.source_key == key or (not key and row.title == spot["title"])]
    assert (row.title, row.source_status) == (spot["title"], spot["status"])
    assert sorted(row.labels) == sorted(spot.get("labels", row.labels))
    if "priority" in spot:
        assert row.priority == PRIORITIES.get(spot["priority"], str(spot["priority"]).lower())
    if "due" in spot:
        assert (due(row) and str(due(row))) == spot["due"]
    if "due_instant" in spot:
        assert row.due_at == (spot["due_instant"] and datetime.fromisoformat(spot["due_instant"]))


def test_real_files_match_their_facts(services, exports):
    for name, entry in json.loads((exports / "expected.json").read_text(encoding="utf-8")).items():
        facts, team, data = entry["facts"].get("tasks_database", entry["facts"]), Team(), (exports / name).read_bytes()
        agent = team.agent(scope="write")
        if facts.get("valid_json") is False:
            assert "not valid JSON at line" in refused(agent, data).message
            continue
        report = imported(agent, data)
        rows = team.rows("SELECT * FROM tasks WHERE workspace_id = %(ws)s ORDER BY number")
        assert counts(report) == (facts["tasks"] + facts.get("subtasks", 0), 0, 0), name
        assert counts(imported(agent, data)) == (0, 0, len(rows)), name
        if "subtasks" in facts:
            assert count(team, "dependencies") == facts["task_dependencies"] + facts["subtask_dependencies"], name
            rows = [row for row in rows if not row.parent]
        found = {fact: value for fact, value in measured(team, rows).items() if fact in facts}
        assert found == {fact: facts[fact] for fact in found}, name
        for spot in facts["spot_checks"]:
            if "title" in spot:
                check_spot(spot, rows)

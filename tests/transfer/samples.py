"""Small files in each source's format, and a way to read them."""

import io
import json
import zipfile

import pytest

from app.core.refusals import Refusal
from app.transfer.options import Options
from app.transfer.readers.recognise import read

LINEAR = """\
ID,Team,Title,Description,Status,Estimate,Priority,Project,Assignee,Labels,Cycle Number,Cycle Name,\
Cycle Start,Cycle End,Created,Started,Completed,Canceled,Archived,Due Date,Parent issue,Blocked by,Roadmaps
ENG-1,Core,Plan the launch,"'- [X] Pick a date",Baking,3,Urgent,Launch,owner@example.com,"Docs, Web",4,,\
Mon Mar 02 2026 05:00:00 GMT+0000 (GMT),Mon Mar 16 2026 04:00:00 GMT+0000 (GMT),2026-01-05T10:00:00.000Z,\
2026-01-06T10:00:00.000Z,,,,Mon Mar 09 2026 21:00:00 GMT+0000 (GMT+00:00),,,Spring
ENG-2,Core,Write the guide,,Out the door,,No priority,Launch,,,,,,,2026-01-06T10:00:00.000Z,,\
2026-02-01T10:00:00.000Z,,2026-03-01T10:00:00.000Z,,ENG-1,,
ENG-3,Core,Print flyers,,Canceled,,Low,,,,,,,,2026-01-07T10:00:00.000Z,,,2026-01-08T10:00:00.000Z,,,,ENG-2,
"""

JIRA = """\
Summary,Issue key,Issue id,Status,Status Category,Resolution,Priority,Assignee,Assignee Id,Created,\
Due date,Labels,Labels,Description,Original estimate,Σ Original Estimate,Inward issue link (Blocks),\
Outward issue link (Blocks),Sprint,Sprint,Comment,Parent,Log Work
Add the form,WEB-2,10002,Deploy,In Progress,Done,Highest,Member,acc-1,20/Jul/23 3:25 PM,01/Aug/23 \
12:00 AM,ui,forms,"h2. Goal
* a *bold* form",7200,9000,WEB-3,,Sprint 1,Sprint 2,21/Jul/23 9:00 AM;acc-1;Looks fine; ship it,10001,;x;y;60
Checkout,WEB-1,10001,Live,Done,Done,Medium,,,19/Jul/23 1:00 PM,,,,,,,,,,,,,
Pick a library,WEB-3,10003,Closed,Done,Won't Do,Lowest,,,19/Jul/23 2:00 PM,,,,,,,,WEB-2,,,,,
"""

PLAIN = """\
Title,Status,Priority,Due,Tags,Estimate,Depends on,Customer
Write the guide,In progress,High,2026-03-14,"docs, launch",1h 30m,,Acme
Review the guide,Todo,low,2026-03-02,docs,,Write the guide,
Book the room,Done,,,,,,
"""

TRELLO = {
    "name": "Launch",
    "lists": [
        {"id": "l2", "name": "Done 🎉", "pos": 2},
        {"id": "l1", "name": "Ideas", "pos": 1},
        {"id": "l3", "name": "Old", "pos": 3, "closed": True},
    ],
    "members": [{"id": "m1", "fullName": "Member"}],
    "cards": [
        {"id": "c3", "name": "Fax the press", "idList": "l3", "pos": 1},
        {"id": "c2", "name": "Pick a name", "idList": "l2", "pos": 1},
        {
            "id": "c1",
            "shortLink": "aB3dE5gH",
            "name": "Draw a logo",
            "desc": "Keep it simple.",
            "idList": "l1",
            "pos": 1,
            "due": "2026-03-14T16:30:00.000Z",
            "email": "secret-address@example.com",
            "idMembers": ["m1", "gone"],
            "labels": [{"name": "Design", "color": "ultraviolet"}, {"name": "", "color": "green"}],
            "badges": {"comments": 5},
        },
    ],
    "checklists": [
        {
            "idCard": "c1",
            "name": "Steps",
            "checkItems": [
                {"name": "Ink", "state": "incomplete", "pos": 2},
                {"name": "Sketch", "state": "complete", "pos": 1},
            ],
        },
        {"idCard": "gone", "name": "Orphan", "checkItems": []},
    ],
    "actions": [
        {
            "type": "commentCard",
            "date": f"2026-01-0{day}T10:00:00.000Z",
            "memberCreator": {"fullName": "Member"},
            "data": {"card": {"id": "c1"}, "text": text},
        }
        for day, text in ((2, "Second"), (1, "First"))
    ],
}

JIRA_SEARCH = {
    "isLast": False,
    "issues": [
        {
            "key": "WEB-7",
            "fields": {
                "summary": "Fix sign-in",
                "status": {"name": "Building", "statusCategory": {"key": "indeterminate"}},
                "description": {
                    "type": "doc",
                    "content": [{"type": "paragraph", "content": [{"type": "text", "text": "It loops."}]}],
                },
                "duedate": "2026-03-14",
                "timeoriginalestimate": 5400,
                "parent": {"key": "WEB-1"},
                "customfield_10020": [{"name": "Sprint 9", "boardId": 1}],
                "issuelinks": [
                    {"type": {"name": "Blocks"}, "inwardIssue": {"key": "WEB-3"}},
                    {"type": {"name": "Relates"}, "outwardIssue": {"key": "WEB-2"}},
                ],
                "comment": {
                    "total": 1,
                    "comments": [
                        {
                            "author": {"displayName": "Member"},
                            "body": "*Seen*",
                            "created": "2026-03-03T13:40:01.000+0100",
                        }
                    ],
                },
            },
        }
    ],
}

GITHUB = [
    {
        "number": number,
        "title": title,
        "state": state,
        "stateReason": reason,
        "url": f"https://github.com/example/site/issues/{number}",
        "labels": [{"name": "bug"}],
        "milestone": {"title": "v1", "dueOn": "2026-04-01T00:00:00Z"},
        "blockedBy": {"nodes": [{"number": 2}] if number == 1 else []},
        "comments": [{"author": {"login": "member"}, "body": "Same here", "createdAt": "2026-01-02T10:00:00Z"}],
    }
    for number, title, state, reason in (
        (1, "Crash on save", "OPEN", "REOPENED"),
        (2, "Slow start", "CLOSED", "COMPLETED"),
        (3, "Add a mascot", "CLOSED", "NOT_PLANNED"),
    )
]

BEADS = "\n".join(
    json.dumps({"issue_type": "task", "status": "open", **bead})
    for bead in (
        {"id": "bd-a", "title": "Parser", "priority": 0, "design": "Top down", "estimated_minutes": 45},
        {"id": "bd-a.1", "title": "Lexer", "priority": 4, "status": "closed"},
        {
            "id": "bd-b",
            "title": "Printer",
            "due_at": "2026-03-14T09:00:00.123456789-05:00",
            "dependencies": [
                {"depends_on_id": "bd-a", "type": "blocks"},
                {"depends_on_id": "bd-a.1", "type": "discovered-from"},
            ],
        },
        {"id": "bd-c", "title": "Deleted", "status": "tombstone"},
    )
)

TASK_MASTER = {
    "master": {
        "tasks": [
            {"id": 1, "title": "Set up", "status": "done", "details": "Use uv."},
            {
                "id": 2,
                "title": "Build",
                "status": "pending",
                "priority": "critical",
                "dependencies": [1],
                "subtasks": [
                    {"id": 1, "title": "Models", "status": "cancelled"},
                    {"id": 2, "title": "Views", "status": "pending", "dependencies": [1]},
                    {"id": 3, "title": "Styles", "status": "pending", "dependencies": ["2.2"]},
                ],
            },
        ]
    },
    "mobile": {"tasks": [{"id": 1, "title": "Port"}, {"id": 2, "title": "Publish", "dependencies": ["1"]}]},
}


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def notion_id(digit):
    return str(digit) * 32


NOTION_FILES = {
    f"Home/Tasks {notion_id(1)}.csv": "What,Status\nPlan,Done\n",
    f"Home/Tasks {notion_id(1)}_all.csv": (
        "\ufeffStatus,What,Due,Blocked By\r\n"
        'Done 🙌,"Plan, then act","April 23, 2024 → May 22, 2024",\r\n'
        "50% Complete,Review,,\r\n"
        'Not started,Review,,"Plan, then act '
        f'(Tasks%20{notion_id(1)}/Plan%20{notion_id(2)}.md)"\r\n'
    ),
    f"Home/Tasks {notion_id(1)}/Plan {notion_id(2)}.md": "# Plan, then act\n\nStatus: Done 🙌\n\n- [x]  Think",
    f"Home/Tasks {notion_id(1)}/Review {notion_id(3)}.md": "# Review\n\nStatus: Not started\n\nThe second.",
    f"Home/Tasks {notion_id(1)}/Review {notion_id(4)}.md": "# Review\n\nStatus: 50% Complete\n\nThe first.",
    f"Home/Linked/Tasks {notion_id(5)}.csv": "What,Status\nReview,Not started\n",
    f"Home/Projects {notion_id(6)}_all.csv": "Project name,Status\nLaunch,Planning\n",
    f"__MACOSX/Home/._Tasks {notion_id(1)}_all.csv": b"\x00\x05\xff",
}
NOTION = zipped({"Export-Part-1.zip": zipped(NOTION_FILES)})

SPEC_KIT = """\
# Tasks: Paint the shed

## Format: `[ID] [P?] [Story] Description`
- **[P]**: Can run in parallel

## Phase 1: Setup

- [x] T001 Buy paint
- [ ] T002 [P] Buy brushes

---

## Phase 2: Walls (Priority: P1)

**Goal**: Green walls

### Preparation

- [ ] T003 [P] [US1] Sand `north/**` and `south/**`
- [ ] T004 [US1] Prime
- [ ] T005 [US1] Paint (depends on T003-T004)

**Checkpoint**: No wood shows

## Dependencies & Execution Order

### Phase 2
- T003 blocks T004
- T002 can run in parallel, before T001

## Validation Checklist
- [ ] Every wall has a task
"""

BACKLOG_MD = zipped(
    {
        "backlog/config.yml": 'project_name: "Shed"\nstatuses: ["To Do", "Done"]\n',
        "backlog/tasks/task-2 - Paint.md": (
            "---\nid: TASK-2\ntitle: >-\n  Paint:\n  twice\nstatus: To Do\nassignee: [@ann]\nlabels:\n  - garden\n"
            "  - no\nmilestone: m-1\ndependencies: [task-010]\npriority: high\n---\n\n## Description\n\n"
            "<!-- SECTION:DESCRIPTION:BEGIN -->\nGreen.\n<!-- SECTION:DESCRIPTION:END -->\n\n"
            "## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 No wood shows\n<!-- AC:END -->\n"
        ),
        "backlog/completed/task-10 - Sand.md": (
            "---\nid: TASK-10\ntitle: Sand\nstatus: Done\nupdated_date: '2023-05-01 10:00'\nparent_task_id: TASK-2\n---"
        ),
        "backlog/archive/tasks/task-1 - Old.md": "---\nid: TASK-1\ntitle: Old\nstatus: To Do\n---\n",
        "backlog/milestones/m-1 - spring.md": "---\nid: m-1\ntitle: Spring\n---\n",
        "backlog/decisions/decision-1 - Green.md": "---\nid: decision-1\ntitle: Green\nstatus: accepted\n---\n",
        "backlog/tasks/readme.md": "# Tasks\n",
    }
)

TODOIST = """\
TYPE,CONTENT,DESCRIPTION,PRIORITY,INDENT,AUTHOR,RESPONSIBLE,DATE,DATE_LANG,TIMEZONE,DURATION,DURATION_UNIT,DEADLINE
meta,view_style=list,,,,,,,,,,,
task,Paint @garden,,1,1,Ann (1),,Mar 14 2026 9:00,en,Europe/Berlin,30,minute,
note,The tin is empty,,,,Ann (1),,,,,,,
task,Buy brushes,,4,2,Ann (1),Bo (2),,en,Europe/Berlin,,None,2026-03-01
,,,,,,,,,,,,
section,Weekly,,,,,,,,,,,
task,Water the ferns,,2,1,Ann (1),,every monday,en,Europe/Berlin,,None,
"""

CLICKUP = """\
Task ID,Task Name,Task Content,Status,Date Created,Due Date,Due Date Text,Parent ID,Assignees,Tags,Priority,\
List Name,Time Estimated,Checklists,Comments
a1,Paint,Two\\ncoats,to do,1767261600000,1773414000000,"3/14/2026, 4:00:00 AM GMT+13",null,"[Ann,Bo]",\
"[garden,paint]",2,Home,1800000,"{""Checklist"":[""Sand""]}",[]
a2,Buy brushes,null,Closed,1767261600000,,,a1,[],[],null,Home,,{},\
"[{""text"":""Wide ones"",""by"":""ann@example.com"",""date"":""1/2/2026, 10:00:00 AM GMT""}]"
"""

AZURE = """\
ID,Work Item Type,Title 1,Title 2,Title 3,State,Priority,Tags,Assigned To,Iteration Path,Original Estimate,Description
1,Epic,Paint,,,Active,2,garden; paint,Ann <ann@example.com>,Shed\\Sprint 1,,<div>Two <b>coats</b></div>
2,Issue,,Buy brushes,,Closed,1,,,Shed,1.5,
3,Task,,,A wide one,New,2,,,Shed,,
4,Issue,,Hire a crane,,Removed,3,,,Shed,,
"""

EVERY_SAMPLE = [
    *(LINEAR, JIRA, PLAIN, TRELLO, JIRA_SEARCH, GITHUB, BEADS, TASK_MASTER, NOTION),
    *(SPEC_KIT, BACKLOG_MD, TODOIST, CLICKUP, AZURE),
]


def workbook(sheets, last_cell=None):
    """An .xlsx of these rows, by sheet name. `last_cell` is the address of one more filled cell."""

    def cell(address, value):
        if isinstance(value, str):
            return f'<c r="{address}" t="inlineStr"><is><t>{value}</t></is></c>'
        return f'<c r="{address}"><v>{value}</v></c>'

    def sheet(rows):
        lines = ["".join(cell(f"{chr(65 + x)}{y}", v) for x, v in enumerate(row)) for y, row in enumerate(rows, 1)]
        lines += [cell(last_cell, 1)] if last_cell else []
        return f"<worksheet><sheetData>{''.join(f'<row>{line}</row>' for line in lines)}</sheetData></worksheet>"

    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    names = "".join(f'<sheet name="{name}" sheetId="{at}" r:id="r{at}"/>' for at, name in enumerate(sheets))
    links = "".join(
        f'<Relationship Id="r{at}" Type="{kinds}/worksheet" Target="worksheets/{at}.xml"/>' for at in range(len(sheets))
    )
    root = f'<Relationship Id="r" Type="{kinds}/officeDocument" Target="xl/workbook.xml"/>'
    return zipped(
        {
            "_rels/.rels": f"<Relationships>{root}</Relationships>",
            "xl/workbook.xml": f'<workbook xmlns:r="{kinds}"><sheets>{names}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
            **{f"xl/worksheets/{at}.xml": sheet(rows) for at, rows in enumerate(sheets.values())},
        }
    )


def as_bytes(sample):
    if isinstance(sample, bytes):
        return sample
    return (sample if isinstance(sample, str) else json.dumps(sample)).encode()


def backlog_of(sample, **options):
    return read(as_bytes(sample), Options(**options))


def items_of(sample, **options):
    return backlog_of(sample, **options).items


def refusal_of(sample, **options):
    with pytest.raises(Refusal) as refused:
        backlog_of(sample, **options)
    return refused.value

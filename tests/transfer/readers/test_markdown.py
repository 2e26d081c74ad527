"""Markdown plans, and Backlog.md's files."""

import pytest

from tests.transfer import samples
from tests.transfer.samples import backlog_of, items_of, refusal_of, zipped


def outline(sample, **options):
    """Each task's title, with its parent's and its blockers'."""
    items = items_of(sample, **options)
    titles = {item.where: item.title for item in items}
    return [(item.title, titles.get(item.parent), *(titles[name] for name in item.blocked_by)) for item in items]


def test_a_spec_kit_plan_keeps_its_phases_ticks_and_dependencies():
    assert outline(samples.SPEC_KIT) == [
        ("Setup", None),
        ("Buy paint", "Setup"),
        ("Buy brushes", "Setup"),
        ("Walls (Priority: P1)", None, "Setup"),
        ("Sand `north/**` and `south/**`", "Walls (Priority: P1)"),
        ("Prime", "Walls (Priority: P1)", "Sand `north/**` and `south/**`"),
        ("Paint", "Walls (Priority: P1)", "Sand `north/**` and `south/**`", "Prime"),
    ]
    setup, paint, brushes, walls, sand, *_ = items_of(samples.SPEC_KIT)
    assert (setup.key, setup.stage, paint.key, paint.stage, brushes.stage) == (
        "Phase 1",
        "open",
        "T001",
        "done",
        "open",
    )
    assert walls.description == "**Goal**: Green walls\n\n**Checkpoint**: No wood shows"
    assert sand.labels == ["US1", "Preparation"]


def test_a_kiro_plan_nests_by_number_and_keeps_bullets_as_description():
    plan = """# Implementation Plan

- [-] 1. Prepare
- [x] 1.1 Sand
  - Use the coarse paper
  - _Requirements: 2.1, 2.2_

- [ ]* 1.2 Test the colour
- [ ] 2. Paint
"""
    assert outline(plan) == [("Prepare", None), ("Sand", "Prepare"), ("Test the colour", "Prepare"), ("Paint", None)]
    prepare, sand, test, _ = items_of(plan)
    assert sand.description == "- Use the coarse paper\n- _Requirements: 2.1, 2.2_"
    assert (prepare.status, prepare.description, test.labels) == ("In progress", "", ["optional"])


@pytest.mark.parametrize(
    ("first", "second"), [("Step 1:", "Step 2:"), ("1.", "2."), ("Task 1 —", "Task 2 —"), ("", "")]
)
def test_headings_are_tasks_in_a_plan_of_prose(first, second):
    plan = f"""# Paint the shed

## Context
It is grey.
1. It was green once.

## Implementation

### {first} Sand
Use this:
```sh
# Not a heading
- [ ] not a task
```

### {second} Paint
Two coats.

**Acceptance criteria:**
- [ ] No wood shows

## Verification
- [ ] Look at it.
"""
    sand, paint = items_of(plan)
    assert (sand.title, paint.title) == ("Sand", "Paint")
    assert sand.description == "Use this:\n```sh\n# Not a heading\n- [ ] not a task\n```"
    assert paint.description.endswith("- [ ] No wood shows")
    context = "## Context\nIt is grey.\n1. It was green once.\n\n## Verification\n- [ ] Look at it."
    assert [comment.body for item in (sand, paint) for comment in item.comments] == [context, context]


def test_unfinished_tasks_get_the_context_that_fits_and_the_rest_is_reported():
    plan = f"# Shed\nBy May.\n## Background\n{'Long. ' * 1001}\n## Legend\nP\n## Tasks\n- [x] Sand\n- [ ] Paint\n"
    backlog = backlog_of(plan)
    assert [[comment.body for comment in item.comments] for item in backlog.items] == [[], ["By May."]]
    assert list(backlog.left_out) == ['Section "Background"', 'Section "Legend"']


@pytest.mark.parametrize(
    "plan",
    [
        "- [ ] Paint\n  - [ ] Sand\n- [ ] Rest\n",
        "[ ] Paint\n\t[ ] Sand\n[ ] Rest",
        "Tasks\n\n* [ ] Paint\n    * [ ] Sand\n * [ ] Rest\n",
        "1. Paint\n  1. Sand\n2. Rest\n",
        "- Paint\n  - Sand\n- Rest\n",
        "- Paint\n  - [ ] Sand\n- [ ] Rest\n",
        "## 1. Paint\n- [ ] 1.1 Sand\n## Later\n- [ ] Rest\n",
        "<!-- - [ ] Hidden -->\r\nTo do\r\n=====\r\n- [ ] **Paint**\r\n  - [ ] Sand\r\n- [ ] Rest\r\n",
        "---\ndescription: a, b\n---\n## [ ] Paint\n### [ ] Sand\n## [ ] Rest\n",
        "```markdown\n- [ ] Paint\n  - [ ] Sand\n- [ ] Rest\n```",
        "\x1b[1m# Shed\x1b[0m\n\x1b[32m- [ ] Paint\x1b[0m\n\x1b[K  - \x1b[31m[ ]\x1b[m Sand\n- [ ] Rest\n",
        zipped({"001-shed/spec.md": "# Spec", "001-shed/tasks.md": "- [ ] Paint\n  - [ ] Sand\n- [ ] Rest\n"}),
    ],
    ids=lambda plan: plan[:20] if isinstance(plan, str) else "zip",
)
def test_every_kind_of_list_gives_the_same_tasks(plan):
    assert outline(plan) == [("Paint", None), ("Sand", "Paint"), ("Rest", None)]


@pytest.mark.parametrize(
    ("statement", "blockers"),
    [
        ("Depends on: 1, 3", "AC"),
        ("**Dependencies**: Task 1 and Task 2", "AB"),
        ("- Blocked by #2", "B"),
        ("depends on tasks 1-3", "ABC"),
        ("Do it after step 2.", "B"),
        ('Depends on "B"', "B"),
        ("It does not depend on task 1.", ""),
        ("Give up after 3 tries. It requires 2 people, and depends on 1 ladder.", ""),
        ("Dependencies: none", ""),
    ],
)
def test_stated_dependencies_become_links(statement, blockers):
    assert outline(f"1. A\n2. B\n3. C\n4. D\n   {statement}\n")[-1] == ("D", None, *blockers)


def test_a_dependency_on_a_missing_task_is_reported():
    assert '"T009" does not name one task' in backlog_of("- [ ] T001 Paint (depends on T009)").warnings[0]


def test_steps_keep_the_unindented_text_below_them_and_run_in_order():
    plan = "### Task 1: Paint\n\n- [ ] **Step 1: Sand**\n\nBy hand:\n- north\n\n- [ ] **Step 2: Prime**\n"
    assert outline(plan) == [("Paint", None), ("Sand", "Paint"), ("Prime", "Paint", "Sand")]
    assert items_of(plan)[1].description == "By hand:\n- north"


def test_a_paragraph_on_a_checkbox_is_titled_by_its_first_clause():
    line = f"Paint the wall behind the shed: {'slowly, ' * 40}please"
    [item] = items_of(f"- [ ] {line}\n  In green.")
    assert (item.title, item.description) == ("Paint the wall behind the shed", f"{line}\n\nIn green.")


def test_in_order_chains_tasks_but_not_those_marked_parallel():
    plan = "- [ ] A\n- [ ] [P] B\n- [ ] [P] C\n- [x] D\n- [ ] E\n"
    assert [task[2:] for task in outline(plan, inOrder=True)] == [(), ("A",), ("A",), (), ("B", "C")]


def test_a_phase_does_not_wait_for_one_that_needs_it():
    plan = "## Phase 1: One\n- [ ] T1 A (after T2)\n## Phase 2: Two\n- [ ] T2 B\n"
    assert outline(plan) == [("One", None), ("A", "One", "B"), ("Two", None), ("B", "Two")]


def test_other_signs_finish_or_drop_a_task():
    plan = "## Phase 1\n- [x] A\n## Phase 2: B ✅\n## Step 3: C\n**Status**: Done\n## Ideas\n- [ ] ~~D~~\n- [ ] E"
    assert [item.stage for item in items_of(plan)] == ["done", "done", "done", "done", "dropped", "open"]
    assert [item.stage for item in items_of("## To do\n- A\n## Done\n- B\n")] == ["open", "done"]


def test_a_numbered_list_under_a_vague_heading_is_a_plan():
    assert outline("# Shed\nIt\nis\ngrey.\n\n## Approach\n1. Sand\n2. Paint\n") == [("Sand", None), ("Paint", None)]


def test_a_cursor_plan_gives_its_todos_with_its_text_as_context():
    todos = "- {id: a, content: Sand, status: completed}\n- {id: b, content: Paint, dependencies: [a]}"
    sand, paint = items_of(f"---\nname: Shed\ntodos:\n{todos}\n---\n\n## Files to change\n- door\n")
    assert (sand.title, sand.stage, sand.aliases, sand.comments) == ("Sand", "done", ["a"], [])
    assert (paint.title, paint.blocked_by, paint.comments[0].body) == ("Paint", ["a"], "## Files to change\n- door")
    assert "YAML" in refusal_of("---\ntodos:\n- content: a: b\n---\n").message


def test_a_markdown_table_is_read_as_a_table():
    [item] = items_of("# Shed\n\n| Task | Status |\n|:---|---------------|\n| Paint | Done |\n\nThat is all.\n")
    assert (item.title, item.stage) == ("Paint", "done")


def test_lists_in_a_tables_cells_do_not_make_it_a_plan():
    assert [item.title for item in items_of('# Export\nTitle,Notes\n1. Paint,"Steps:\n- [ ] Sand"\n')] == ["1. Paint"]
    assert "no title column" in refusal_of("What,When\n1. Paint,Today\n").message


@pytest.mark.parametrize(
    "document",
    [
        "# Shed\n\nA tool.\n\n## Features\n- Fast\n\n## Install\n1. Download it\n```sh\nmake\n```\n",
        "# Changelog\n\n## Unreleased\n- Paint the door\n",
        "1.1.0 / 2025-03-17\n==========\n\n* Paint the door\n\n1.0.0 / 2024-01-02\n==========\n\n* Build it\n",
        "# Upgrading\n```sh\nmake\n```\n## Breaking changes\n### No door\n## Next steps\n- Read the guide\n",
    ],
    ids=["readme", "changelog", "releases", "guide"],
)
def test_a_document_that_is_not_a_plan_is_refused(document):
    assert "has no checklist" in refusal_of(document).message


STEPS = "## Step 1: Sand\nUse your block.\n\n## Step 2: Paint\nYou need a brush.\nMind your shoes.\n"


@pytest.mark.parametrize(
    "guide",
    [
        "# How to paint a shed\n\n1. Sand\n2. Paint\n",
        "# Shed painting guide\n\n## Steps\n1. Sand\n2. Paint\n",
        "# Shed\n\n## Installation\n1. Sand\n2. Paint\n",
        f"# A green shed\n\n{STEPS}",
    ],
    ids=["how to", "guide", "readme", "addresses its reader"],
)
def test_a_how_to_is_refused_until_it_is_called_a_plan(guide):
    assert "how-to" in refusal_of(guide).message
    assert [item.title for item in items_of("# Plan\n" + guide.partition("\n")[2])] == ["Sand", "Paint"]


@pytest.mark.parametrize(
    "plan",
    [
        f"# A green shed\n\n## Context\nIt is grey.\n\n{STEPS}",
        f"# A green shed\n\n{STEPS.replace('Step', 'Phase')}",
        "# A green shed\n\n## Step 1: Sand\nBy hand.\n\n## Step 2: Paint\nTwice.\nIn green.\n",
        "# How to paint a shed\n\n- [ ] Sand\n- [ ] Paint\n",
        "# Update the shed's manual\n\n## Steps\n1. Sand\n2. Paint\n",
        "# Shed\n1. Sand\n   Mind your hands, your eyes and your shoes.\n2. Paint\n",
    ],
    ids=["context", "phases", "plain steps", "checkboxes", "work on a guide", "bare list"],
)
def test_a_plan_is_not_taken_for_a_how_to(plan):
    assert [item.title for item in items_of(plan)] == ["Sand", "Paint"]


def test_a_backlog_md_folder_gives_tasks_links_and_milestones():
    backlog = backlog_of(samples.BACKLOG_MD)
    paint, sand, old = backlog.items
    assert (paint.title, paint.project, paint.sprint, paint.assignees) == ("Paint: twice", "Shed", "Spring", ["ann"])
    assert (paint.labels, paint.priority, paint.blocked_by) == (["garden", "no"], "high", ["TASK-10"])
    assert paint.description == "Green.\n\n## Acceptance Criteria\n- [ ] #1 No wood shows"
    assert (sand.stage, sand.parent, str(sand.closed_at.date()), old.archived) == ("done", "TASK-2", "2023-05-01", True)
    assert (backlog.warnings, backlog.left_out["Documents and decisions"]) == ([], 1)


def test_broken_front_matter_is_refused_with_its_line():
    assert 'near "title: a: b"' in refusal_of("---\nid: task-1\ntitle: a: b\nstatus: Done\n---\n").message

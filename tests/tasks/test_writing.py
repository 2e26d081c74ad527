"""One function changes a task, and what is derived from tasks can always be worked out again."""

from contextlib import suppress

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from app.admin.commands import admin
from app.admin.rebuild import rebuild
from app.change import change, reading
from app.core.refusals import Refusal
from app.db.tables.task_changes import TaskChanges
from app.db.tables.tasks import Task
from app.dispatch import call
from app.tasks.rules.loading import load_task
from app.tasks.rules.writing import change_task, change_tasks
from tests.team import Team

DERIVED = "version, blockers, open_subtasks, blocked_by_ancestor, resource_keys, queued"


def derived(owner):
    with reading(owner.caller) as r:
        return r.records(f"SELECT number, {DERIVED} FROM tasks WHERE workspace_id = %(ws)s ORDER BY number")


def found(owner, query):
    return [result["id"] for result in owner.search(query=query)["results"]]


def test_a_change_moves_the_version_and_the_search_index_on(owner):
    owner.create_task(title="Walrus")
    with change(owner.caller) as c:
        change_task(c, load_task(c, 1), title="Narwhal")
    assert (found(owner, "walrus"), found(owner, "narwhal")) == ([], ["T-1"])
    assert derived(owner)[0]["version"] == 2


def test_the_loops_own_bookkeeping_leaves_the_version_alone(owner):
    owner.create_task(title="One")
    with change(owner.caller) as c:
        change_task(c, load_task(c, 1), fruitless_runs=1)
    assert derived(owner)[0]["version"] == 1


def test_a_bulk_change_refuses_what_it_could_not_keep_true(owner):
    with pytest.raises(ValueError, match="title"), change(owner.caller) as c:
        change_tasks(c, [1], title="Same")


def test_every_column_of_a_task_is_settable_or_known_to_be_derived():
    kept_by_the_store = {"workspace_id", "number", "created_at", "updated_at", *DERIVED.split(", ")}
    kept_by_the_store |= {"is_postponed", "next_copy_at"}
    columns = {column.name for column in Task.__table__.c if column.computed is None}
    assert columns - kept_by_the_store == TaskChanges.__annotations__.keys() - {"depends_on"}


TASKS = st.sampled_from([f"T-{number}" for number in range(1, 6)])
STEPS = st.one_of(
    st.tuples(st.just("update_task"), st.fixed_dictionaries({"id": TASKS, "parentId": TASKS})),
    st.tuples(st.just("update_task"), st.fixed_dictionaries({"id": TASKS, "dependsOn": st.lists(TASKS, max_size=2)})),
    st.tuples(st.just("update_task"), st.fixed_dictionaries({"id": TASKS, "clear": st.just(["parentId"])})),
    st.tuples(
        st.just("move_task"), st.fixed_dictionaries({"id": TASKS, "columnId": st.sampled_from(["todo", "done"])})
    ),
    st.tuples(st.just("create_task"), st.fixed_dictionaries({"title": st.just("New"), "parentId": TASKS})),
    st.tuples(
        st.sampled_from(["trash_task", "archive_task", "restore_task", "purge_task"]),
        st.fixed_dictionaries({"id": TASKS}),
    ),
    st.tuples(st.just("archive_done_tasks"), st.just({})),
)


@settings(max_examples=25)
@given(steps=st.lists(STEPS, min_size=10, max_size=25))
def test_the_counts_kept_along_the_way_are_those_that_a_rebuild_finds(services, steps):
    owner = Team().owner
    owner.bulk_create_tasks(tasks=[{"title": "Task", "columnId": "todo"}] * 5)
    for operation, arguments in steps:
        with suppress(Refusal):
            call(owner.caller, operation, arguments)
    kept = derived(owner)
    rebuild(owner.caller.workspace_id, lambda part: None)
    assert derived(owner) == kept


def test_a_rebuild_repairs_a_database_that_was_changed_by_hand(owner):
    owner.create_task(title="Blocker", resources=["src/Billing/"])
    owner.create_task(title="Parent", dependsOn=["T-1"], columnId="todo")
    owner.create_task(title="Walrus", parentId="T-2", columnId="todo")
    owner.record_decision(content="Prefer pelicans.")
    sound = derived(owner)
    with change(owner.caller) as c:
        mine = "WHERE workspace_id = %(ws)s"
        c.defer(
            f"""UPDATE tasks SET blockers = 1 - blockers, open_subtasks = 7, resource_keys = '{{x}}',
                blocked_by_ancestor = NOT blocked_by_ancestor, title = replace(title, 'Walrus', 'Narwhal') {mine}"""
        )
        c.defer(f"DELETE FROM search_texts {mine} AND kind = 'memory'")
    workspace = f"#{owner.caller.workspace_id}"
    ran = CliRunner().invoke(admin, ["rebuild", "--workspace", workspace])
    assert (ran.exit_code, ran.output) == (0, f"Rebuilt Workshop ({workspace}): 3 tasks.\n")
    assert derived(owner) == sound
    assert (found(owner, "walrus"), found(owner, "narwhal"), len(found(owner, "pelicans"))) == ([], ["T-3"], 1)

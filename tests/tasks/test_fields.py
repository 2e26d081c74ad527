from app.change import change
from app.tasks.fields import TaskFields, to_changes

# The operations set these themselves, since they move or link the task.
SET_ELSEWHERE = {"column_id", "parent_id", "depends_on"}


def test_no_field_of_a_task_is_accepted_and_then_ignored(owner):
    with change(owner.caller) as c:
        ignored = {name for name in TaskFields.model_fields if not to_changes(c, TaskFields(title="A title"), {name})}
    assert ignored == SET_ELSEWHERE, "Give each new field a line in to_changes."

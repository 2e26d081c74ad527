"""mypy rejects a misspelt field or state, and a write that would be lost."""

import re
from pathlib import Path

from mypy import api

ROOT = Path(__file__).parents[2]
PROGRAM = """
from app.db.enums import Ending, State
from app.db.sql import Database
from app.db.tables.runs import Item, Run
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading
from app.tasks.rules.writing import change_task, change_tasks


def sound(c: Change, task: Task, run: Run) -> None:
    change_task(c, task, title="Right", state=State.DONE)
    c.update(Run, run, ending=Ending.EXPIRED)


def unsound(c: Change, r: Reading, sql: Database, task: Task, run: Run, item: Item) -> None:
    change_task(c, task, titel="Wrong")  # rejected
    change_task(c, task, title=5)  # rejected
    change_task(c, task, state="doen")  # rejected
    change_task(c, task, state=State.DOEN)  # rejected
    change_task(c, task, version=7)  # rejected
    change_tasks(c, [1], sprint=None)  # rejected
    c.update(Task, task, title="Not indexed")  # rejected
    task.title = "Not saved"  # rejected
    c.update(Run, run, endng=None)  # rejected
    c.update(Run, run, ending="expird")  # rejected
    c.update(Run, item, branch="main")  # rejected
    c.insert(Item, minutes="two")  # rejected
    print(r.only(Task, "").titel)  # rejected
    print(r.workspace.columns[0]["nmae"])  # rejected
    print(task.state == "doen")  # rejected
    sql.defer("")  # rejected
    r.defer("")  # rejected
    r.run("")  # rejected
    change_task(r, task, title="Not locked")  # rejected
"""


def test_mypy_rejects_each_unsound_line_and_no_other(monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)
    program = tmp_path / "program.py"
    program.write_text(PROGRAM)
    report, errors, _ = api.run([str(program)])
    assert not errors
    lines = PROGRAM.splitlines()
    rejected = {lines[int(number) - 1] for number in re.findall(r"program.py:(\d+): error", report)}
    assert rejected == {line for line in lines if line.endswith("# rejected")}

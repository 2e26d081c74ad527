"""The state machine, and what must hold after each of its steps."""

import sys

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.model.board import VERDICTS
from tests.model.steps import WEIGHTS, Steps
from tests.model.things import DAY, OWNER
from tests.model.twin import AGENTS, Twin


class Promises(Steps, RuleBasedStateMachine):
    """Hypothesis draws a seed for each step. Left to draw the steps, it seldom gets a task past its first run."""

    def __init__(self, configure, seen):
        super().__init__()
        self._configure, self._seen = configure, seen

    @initialize(seed=st.integers(0, 2**32))
    def open_workspace(self, seed):
        self.random.seed(seed)
        mode = self.pick("protect", "protect", "enforce", "warn", "off")
        self._configure(lock_enforcement=mode)
        self.twin = Twin(mode, cap_items=self.pick(2, 3, 5), cap_minutes=self.pick(8, 45, 45))
        self.model = self.twin.model
        while len(self.model.tasks) < 3:
            self.create()

    @precondition(lambda self: self.twin)
    @rule(seed=st.integers(0, 2**32))
    def take_a_step(self, seed):
        self.random.seed(f"{seed} {self.text()}")
        self.has_waited = False
        while self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))[0](self) is NotImplemented:
            pass

    @invariant()
    def dibs_agrees_with_the_model(self):
        if not self.has_waited:  # Looking would apply the deadlines, and that is for the next step to do.
            self.twin.compare()

    @invariant()
    def every_state_waits_for_something_that_can_happen(self):
        for task in self.model.tasks:
            assert (task.state in ("waiting", "review")) == bool(self.model.open_items(task))
            assert (task.state == "verifying") == (task.verify_by is not None)

    def teardown(self):
        if self.twin and sys.exception() is None:
            self._finish_everything()
            self._seen.update(self.twin.seen)

    def _finish_everything(self):
        """The way out: whatever state the steps left, waiting and ordinary calls take every task to Done."""
        self.twin.wait(4 * DAY)
        while any(task.trashed for task in self.model.tasks):
            self.restore()
        self._empty_inbox()
        for task in self.model.tasks:
            if task.state == "dropped":
                move = {"id": task.id, "columnId": "todo"}
                self.write(OWNER, "move_task", lambda _, task=task: self.model.move(OWNER, task, None, "todo"), **move)
        while left := [task for task in self.model.tasks if task.state != "done"]:
            task = next(task for task in left if not any(each.blocker for each in (task, *task.ancestors)))
            present = [who for who in AGENTS if who not in self.model.disconnected]
            run = self.start(task.assignee if task.assignee in present else present[0], task)
            assert run, f"{task.id} cannot be started."
            self.complete(run)
            self.twin.run_checks()
            self._empty_inbox()

    def _empty_inbox(self):
        self.twin.compare()
        if items := self.model.open_items():
            for item in items:
                self.resolve(item, next(iter(VERDICTS[item.kind])))
            self.twin.compare()

"""The rest of the model: verdicts, edits and disconnecting."""

from tests.model.loop import Loop
from tests.model.things import FINISHED, HOUR, OWNER, WITH_PEOPLE, Approval, Project, Refused, Task

VERDICTS = {
    "question": {"answer": "answered", "later": "snoozed", "drop": "dropped"},
    "review": {"accept": "accepted", "rework": "rework", "later": "snoozed", "drop": "dropped"},
    "stuck": {"retry": "retried", "done": "marked_done", "later": "snoozed", "drop": "dropped"},
}
RELAY = "Relay"  # The one connection that may relay its person's answers.
PROJECTS = [
    Project("Prod", needs_review=True, repo="https://example.com/shop"),
    Project("Site", needs_review=False, repo="https://example.com/shop"),
    Project("Notes", needs_review=False, repo=None),
]


class Board(Loop):
    def __init__(self, mode, cap_items, cap_minutes):
        super().__init__(cap_items, cap_minutes)
        self.mode = mode

    def create(self, column, **fields):
        task = Task(f"T-{len(self.tasks) + 1}", column, **fields, assigned_by=fields["assignee"] and "person")
        task.project = task.project or (task.parent and task.parent.project)
        if task.parent and task.depends_on and {*task.ancestors} & self._awaited_by(task.depends_on):
            raise Refused("dependency_cycle")
        self.tasks.append(task)
        self.log(OWNER, "created", task)
        return {"task.id": task.id}

    def _awaited_by(self, task):
        """The task, and all that must be done before it."""
        dependencies = [each.depends_on for each in (task, *task.ancestors) if each.depends_on]
        subtasks = [each for each in self.tasks if each.parent is task]
        return {task}.union(*map(self._awaited_by, dependencies + subtasks))

    def send_back(self, task, note):
        if task.trashed or task.state != "done":
            raise Refused("invalid_input")
        self.put(task, "todo")
        task.rework, task.objected, task.follow_up = note, True, True
        self.log(OWNER, "rework", task)
        return {"state": "todo"}

    def resolve(self, item, verdict, text, approve, who=OWNER):
        task = item.task
        if item.settled:
            raise Refused("already_resolved")
        if verdict not in VERDICTS[item.kind]:
            raise Refused("invalid_input")
        if verdict != "later" or item.snoozed_until is None:
            self.log(who, VERDICTS[item.kind][verdict], task)
        if verdict == "later":
            item.snoozed_until = item.snoozed_until or self.now + 4 * HOUR
            return {"until": item.snoozed_until}
        item.settled = True
        if verdict in ("accept", "done"):
            task.rework, task.objected, task.unread_comments = None, False, []
        if verdict in ("drop", "done") or (verdict == "accept" and not (approve and item.step)):
            self.withdraw(task)
            self.put(task, "dropped" if verdict == "drop" else "done")
            return {"state": task.state}
        if verdict == "answer":
            item.answer = text
        elif verdict == "rework":
            task.rework, task.objected = "\n\n".join(filter(None, (task.rework, text))), True
        elif item.step:
            self._approve(item.run, item.step)
        if verdict == "retry":
            task.rework = "\n\n".join(filter(None, (task.rework, text)))
            task.fruitless = 0
        task.follow_up = True
        self.carry_on(task)
        return {"state": task.state}

    def submit_answer(self, who, item, text):
        if who == RELAY or item.settled:
            return self.resolve(item, "answer", text, False, who)
        if who != item.run.holder:
            raise Refused("forbidden")
        item.settled = True
        self.log(who, "question_closed", item.task)
        self.carry_on(item.task)
        return {"state": item.task.state, "relayed": False}

    def approve_step(self, run):
        task = run.task
        if task.trashed or run is not task.runs[-1]:
            raise Refused("invalid_input")
        if not task.approval:
            if task.state != "done" or run.proposal_approved:
                raise Refused("already_resolved")
            self._approve(run, run.proposed)
            self.put(task, "todo")
            self.log(OWNER, "step_approved", task)
        return {"approvedStep": run.proposed}

    def _approve(self, run, step):
        run.proposal_approved, run.task.follow_up = True, True
        run.task.approval = Approval(step, run.holder, self.now)

    def force_release(self, run, who=OWNER, *, stop=True):
        if run.ending:
            raise Refused("invalid_input")
        self.log(who, "force_released", run.task)
        run.task.objected |= stop
        self.give_back(who, run, "forced")
        return {"state": run.task.state}

    def disconnect(self, who):
        self.disconnected.add(who)
        self.log(OWNER, "disconnected")
        for task in self.tasks:
            if task.run and task.run.holder == who:
                self.force_release(task.run, stop=False)
            if task.assignee == who:
                task.assignee = task.assigned_by = None
                self.log(OWNER, "unassigned", task)

    def comment(self, who, task, lease, text):
        if task.trashed:
            raise Refused("invalid_input")
        if lease and not lease.ending:
            self.renew(lease)
        task.unread_comments += [text] * (who == OWNER)
        self.log(who, "commented", task)

    def update(self, who, task, lease, needs_review, title):
        self._permit(who, task, lease, gets_round=task.is_accepted or (task.needs_review and needs_review is False))
        task.needs_review = task.needs_review if needs_review is None else needs_review
        if who == OWNER and (task.run or task.state == "verifying"):
            task.unread_comments += [f"Changed the title to:\n\n{title}"]
        self.log(who, "updated", task)

    def refile(self, who, task, lease, project):
        changes = project is not task.project
        leaves_rule = task.project and task.project.needs_review
        self._permit(who, task, lease, gets_round=changes and (task.is_accepted or leaves_rule))
        following = self._filed_with(task)
        task.project = project
        if not changes:
            return
        self.log(who, "updated", task)
        for subtask in self.tasks:
            is_free = not (subtask.run or subtask.approval or subtask.state in WITH_PEOPLE)
            if subtask in following and subtask.state not in FINISHED and (is_free or who == OWNER):
                subtask.project = project
                self.log(who, "updated", subtask)

    def _filed_with(self, task):
        subtasks = [each for each in self.tasks if each.parent is task and each.project is task.project]
        return subtasks + [below for each in subtasks for below in self._filed_with(each)]

    def drop_dependency(self, who, task, lease):
        blocker = task.depends_on
        needed = blocker.state != "done" and (blocker.needs_a_person or self.waits_for_a_person(blocker))
        self._permit(who, task, lease, gets_round=task.is_accepted or needed)
        task.depends_on = None
        self.log(who, "updated", task)

    def move(self, who, task, lease, column):
        if lease and lease.last_move == (task, column):
            return
        was_own = lease is not None and lease is task.run and who != OWNER
        self._move(who, task, lease, column)
        if was_own and lease.ending:
            lease.last_move = (task, column)

    def _move(self, who, task, lease, column):
        here = "doing" if task.state in WITH_PEOPLE else "done" if task.state in FINISHED else task.state
        if here == "done":
            gets_round = column != "done"
        elif task.is_a_persons and not task.run and (task.state == "doing" or column == "done"):
            gets_round = True
        else:
            gets_round = column == "done" and (task.is_guarded or self.waits_for_a_person(task))
        self._permit(who, task, lease, gets_round=gets_round, takes_work=here != column and column in ("doing", "done"))
        self.log(who, "moved", task)
        if column == here:
            return
        if who == OWNER:
            task.objected |= bool(task.run and column == "backlog") or (task.state == "review" and column != "done")
            self.withdraw(task)
        elif task.run and task.run is lease and column == "done":
            lease.ending = "completed"
        elif task.run:
            self.give_back(who, task.run, "released" if task.run is lease else "forced")
            if task.state == "waiting":
                return
        self.put(task, column)
        if column == "doing" and who == OWNER and task.assigned_by in (None, "claim"):
            task.assignee, task.assigned_by = OWNER, "drag"
        elif column in ("backlog", "todo") and task.assigned_by == "drag":
            task.assignee = task.assigned_by = None

    def trash(self, who, task, lease):
        if task.trashed:
            return
        has_step = task.run and task.run.step
        is_open = task.state not in FINISHED
        waited_for = any(each.depends_on is task for each in self.tasks) or self.open_subtasks(task)
        waited_for = task.state != "done" and (waited_for or (task.parent and is_open))
        frees_others = waited_for and (task.needs_a_person or self.waits_for_a_person(task))
        self._permit(who, task, lease, gets_round=frees_others or (is_open and (task.is_guarded or has_step)))
        was_under_way = task.run or task.state in WITH_PEOPLE
        self.withdraw(task, "released" if task.run is lease else "forced")
        self.put(task, "todo" if was_under_way else task.state)
        task.trashed, task.trashed_by = True, who
        self.log(who, "trashed", task)

    def restore(self, task):
        task.trashed = False
        self.log(OWNER, "restored", task)

    def _permit(self, who, task, lease, *, gets_round, takes_work=False):
        if task.trashed:
            raise Refused("invalid_input")
        if who == OWNER:
            return
        run = task.run
        is_own = run is not None and run is lease
        breach = None
        if lease and lease.ending:
            breach = "stale_lock" if lease.why_lost == "stale_lock" else "lock_expired"
        elif run and not is_own:
            breach = "locked_by_other"
        elif not run and (takes_work or self.mode != "protect"):
            breach = "lock_required"
        codes = [breach] if breach and self.mode in ("protect", "enforce") else []
        if gets_round or (not is_own and (task.state in WITH_PEOPLE or task.approval or (run and run.step))):
            codes.append("forbidden")
        if codes:
            self.log(who, "refused", task)
            raise Refused(*codes)
        if breach and self.mode == "warn":
            self.log(who, "warned", task)
        if is_own:
            self.renew(run)

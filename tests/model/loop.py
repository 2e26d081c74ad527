"""The model's loop: starting, holding, asking and finishing, and what time does to them."""

from tests.model.things import DAY, DIBS, FINISHED, HOUR, MINUTE, OWNER, WITH_PEOPLE, Includes, Item, Refused, Run


class Loop:
    """A method either raises `Refused` or returns some of the fields that the reply must have."""

    def __init__(self, cap_items, cap_minutes):
        self.cap_items, self.cap_minutes = cap_items, cap_minutes
        self.now = 0
        self.tasks, self.items, self.events = [], [], []
        self.disconnected = set()

    @property
    def runs(self):
        return [run for task in self.tasks for run in task.runs]

    def open_items(self, task=None):
        return [item for item in self.items if not item.settled and task in (None, item.task)]

    def open_subtasks(self, parent):
        return [
            task for task in self.tasks if task.parent is parent and task.state not in FINISHED and not task.trashed
        ]

    def waits_for_a_person(self, task):
        """Whether anything that it waits for needs one, however many links away."""
        reached, ahead = set(), [task]
        while ahead:
            each = ahead.pop()
            if any(above.was_given_up_by_a_person for above in each.ancestors):
                return True
            blockers = [above.blocker for above in (each, *each.ancestors) if above.blocker]
            ahead += (fresh := {*blockers, *self.open_subtasks(each)} - reached)
            reached |= fresh
        return any(each.needs_a_person for each in reached)

    def log(self, who, kind, task=None):
        self.events.append((who, kind, task and task.id))

    def wait(self, seconds, *, serving=True):
        self.now += seconds
        for task in self.tasks:
            if (run := task.run) and run.deadline < self.now and not serving and not run.graced:
                run.deadline, run.graced = self.now + run.ttl // 4, True
            elif run and run.deadline <= self.now:
                self.log(DIBS, "expired", task)
                self.give_back(DIBS, run, "expired")
            if task.approval and task.approval.at + 3 * DAY <= self.now:
                self.get_stuck(DIBS, task, task.approval.step)
            if task.verify_by is not None and task.verify_by <= self.now:
                self.check(task, passed=False)
        for item in self.open_items():
            if item.snoozed_until is not None and item.snoozed_until <= self.now:
                item.snoozed_until = None
                self.log(DIBS, "returned", item.task)

    def is_full(self, *, with_reservations=False):
        minutes = [item.minutes for item in self.open_items() if item.snoozed_until is None]
        if with_reservations:
            under_way = [task for task in self.tasks if task.run or task.state == "verifying"]
            minutes += [4 for task in under_way if task.is_reviewed and not task.runs[-1].step]
        return len(minutes) >= self.cap_items or sum(minutes) >= self.cap_minutes

    def obstacles(self, who, task):
        rivals = [other for other in self.tasks if other.run and other is not task and other.project is task.project]
        held = [other.resource for other in rivals if other.resource]
        closed = any(each.is_abandoned for each in (task, *task.ancestors)) or task.state in (*WITH_PEOPLE, "done")
        found = {
            "already_claimed": task.run,
            "not_startable": not task.run and (closed or task.assignee not in (None, who, OWNER)),
            "attention_queue_full": not task.approval and self.is_full(with_reservations=task.is_reviewed),
            "dependencies_unmet": any(each.blocker for each in (task, *task.ancestors)),
            "resource_conflict": task.resource and any(_overlap(task.resource, each) for each in held),
        }
        return [code for code, holds in found.items() if holds]

    def best_ready(self, who, projects):
        """Any one of these may be handed out."""

        def is_offered_to_another(approval):
            return approval and approval.proposer not in (who, *self.disconnected) and self.now < approval.at + 300

        ready = [
            task
            for task in self.tasks
            if task.state == "todo" and task.assignee != OWNER and not self.obstacles(who, task)
            if task.project in projects and not (self.open_subtasks(task) or is_offered_to_another(task.approval))
        ]
        best = max(((task.follow_up, task.urgent) for task in ready), default=None)
        return [task for task in ready if (task.follow_up, task.urgent) == best]

    def start_next(self, who, handed_out, ttl, projects):
        """`projects` are those that the caller asked for, with None for tasks of no project."""
        if not (ready := self.best_ready(who, projects)):
            if self.is_full():
                raise Refused("attention_queue_full")
            raise Refused("nothing_ready", *["attention_queue_full"] * self.is_full(with_reservations=True))
        task = next((task for task in ready if task.id == handed_out), ready[0])
        return self.start(who, task, ttl)

    def start(self, who, task, ttl, take_over=False):
        old = task.run
        if take_over and old and old.holder == who and self.now - old.seen >= old.ttl // 4:
            self.log(who, "released", task)
            self.give_back(who, old, "taken_over")
            if any(item.kind == "stuck" for item in self.open_items(task)):
                raise Refused("not_startable")
        elif codes := self.obstacles(who, task):
            raise Refused(*codes)
        run = Run(task, who, ttl, task.approval and task.approval.step, collected=task.answers)
        task.runs.append(run)
        task.approval, task.follow_up, comments, task.unread_comments = None, False, task.unread_comments, []
        if task.assigned_by not in ("person", "drag"):
            task.assignee, task.assigned_by = who, "claim"
        self.log(who, "started", task)
        self.renew(run)
        self.carry_on(task)
        return {
            "task.id": task.id,
            "fencingToken": len(task.runs),
            "expiresAt": run.deadline,
            "briefing.approvedStep": run.step,
            "briefing.reworkNote": task.rework,
            "briefing.answers": _answers(task),
            "briefing.comments": Includes(comments),
            "briefing.parent.id": task.parent and task.parent.id,
            "briefing.project.name": task.project and task.project.name,
        }

    def renew(self, run, hold=0):
        if run.ending:
            raise Refused("lease_lost", reason=run.why_lost)
        run.deadline, run.seen, run.graced = max(run.deadline, self.now + max(run.ttl, hold)), self.now, False

    def progress(self, run, note):
        self.renew(run)
        run.collected, comments, run.task.unread_comments = run.task.answers, run.task.unread_comments, []
        if note:
            self.log(run.holder, "progress", run.task)
        return {"expiresAt": run.deadline, "answers": _answers(run.task), "comments": Includes(comments)}

    def ask(self, run, question):
        task = run.task
        still_open = self.open_items(task)
        latest = [item for item in task.questions[-1:] if item.run is run]
        if run.ending or (polled := [item for item in latest + still_open if item.question == question]):
            self.renew(run)
            run.collected = run.collected + [polled[0]] * bool(polled[0].answer)
            return {"answered": bool(polled[0].answer), "answer": polled[0].answer}
        if len(still_open) >= 3:
            raise Refused("invalid_input")
        self.renew(run, HOUR)
        run.asked, task.state = True, "waiting"
        task.questions.append(Item("question", run, question))
        self.items.append(task.questions[-1])
        self.log(run.holder, "asked", task)
        return {"answered": False, "expiresAt": run.deadline}

    def release(self, run):
        self.renew(run)
        self.log(run.holder, "released", run.task)
        self.give_back(run.holder, run, "released")
        return {"state": run.task.state}

    def complete(self, run, next_step, asks_review, fails_check, failed):
        task = run.task
        self.log(run.holder, "late_receipt" if run.ending else "completed", task)
        self.renew(run)
        loose_ends = self.open_items(task) or set(task.answers) - set(run.collected) or task.objected
        run.must_review = bool(asks_review or failed or loose_ends or (next_step if run.step else task.is_reviewed))
        run.proposed, run.fails_check = next_step, fails_check
        self.withdraw(task, "completed")
        if task.checked:
            task.state, task.verify_by = "verifying", self.now + 10 * MINUTE
        else:
            self.review_or_done(task, run.must_review)
        return {"state": task.state}

    def check(self, task, *, passed):
        task.verify_by = None
        self.log(DIBS, "checked", task)
        self.review_or_done(task, task.runs[-1].must_review or not passed)

    def review_or_done(self, task, review):
        by_rule = task.is_reviewed and not task.runs[-1].step
        review = review or by_rule or task.unread_comments or self.waits_for_a_person(task)
        self.put(task, "review" if review else "done")
        if review:
            self.items.append(Item("review", task.runs[-1], step=task.runs[-1].proposed))

    def give_back(self, who, run, ending):
        task = run.task
        run.ending = ending
        task.fruitless = 0 if run.asked else task.fruitless + 1
        task.follow_up = bool(task.rework or task.answers)
        if run.step or (task.fruitless >= 3 and not self.open_items(task)):
            self.get_stuck(who, task, run.step)
        self.carry_on(task)

    def get_stuck(self, who, task, step):
        task.approval = None
        self.items.append(Item("stuck", task.runs[-1], step=step))
        self.log(who, "stuck", task)
        self.carry_on(task)

    def carry_on(self, task):
        self.put(task, "waiting" if self.open_items(task) else "doing" if task.run else "todo")

    def withdraw(self, task, ending="forced"):
        if task.run:
            task.run.ending = ending
        for item in self.open_items(task):
            item.settled = True
        task.approval, task.verify_by, task.follow_up, task.fruitless = None, None, False, 0

    def put(self, task, state):
        task.state = state
        if state in FINISHED:
            task.rework, task.follow_up, task.fruitless = None, False, 0
            for item in task.questions:
                item.retired = True
        if state in ("backlog", "todo", "waiting") and not task.run and task.assigned_by == "claim":
            task.assignee = task.assigned_by = None


def _answers(task):
    return [item.answer for item in task.answers] or None


def _overlap(one, other):
    return all(a == b for a, b in zip(one.split("/"), other.split("/"), strict=False))

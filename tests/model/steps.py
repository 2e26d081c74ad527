"""What can happen next. A step that has nothing to act on returns NotImplemented, and another is drawn."""

import itertools
from random import Random

from tests.model.board import PROJECTS, VERDICTS
from tests.model.things import DAY, FINISHED, HOUR, MINUTE, OWNER, Refused
from tests.model.twin import AGENTS
from tests.team import Team

MAX_TASKS = 6
# Each is a deadline, or a second short of one.
WAITS = [15, 299, 300, 599, 600, 1199, 1200, 1200, HOUR - 1, HOUR, 4 * HOUR, 3 * DAY - 1, 3 * DAY]
WEIGHTS = {}


def step(weight):
    def declare(method):
        WEIGHTS[method] = weight
        return method

    return declare


class Steps:
    def __init__(self):
        super().__init__()
        self.random = Random()
        self.twin = self.model = self._trespassers = None
        self.has_waited = False
        self._numbers = itertools.count(1)
        self._repeatable = []

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, probability):
        return self.random.random() < probability

    def text(self):
        return f"Text {next(self._numbers)}"

    def usually(self, things, is_usual):
        """One that is usual, or now and then any. None if there is none."""
        things = things if self.chance(0.1) else [each for each in things if is_usual(each)]
        return self.pick(*things) if things else None

    def an_agent(self):
        return self.usually(AGENTS, lambda who: who not in self.model.disconnected)

    def a_run(self):
        return self.usually(self.model.runs, lambda run: not run.ending)

    def write(self, who, operation, predict, *, safe_to_repeat=False, **args):
        if not safe_to_repeat and operation != "request_input" and self.chance(0.3):
            args["idempotencyKey"] = self.text()
        reply = self.twin.call(who, operation, predict, **args)
        if reply["ok"] and (safe_to_repeat or "idempotencyKey" in args):
            self._repeatable.append((self.model.now, who, operation, args, reply))
        return reply

    def under(self, run, operation, predict, **args):
        return self.write(run.holder, operation, predict, leaseToken=run.token, **args)

    @step(3)
    def create(self):
        if len(self.model.tasks) >= MAX_TASKS:
            return NotImplemented
        column, present = self.pick("todo", "todo", "backlog"), set(AGENTS) - self.model.disconnected
        fields = {
            "needs_review": self.chance(0.35),
            "checked": self.chance(0.25),
            "urgent": self.chance(0.3),
            "resource": self.pick(None, "src", "src", "src/a", "src/ab"),
            "depends_on": self.pick(*self.model.tasks) if self.model.tasks and self.chance(0.3) else None,
            "parent": self.pick(*self.model.tasks) if self.model.tasks and self.chance(0.3) else None,
            "project": self.pick(*PROJECTS) if self.chance(0.35) else None,
            "assignee": self.pick(OWNER, *sorted(present)) if self.chance(0.15) else None,
        }
        return self.write(
            OWNER,
            "create_task",
            lambda _: self.model.create(column, **fields),
            title=self.text(),
            columnId=column,
            needsReview=fields["needs_review"],
            verification=[{"type": "string_check", "absent": "broken"}] if fields["checked"] else None,
            priority="urgent" if fields["urgent"] else None,
            resources=fields["resource"] and [fields["resource"]],
            dependsOn=fields["depends_on"] and [fields["depends_on"].id],
            parentId=fields["parent"] and fields["parent"].id,
            projectId=fields["project"] and fields["project"].name,
            assignee=fields["assignee"],
        )

    @step(14)
    def start(self, who=None, task=None):
        who, ttl, take_over = who or self.an_agent(), self.pick(1200, 1200, MINUTE, 2 * HOUR), False
        if not task and self.chance(0.55):
            task, take_over = self.usually(self.model.tasks, lambda task: task.state not in FINISHED), self.chance(0.4)
            who = task.run.holder if task and task.run and take_over else who

        filters, projects = self.pick(
            *[({}, [*PROJECTS, None])] * 4,
            ({"projectId": "Prod"}, PROJECTS[:1]),
            ({"projectId": PROJECTS[0].repo}, PROJECTS[:2]),
            ({"repos": ["https://example.com/other"]}, [PROJECTS[2], None]),
        )

        def predict(reply):
            if task:
                return self.model.start(who, task, ttl, take_over)
            return self.model.start_next(who, reply.get("task", {}).get("id"), ttl, projects)

        args = {"id": task.id, "takeOver": take_over} if task else filters
        if not (reply := self.write(who, "start_task", predict, ttlSeconds=ttl, **args))["ok"]:
            return None
        (run,) = [run for run in self.model.runs if not run.id]
        run.id, run.token = reply["runId"], reply["leaseToken"]
        return run

    @step(3)
    def contend(self):
        """Ask for a task that only one rule holds back, so that each rule is tried by itself."""
        who = self.an_agent()
        by_rule = {}
        for task in self.model.tasks:
            if len(codes := self.model.obstacles(who, task)) == 1:
                by_rule[codes[0]] = task
        return self.start(who, by_rule[min(by_rule, key=self.twin.seen.__getitem__)]) if by_rule else NotImplemented

    @step(4)
    def report_progress(self):
        if not (run := self.a_run()):
            return NotImplemented
        note = self.pick(None, self.text())
        return self.under(run, "report_progress", lambda _: self.model.progress(run, note), note=note)

    @step(6)
    def request_input(self):
        # Beyond five, answers take more than one reply to arrive.
        if not (run := self.a_run()) or len(run.task.questions) >= 5:
            return NotImplemented
        question = self.pick("A?", "B?", "C?", "D?")
        return self.under(run, "request_input", lambda _: self.model.ask(run, question), question=question)

    @step(4)
    def release(self):
        if not (run := self.a_run()):
            return NotImplemented
        args = {"note": self.text(), "safe_to_repeat": True}
        return self.under(run, "release_task", lambda _: self.model.release(run), **args)

    @step(10)
    def complete(self, run=None):
        if not (run := run or self.a_run()):
            return NotImplemented
        next_step, review, broken = self.pick(None, self.text()), self.chance(0.15), self.chance(0.3)
        failed = self.chance(0.1)
        receipt = {"outcome": self.text() + " broken" * broken, "nextStep": next_step, "needsReview": review}
        return self.under(
            run,
            "complete_task",
            lambda _: self.model.complete(run, next_step, review, broken, failed),
            safe_to_repeat=True,
            failed=failed,
            **receipt,
        )

    @step(8)
    def complete_as_an_answer_comes(self):
        if not (item := next((item for item in self.model.open_items() if item.shown and item.task.run), None)):
            return NotImplemented
        self.resolve(item, "answer")
        return self.complete(item.task.run)

    @step(4)
    def run_checks(self):
        return self.twin.run_checks() if any(task.verify_by for task in self.model.tasks) else NotImplemented

    @step(12)
    def resolve(self, item=None, verdict=None):
        shown = [item for item in self.model.items if item.shown]
        if not (item := item or self.usually(shown, lambda item: not (item.settled or item.snoozed_until))):
            return NotImplemented
        usual = list(VERDICTS[item.kind])
        approve = not verdict and self.chance(0.8)
        verdict, text = verdict or self.pick(*usual[:2], usual[0], usual[1], *usual, "rework"), self.text()
        words = {"answer": text} if verdict == "answer" else {"note": text} if verdict in ("rework", "retry") else {}
        if item.settled and not words:
            words = {"note": text}  # Or it might be the very call that settled it.
        return self.write(
            OWNER,
            "resolve_item",
            lambda _: self.model.resolve(item, verdict, text, approve),
            safe_to_repeat=verdict != "later",
            itemId=item.shown["id"],
            verdict=verdict,
            approveNextStep=approve,
            **words,
        )

    @step(7)
    def submit_answer(self):
        questions = [item for item in self.model.items if item.question and item.shown]
        if not (item := self.usually(questions, lambda item: not item.settled)):
            return NotImplemented
        who, text = self.pick(item.run.holder, self.an_agent()), self.text()
        args = {"questionId": item.shown["id"], "answer": text, "safe_to_repeat": True}
        return self.write(who, "submit_answer", lambda _: self.model.submit_answer(who, item, text), **args)

    @step(10)
    def approve_step(self):
        proposals = [run for run in self.model.runs if run.proposed]
        if not (run := self.usually(proposals, lambda run: run.task.state == "done" and not run.proposal_approved)):
            return NotImplemented
        return self.write(OWNER, "approve_step", lambda _: self.model.approve_step(run), id=run.task.id, runId=run.id)

    @step(2)
    def send_back(self):
        if not (task := self.usually(self.model.tasks, lambda task: task.state == "done")):
            return NotImplemented
        note = self.text()
        return self.write(OWNER, "send_back", lambda _: self.model.send_back(task, note), id=task.id, note=note)

    @step(3)
    def interject(self):
        if not (run := self.a_run()):
            return NotImplemented
        task, text = run.task, self.text()
        return self.write(
            OWNER, "add_comment", lambda _: self.model.comment(OWNER, task, None, text), id=task.id, body=text
        )

    @step(3)
    def refile(self):
        """A task that holds a resource is left out: in another project it might meet a run that holds the same."""
        task, who = self.pick(*self.model.tasks), self.pick(OWNER, self.an_agent(), self.an_agent())
        lease = task.run if who != OWNER else None
        args = {"id": task.id, "leaseToken": lease and lease.token}
        if task.depends_on and self.chance(0.7):
            return self.write(
                who, "update_task", lambda _: self.model.drop_dependency(who, task, lease), clear="dependsOn", **args
            )
        if task.run and task.resource:
            return NotImplemented
        project = self.pick(*PROJECTS)
        return self.write(
            who, "update_task", lambda _: self.model.refile(who, task, lease, project), projectId=project.name, **args
        )

    @step(2)
    def force_release(self):
        if not (run := self.a_run()):
            return NotImplemented
        args = {"id": run.task.id, "runId": run.id, "reason": self.text(), "safe_to_repeat": True}
        return self.write(OWNER, "force_release", lambda _: self.model.force_release(run), **args)

    @step(14)
    def edit(self):
        task = self.pick(*self.model.tasks, *[task for task in self.model.tasks if task.run] * 2)
        who = OWNER if self.chance(0.25) else self.an_agent()
        lease = self.pick(None, None, *task.runs[-2:]) if who != OWNER else None
        column, review = self.pick("backlog", "todo", "todo", "doing", "done"), self.pick(None, True, False)
        operation, args, predict = self.pick(
            *[("move_task", {"columnId": column}, lambda _: self.model.move(who, task, lease, column))] * 4,
            *[
                (
                    "update_task",
                    {"title": (title := self.text()), "needsReview": review},
                    lambda _: self.model.update(who, task, lease, review, title),
                )
            ]
            * 2,
            ("add_comment", {"body": (text := self.text())}, lambda _: self.model.comment(who, task, lease, text)),
            ("trash_task", {}, lambda _: self.model.trash(who, task, lease)),
        )
        return self.write(who, operation, predict, id=task.id, leaseToken=lease and lease.token, **args)

    @step(3)
    def restore(self):
        if not (task := next((task for task in self.model.tasks if task.trashed), None)):
            return NotImplemented
        return self.write(OWNER, "restore_task", lambda _: self.model.restore(task), id=task.id)

    @step(0.5)
    def disconnect(self):
        if self.model.disconnected:
            return NotImplemented
        who = self.pick(*AGENTS)
        return self.write(OWNER, "disconnect", lambda _: self.model.disconnect(who), id=self.twin.clients[who].id)

    @step(7)
    def wait(self):
        self.twin.wait(self.pick(*WAITS), serving=self.chance(0.75))
        self.has_waited = True

    @step(4)
    def repeat_a_call(self):
        """However much has happened since, it returns its first result and changes nothing."""
        calls = [
            (who, operation, args, reply)
            for at, who, operation, args, reply in self._repeatable
            if who not in self.model.disconnected and ("idempotencyKey" not in args or self.model.now < at + DAY)
        ]
        if not calls:
            return NotImplemented
        who, operation, args, first = self.pick(*calls)
        assert self.twin.clients[who].attempt(operation, **args) == first, (operation, args)
        return None

    @step(2)
    def trespass(self):
        if not self._trespassers:
            self._trespassers = {"Outsider": Team().owner, "Reader": self.twin.team.agent("Reader", "read")}
            self.twin.clients |= self._trespassers
            self.model.log("Dibs", "connected")
        who = self.pick("Outsider", "Reader", *AGENTS)
        calls = [("resolve_item", {"itemId": i.shown["id"], "verdict": "drop"}) for i in self.model.items if i.shown]
        for run in self.model.runs:
            calls.append(("force_release", {"id": run.task.id, "reason": "Mine."}))
            if who not in AGENTS:
                calls += [(name, {"leaseToken": run.token}) for name in ("report_progress", "release_task")]
        if calls:
            operation, args = self.pick(*calls)
            self.twin.call(who, operation, _refused("not_found" if who == "Outsider" else "forbidden"), **args)


def _refused(code):
    def predict(_reply):
        raise Refused(code)

    return predict

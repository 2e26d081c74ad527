"""What the model is made of. Times are seconds since the example began, and actors are names."""

from dataclasses import dataclass, field

MINUTE, HOUR, DAY = 60, 3600, 86_400
OWNER, DIBS = "Owner", "Dibs"
FINISHED = ("done", "dropped")
WITH_PEOPLE = ("waiting", "verifying", "review")


class Refused(Exception):
    """Where several refusals apply, any one of them is right."""

    def __init__(self, *codes, **fields):
        self.codes, self.fields = codes, fields


@dataclass(eq=False)
class Includes:
    """Equal to any list of comments that has each of these texts, whole and marked as a person's."""

    texts: list

    def __eq__(self, comments):
        return set(self.texts) <= {each["body"] for each in comments or [] if each["byKind"] == "person"}

    __hash__ = None


@dataclass(eq=False)
class Project:
    name: str
    needs_review: bool
    repo: str | None


@dataclass(eq=False)
class Task:
    id: str
    state: str
    needs_review: bool = False
    checked: bool = False
    urgent: bool = False
    resource: str | None = None
    depends_on: "Task | None" = None
    parent: "Task | None" = None
    project: Project | None = None
    assignee: str | None = None
    assigned_by: str | None = None  # person, drag or claim
    trashed: bool = False
    trashed_by: str | None = None
    runs: list = field(default_factory=list)
    questions: list = field(default_factory=list)
    rework: str | None = None
    objected: bool = False
    """Sent back or force-released since it was last accepted."""
    unread_comments: list = field(default_factory=list)
    """What people have said that its latest run has not been handed."""
    approval: "Approval | None" = None
    follow_up: bool = False
    fruitless: int = 0
    verify_by: int | None = None

    @property
    def run(self):
        return next((run for run in self.runs if not run.ending), None)

    @property
    def answers(self):
        return [item for item in self.questions if item.answer and not item.retired]

    @property
    def is_reviewed(self):
        return bool(self.needs_review or (self.project and self.project.needs_review))

    @property
    def is_guarded(self):
        owed = self.answers or self.rework or self.objected or (self.run and self.unread_comments)
        return bool(self.is_reviewed or self.checked or owed or self.state == "waiting")

    @property
    def is_accepted(self):
        return bool(self.state in FINISHED or (self.run and self.run.step))

    @property
    def is_abandoned(self):
        return self.trashed or self.state == "dropped"

    @property
    def was_given_up_by_a_person(self):
        return self.state == "dropped" or (self.trashed and self.trashed_by == OWNER)

    @property
    def is_a_persons(self):
        return self.assignee == OWNER

    @property
    def needs_a_person(self):
        """Whether agents could not take it to Done by themselves."""
        word = self.answers or self.rework or self.objected or self.approval or (self.run and self.run.step)
        rule = self.is_reviewed or self.checked or self.is_a_persons
        return bool(word or rule or self.was_given_up_by_a_person or self.state in WITH_PEOPLE)

    @property
    def ancestors(self):
        return [self.parent, *self.parent.ancestors] if self.parent else []

    @property
    def blocker(self):
        unmet = self.depends_on and self.depends_on.state != "done" and self.state != "done"
        return self.depends_on if unmet else None


@dataclass(eq=False)
class Run:
    task: Task = field(repr=False)
    holder: str
    ttl: int
    step: str | None
    seen: int = 0
    deadline: int = 0
    graced: bool = False
    asked: bool = False
    collected: list = field(default_factory=list)
    ending: str | None = None
    last_move: tuple | None = None
    proposed: str | None = None
    proposal_approved: bool = False
    must_review: bool = False
    fails_check: bool = False
    id: str | None = None
    token: str | None = None

    @property
    def why_lost(self):
        if self is not self.task.runs[-1] or self.ending == "taken_over":
            return "stale_lock"
        return "lock_expired" if self.ending == "expired" else self.ending


@dataclass(eq=False)
class Item:
    kind: str
    run: Run = field(repr=False)
    question: str | None = None
    step: str | None = None
    answer: str | None = None
    snoozed_until: int | None = None
    settled: bool = False
    retired: bool = False
    shown: dict | None = None
    """As Dibs first listed it."""

    @property
    def task(self):
        return self.run.task

    @property
    def minutes(self):
        return 4 if self.kind == "review" else 2


@dataclass
class Approval:
    step: str
    proposer: str
    at: int

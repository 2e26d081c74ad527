"""Which of the board's tasks an import may change. It follows the rules for an edit without a lease."""

from collections.abc import Mapping

from app.claims.rules.fencing import TEMPLATE_IS_A_PERSONS, breaches_are_refused, log_breach, needs_lease
from app.core.refusals import Code
from app.db.events import EventType
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading
from app.tasks.rules.placing import AWAITING, KIND_OF
from app.tasks.safeguards import against_edit, against_move

_NO_LEASE = "An agent needs a lease for that change, so a person must import it."


class EditRights:
    """A preview cannot write, so refusals are collected here, and `log` adds them to the history."""

    def __init__(self, r: Reading) -> None:
        self._r = r
        self._objections: dict[int, str] = {}
        self._breaches: list[int] = []

    def why_not(self, task: Task, columns: Mapping[str, object], *, relinks: bool) -> str | None:
        if task.trashed_at:
            return "It is in the trash."
        if task.run_id or task.approved_step or task.state in AWAITING:
            return "It is being worked on; import the file again later."
        if self._r.actor.is_agent and (objection := self._objection(task, columns)):
            self._objections[task.number] = objection
            return objection
        takes_work = KIND_OF.get(str(columns.get("state"))) in ("doing", "done")
        if (columns or relinks) and needs_lease(self._r, takes_work=takes_work):
            self._breaches.append(task.number)
            return _NO_LEASE if breaches_are_refused() else None
        return None

    def log(self, c: Change) -> None:
        for number, objection in self._objections.items():
            c.event(EventType.REFUSED, number, code=Code.FORBIDDEN, message=objection)
        for number in self._breaches:
            log_breach(c, number, Code.LOCK_REQUIRED, "An import would change it without a lease.")

    def _objection(self, task: Task, columns: Mapping[str, object]) -> str | None:
        if task.repeat:
            return TEMPLATE_IS_A_PERSONS
        if columns.get("archived_at") and not (task.finished_at or columns.get("state") in ("done", "dropped")):
            return "Only a person can archive unfinished work."
        if task.state == "dropped" and columns.get("state") == "done":
            return "Only a person can call a dropped task done."
        moving = against_move(self._r, task, KIND_OF[str(columns["state"])]) if "state" in columns else None
        return moving or against_edit(self._r, task, columns)

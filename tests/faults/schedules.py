"""A template that repeats every minute makes one copy in each minute that finds its last copy finished."""


class Schedules:
    def __init__(self, tasks, broken):
        """`tasks` are the replay's. Each event comes here first, so they are as they stood just before it."""
        self._tasks, self._broken = tasks, broken
        self._last_copies = {}
        self._minute, self._due = None, set()

    def apply(self, event, call):
        if (minute := event.at // 60) != self._minute:
            self.require_due_copies()
            self._minute = minute
            self._due = {
                template
                for template, copy in self._last_copies.items()
                if not copy or self._tasks[copy].state in ("done", "dropped")
            }
        if event.type == "created" and call and "repeat" in call.args:
            self._last_copies[event.task] = None
        elif event.type == "created" and (template := event.data.get("copyOf")):
            if template not in self._due:
                self._broken(5, "a template made a copy that was not due", event)
            self._due.discard(template)
            self._last_copies[template] = event.task
        elif event.type == "started" and event.task in self._last_copies:
            self._broken(1, "a template was handed out", event)

    def require_due_copies(self):
        for template in self._due:
            self._broken(3, "a template missed its time", (template, self._minute * 60))

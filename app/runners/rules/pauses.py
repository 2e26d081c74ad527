"""What a person has paused. Pauses are on the workspace's row, so looking costs no query."""

from app.core.refusals import Code, Refusal
from app.db.tables.base import Pause
from app.db.tables.workspaces import Workspace
from app.db.transactions import Change, Reading


def pause_on(r: Reading, *, project_id: str | None = None, runner_id: str | None = None) -> Pause | None:
    """The widest pause that holds back this project's work on this runner."""
    return own_pause(r) or own_pause(r, runner_id=runner_id) or own_pause(r, project_id=project_id)


def own_pause(r: Reading, *, project_id: str | None = None, runner_id: str | None = None) -> Pause | None:
    """The pause of exactly this project or runner; with neither, the workspace's."""
    pauses = r.workspace.pauses
    return next((each for each in pauses if (each["projectId"], each["runnerId"]) == (project_id, runner_id)), None)


def paused_projects(r: Reading) -> list[str]:
    return [pause["projectId"] for pause in r.workspace.pauses if pause["projectId"]]


def paused_runners(r: Reading) -> list[str]:
    return [pause["runnerId"] for pause in r.workspace.pauses if pause["runnerId"]]


def add_pause(c: Change, pause: Pause) -> None:
    c.update(Workspace, c.workspace, pauses=[*c.workspace.pauses, pause])


def remove_pause(c: Change, *, project_id: str | None = None, runner_id: str | None = None) -> bool:
    """Whether there was one."""
    if pause := own_pause(c, project_id=project_id, runner_id=runner_id):
        c.update(Workspace, c.workspace, pauses=[each for each in c.workspace.pauses if each is not pause])
    return bool(pause)


def refusal(r: Reading, pause: Pause) -> Refusal:
    what = "this runner" if pause["runnerId"] else "this workspace"
    if pause["projectId"]:
        what = f"the project {r.value(str, 'SELECT name FROM projects WHERE id = %(id)s', id=pause['projectId'])}"
    because = f" Reason: {pause['reason']}" if pause["reason"] else ""
    return Refusal(
        Code.PAUSED,
        f"{pause['by']} has paused {what}, so no new work starts.{because}",
        "Finish what you hold. Then tell your user, or wait with waitSeconds. Only a person can resume.",
        projectId=pause["projectId"],
        runnerId=pause["runnerId"],
        reason=pause["reason"],
    )

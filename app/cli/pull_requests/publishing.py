"""Putting a patch's head and receipt into its task's one open pull request."""

from http import HTTPStatus

from app.cli.failures import Json
from app.cli.landing.context import LanderContext
from app.cli.landing.origin import push_task_branch
from app.cli.pull_requests.gh import GitHubFailed
from app.cli.pull_requests.github import GitHub

_REPLACED = "Dibs replaced this with #"


def is_replaced(pull: Json) -> bool:
    """Whether a runner closed it, and may have been stopped before it could name the new one to the server."""
    return (pull["body"] or "").startswith(_REPLACED)


def publish(context: LanderContext, github: GitHub, patch: Json, earlier: Json | None) -> Json:
    """Returns the pull request. `earlier` is the one that the task has open. Each step is safe to do again."""
    trunk = str(context.repository.config.trunk)
    text = {name: context.redactor.text(value) for name, value in patch["text"].items()}
    wanted = earlier["head"]["ref"] if earlier else patch["branch"]
    branch = push_task_branch(context.repository.root, patch["id"], wanted, patch["head"])
    if earlier and branch == wanted and earlier["state"] == "open":
        return github.update(earlier["number"], text)
    pull = _open_or_update(github, branch, trunk, text)
    if earlier:  # Its branch has commits that the patch lacks, and Dibs never force-pushes.
        github.update(earlier["number"], {"state": "closed", "body": f"{_REPLACED}{pull['number']}."})
    return pull


def _open_or_update(github: GitHub, branch: str, trunk: str, text: Json) -> Json:
    try:
        return github.open(branch, trunk, text)
    except GitHubFailed as error:
        # Another runner has opened it, or this one did and was stopped before it could say so.
        if error.status == HTTPStatus.UNPROCESSABLE_ENTITY and (existing := github.find_open(branch, trunk)):
            return github.update(existing["number"], text)
        raise

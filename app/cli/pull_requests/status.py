"""An open pull request's status: why its task goes back, what it waits for, or nothing if GitHub would merge it."""

from app.cli.failures import Json
from app.cli.git import git
from app.cli.landing.context import LanderContext
from app.cli.landing.origin import fetch_commits
from app.cli.patches.commits import try_merge
from app.cli.patches.sending import listed
from app.cli.pull_requests.ci import Check, Outcome, checks_of, failed_runs, named
from app.cli.pull_requests.feedback import requested_changes
from app.cli.pull_requests.github import GitHub
from app.cli.runner.checking import OUTPUT_CHARACTERS, check_result

NOT_HERE = {"problem": "Its commits were not pushed. Run dibs land in the clone where they were made."}

_NOTE_CHARACTERS = 50_000
_RELAYED_AT_ONCE = 1000
_NAMED_CHECKS = 3
_UNDECIDED = "GitHub is working out whether it can be merged."
# By `mergeable_state`. An administrator's token could merge past some of these, so Dibs does not try.
_WAITS = {
    "unknown": _UNDECIDED,
    "blocked": "It waits for a review, a check or another rule that GitHub requires.",
    "unstable": "It waits for a check on GitHub that has not passed.",
}


def status_of(context: LanderContext, github: GitHub, patch: Json, pull: Json) -> Json:
    """The arguments for `report_pull_request`."""
    trunk, head = context.repository.config.trunk, pull["head"]["sha"]
    if feedback := requested_changes(github, pull["number"], patch.get("relayedFeedback", [])):
        return {"changesRequested": _as_note(context, feedback, pull)}
    if pull["base"]["ref"] != trunk:
        return {"problem": f"Its pull request now goes into {pull['base']['ref']}. Change that back to {trunk}."}
    if head != patch["head"]:
        fix = "Merge it on GitHub, or send the task back to bring that commit in."
        return {"problem": f"Its pull request ends at {head[:12]}, which is not this patch's head. {fix}"}
    checks = checks_of(github, head)
    if pull["mergeable"] is False:
        return _conflict(context, head)
    if pull["mergeable_state"] == "unstable" and all(check.outcome == Outcome.PASSED for check in checks):
        checks += failed_runs(github, head)  # GitHub counts a failure that seemed to have been replaced.
    if named(checks, Outcome.FAILED):
        return _failure(context, github, checks)
    if reason := _wait(pull, checks):
        return {"waitsFor": reason}
    if not checks and patch.get("justPublished") and _has_ci(context, github, head):
        return {"waitsFor": "It waits for its checks to start on GitHub."}
    if pull["mergeable_state"] == "behind" and patch.get("toMerge"):
        return _out_of_date(context)
    return {}


def _wait(pull: Json, checks: list[Check]) -> str | None:
    if pull.get("draft"):
        return "It is a draft on GitHub. Mark it as ready for review there."
    if running := named(checks, Outcome.RUNNING):
        return f"It waits for checks on GitHub: {_some(running)}."
    if stopped := named(checks, Outcome.STOPPED):
        return f"A check was cancelled or needs approval on GitHub: {_some(stopped)}."
    return _UNDECIDED if pull["mergeable"] is None else _WAITS.get(pull["mergeable_state"])


def _as_note(context: LanderContext, feedback: dict[str, str], pull: Json) -> Json:
    note = context.redactor.text("\n\n".join(feedback.values())).replace("\0", "")
    if len(note) > _NOTE_CHARACTERS:
        note = f"{note[:_NOTE_CHARACTERS]}…\n\nThis is cut short. Read the rest at {pull['html_url']}"
    return {"note": note, "ids": list(feedback)[:_RELAYED_AT_ONCE]}


def _conflict(context: LanderContext, head: str) -> Json:
    root, tip = context.repository.root, context.repository.starting_point()
    if not fetch_commits(root, [head]):
        return NOT_HERE
    # GitHub uses none of the user's merge drivers, so it may find a conflict where git here finds none.
    paths = try_merge(root, tip, head).conflicts
    return {"conflicts": listed(paths)} if paths else _out_of_date(context)


def _out_of_date(context: LanderContext) -> Json:
    trunk = context.repository.config.trunk
    output = (
        f"GitHub will not merge this branch until it is up to date with {trunk}. The runner merges {trunk} into "
        "the worktree. Check that the work still holds, and complete the task."
    )
    return {
        "failedCheck": context.clean_check(
            check_result(f"GitHub: up to date with {trunk}", passed=False, output=output)
        )
    }


def _failure(context: LanderContext, github: GitHub, checks: list[Check]) -> Json:
    """A check that fails on the trunk too is not this task's fault."""
    on_trunk = named(checks_of(github, context.repository.starting_point()), Outcome.FAILED)
    own = [check for check in checks if check.outcome == Outcome.FAILED and check.name not in on_trunk]
    if not own:
        names = _some(named(checks, Outcome.FAILED))
        return {"problem": f"A check fails on GitHub, as it does on {context.repository.config.trunk}: {names}."}
    share = max(200, OUTPUT_CHARACTERS // len(own) - 2)
    output = "\n\n".join(context.clean(check.report, share) for check in own)
    command = f"GitHub: {_some(named(own, Outcome.FAILED))}"
    return {"failedCheck": context.clean_check(check_result(command, passed=False, output=output))}


def _has_ci(context: LanderContext, github: GitHub, head: str) -> bool:
    root, tip = context.repository.root, context.repository.starting_point()
    has_workflows = any(git(root, "ls-tree", each, ".github/workflows") for each in fetch_commits(root, [tip, head]))
    return has_workflows or bool(checks_of(github, tip))


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED_CHECKS]) + (" and more" if names[_NAMED_CHECKS:] else "")

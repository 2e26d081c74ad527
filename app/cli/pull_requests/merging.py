"""Merging an accepted pull request, under the trunk's lease."""

from contextlib import suppress
from http import HTTPStatus

from app.cli.failures import Exit, Json, Refused
from app.cli.git import readable
from app.cli.landing.context import LanderContext
from app.cli.landing.lease import Lease
from app.cli.landing.origin import fetch_commits
from app.cli.landing.vetting import send_wider_diff, unlanded_beneath, was_shown_truly
from app.cli.outline import one_line
from app.cli.pull_requests.gh import GitHubFailed
from app.cli.pull_requests.github import GitHub
from app.cli.pull_requests.status import NOT_HERE

REFUSED = "It is not merged yet."


def merge(context: LanderContext, github: GitHub, patch: Json, line: list[Json], lease_seconds: int) -> Json | None:
    """The arguments for `report_pull_request`, or None if there is nothing to report."""
    tip = context.repository.starting_point()
    if not fetch_commits(context.repository.root, [patch["head"]]):
        return NOT_HERE
    beneath = unlanded_beneath(context, patch, tip)
    if ahead := next((each for each in line if each["state"] == "landing" and each["head"] in beneath), None):
        return {"waitsFor": f"It is built on {ahead['id']}, whose pull request must be merged first."}
    started = context.registration.call("/landings", {"ttlSeconds": lease_seconds})
    if "landingId" not in started:
        return None
    lease, results = Lease(context.registration, started["landingId"], lease_seconds), []
    try:
        with lease.renewing():
            if patch["runId"] not in (each["runId"] for each in started["patches"]):
                return {}  # A patch that waits for nothing comes first in the next lease's batch.
            if not beneath and was_shown_truly(context, patch):
                return _merge_confirmed(context, github, lease, patch)
            results.append({"runId": patch["runId"], **send_wider_diff(context, lease, patch, tip)})
            context.say(f"{patch['id']} would bring more than was accepted, and needs a person again")
    except Refused as refusal:
        if refusal.kind != Exit.LEASE_LOST:
            raise
    finally:
        with suppress(Refused):  # The lease runs out by itself.
            lease.call("/landings/finish", results=results)
    return None


def _merge_confirmed(context: LanderContext, github: GitHub, lease: Lease, patch: Json) -> Json:
    task, head, trunk = patch["id"], patch["head"], readable(str(context.repository.config.trunk))
    title = context.redactor.text(f"Merge {task} into {trunk}: {one_line(patch['title'])} (#{patch['number']})")
    lease.call("/landings/confirm", commit=head, heads=[head])
    try:
        commit = github.merge(patch["number"], head, title, f"Dibs-Task: {task}")
    except GitHubFailed as error:
        if error.status in (HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.CONFLICT):
            return {"waitsFor": f"{REFUSED} {error}"}
        raise
    return {"merged": {"commit": commit, "head": head}}

"""Whether a waiting patch would bring the trunk only what was accepted."""

from app.cli.failures import Json
from app.cli.landing.context import Site
from app.cli.landing.lease import Lease
from app.cli.patches.commits import merged_at, not_contained, present
from app.cli.patches.reading import commits_with_secrets, read_patch, touched_between
from app.cli.patches.sending import diff_parts, listed, patch_arguments
from app.cli.runner.config import FILE
from app.cli.runner.preparing import copied_paths

_WIDER_FIELDS = ("base", "builtOn", "fileCount", "added", "removed", "secretCommits")


def unlanded_beneath(context: Site, patch: Json, tip: str) -> set[str]:
    """The commits that the patch's diff left out, and whose changes `tip` does not have."""
    root, built_on = context.repository.root, patch.get("builtOn", [])
    lacking = not_contained(root, present(root, built_on), [tip])
    return {commit for commit in lacking if not merged_at(root, commit, tip)}


def paths_for_a_person(context: Site, patch: Json, before: str, after: str) -> list[str]:
    """This runner's `review` may name more than that of the runner that sent the patch."""
    if patch.get("acceptedByPerson"):
        return []
    return listed(touched_between(context.repository.root, before, after, [FILE, *context.repository.config.review]))


def send_wider_diff(context: Site, lease: Lease, patch: Json, tip: str) -> Json:
    """Give the server all that the patch would now bring. Returns the rest of its result."""
    root, redact = context.repository.root, context.redactor.text
    wider = read_patch(root, patch["branch"], patch["head"], [tip])
    for part in list(diff_parts(wider.files, "whole", redact)) or [{"first": 0, "files": []}]:
        lease.call("/landings/diff", runId=patch["runId"], first=part["first"], files=part["files"])
    arguments = patch_arguments(wider, commits_with_secrets(root, wider, redact, copied_paths(context.repository)))
    return {"bringsMore": {name: arguments[name] for name in _WIDER_FIELDS}}

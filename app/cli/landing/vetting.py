"""Whether a waiting patch would bring the trunk only what was accepted."""

from io import BytesIO
from itertools import dropwhile

from app.cli.failures import Json
from app.cli.landing.context import LanderContext
from app.cli.landing.lease import Lease
from app.cli.patches.commits import merged_at, not_contained, present
from app.cli.patches.reading import commits_with_secrets, read_patch, touched_between
from app.cli.patches.sending import diff_parts, listed, patch_arguments
from app.cli.runner.config import FILE
from app.cli.runner.preparing import copied_paths
from app.core.own_tokens import REMOVED

_WIDER_FIELDS = ("base", "builtOn", "fileCount", "added", "removed", "secretCommits")
_FILE_FIELDS = ("path", "oldPath", "status", "added", "removed", "binary", "cut")


def unlanded_beneath(context: LanderContext, patch: Json, tip: str) -> set[str]:
    """The commits that the patch's diff left out, and whose changes `tip` does not have."""
    root, built_on = context.repository.root, patch.get("builtOn", [])
    lacking = not_contained(root, present(root, built_on), [tip])
    return {commit for commit in lacking if not merged_at(root, commit, tip)}


def was_shown_truly(context: LanderContext, patch: Json) -> bool:
    """Whether the diff that a person accepted is that of these commits. Any agent could have sent it as a runner."""
    server, task, text = context.registration.server, patch["id"], BytesIO()
    shown = server.pages(f"/tasks/{task}/patch", "files", {})
    server.download(f"/tasks/{task}/diff", text)
    if shown["runId"] != patch["runId"] or shown.get("diffReplaced"):
        return False
    real = read_patch(context.repository.root, patch["branch"], patch["head"], patch.get("builtOn", []))
    files = [file for part in diff_parts(real.files, "whole", context.redactor.text) for file in part["files"]]
    if shown["fileCount"] != len(real.files) or list(map(_summary, shown["files"])) != list(map(_summary, files)):
        return False
    shown_lines = list(dropwhile(lambda line: line.startswith("# "), text.getvalue().decode().split("\n")))
    real_lines = "".join(file["diff"] for file in files).split("\n")
    return len(shown_lines) == len(real_lines) and all(map(_is_same_line, shown_lines, real_lines))


def _summary(file: Json) -> list[object]:
    return [file.get(name) or None for name in _FILE_FIELDS]


def _is_same_line(shown: str, real: str) -> bool:
    """Machines differ in which secrets they know, in how they shorten hashes, and in how they title a hunk."""
    if real.startswith("index "):
        return shown.startswith("index ")
    if real.startswith("@@ "):
        return shown.split(" @@")[0] == real.split(" @@")[0]
    return shown == real or (shown[:1] == real[:1] and (REMOVED in shown or REMOVED in real))


def paths_for_a_person(context: LanderContext, patch: Json, before: str, after: str) -> list[str]:
    """This runner's `review` may name more than that of the runner that sent the patch."""
    if patch.get("acceptedByPerson"):
        return []
    return listed(touched_between(context.repository.root, before, after, [FILE, *context.repository.config.review]))


def send_wider_diff(context: LanderContext, lease: Lease, patch: Json, tip: str) -> Json:
    """Give the server all that the patch would now bring. Returns the rest of its result."""
    root, redact = context.repository.root, context.redactor.text
    wider = read_patch(root, patch["branch"], patch["head"], [tip])
    for part in list(diff_parts(wider.files, "whole", redact)) or [{"first": 0, "files": []}]:
        lease.call("/landings/diff", runId=patch["runId"], first=part["first"], files=part["files"])
    arguments = patch_arguments(wider, commits_with_secrets(root, wider, redact, copied_paths(context.repository)))
    return {"bringsMore": {name: arguments[name] for name in _WIDER_FIELDS}}

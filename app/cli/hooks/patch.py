"""Sending an interactive agent's commits as its run's patch. A hook starts this as a process, and does not wait."""

import json
import sys
import time
from pathlib import Path

from app.cli.failures import Exit, Json, Refused
from app.cli.files.checkout import redactor_in
from app.cli.git import ask_git
from app.cli.patches.commits import current_branch, is_ancestor, origin_url, present
from app.cli.patches.reading import commits_with_secrets, read_patch
from app.cli.patches.sending import diff_parts, patch_arguments
from app.cli.server import Server

# Seconds before each try, to outlast a restart of the server.
_WAITS = (0, 2, 10, 30, 120)


def send_patch(server: Server, folder: Path, claimed_at: str, head: str) -> None:
    if not present(folder, [claimed_at]):  # The agent has gone to another repository.
        return
    # What it pulled from the trunk is not its work. What it pushed there is.
    trunk = ask_git(folder, "rev-parse", "--verify", "--quiet", "refs/remotes/origin/HEAD")
    pulled = trunk if trunk and not is_ancestor(folder, head, trunk) else None
    patch = read_patch(folder, current_branch(folder) or "HEAD", head, [claimed_at, pulled])
    if not patch.commits:
        return
    redact = redactor_in(folder).text
    for part in diff_parts(patch.files, "whole", redact):
        _post(server, "/lease/diff", part)
    arguments = patch_arguments(patch, commits_with_secrets(folder, patch, redact))
    _post(server, "/lease/patch", arguments | {"repository": origin_url(folder)})


def _post(server: Server, path: str, arguments: Json) -> None:
    for wait in _WAITS:
        time.sleep(wait)
        try:
            server.call("POST", path, arguments)
        except Refused as refusal:
            if refusal.kind not in (Exit.UNREACHABLE, Exit.TRY_LATER) or wait == _WAITS[-1]:
                raise
        else:
            return


if __name__ == "__main__":
    order = json.load(sys.stdin)
    send_patch(Server(order["url"], order["leaseToken"]), Path(order["folder"]), order["claimedAt"], order["head"])

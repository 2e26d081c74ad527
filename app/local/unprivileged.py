"""Who runs Postgres and Valkey when Dibs is started as root, which Postgres refuses to be."""

import grp
import os
import pwd
import stat
import sys
from pathlib import Path
from typing import TypedDict

from app.local.failure import Failure


class RunAs(TypedDict, total=False):
    user: int
    group: int
    extra_groups: list[int]


def run_as() -> RunAs:
    """Arguments for `subprocess` that drop root; none for an ordinary user."""
    if os.geteuid() != 0:
        return {}
    if sys.platform != "linux":
        raise Failure("Postgres does not run as root: start Dibs as an ordinary user.")
    # Other services may run as nobody too. A group that no account has keeps them from our sockets
    # and from our processes' entries in /proc.
    taken = {group.gr_gid for group in grp.getgrall()}
    group = next(gid for gid in range(65533, 0, -1) if gid not in taken)
    return {"user": pwd.getpwnam("nobody").pw_uid, "group": group, "extra_groups": []}


def check_reachable(cache: Path) -> None:
    """Programs find their libraries by absolute paths, so there is no way round a private folder."""
    closed = (path for path in (cache, *cache.parents) if path.exists() and not path.stat().st_mode & stat.S_IXOTH)
    if os.geteuid() == 0 and (folder := next(closed, None)):
        raise Failure(f"Postgres cannot run as root or enter {folder}: set DIBS_CACHE to a folder outside it.")


def give_ownership(folder: Path) -> None:
    """Give root's folder, new or copied from elsewhere, to the unprivileged user."""
    if (account := run_as()) and folder.stat().st_uid == 0:
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, account["user"], account["group"], follow_symlinks=False)


def allow_sockets(folder: Path) -> None:
    """Let the unprivileged servers, and no one else, make sockets in root's folder."""
    if account := run_as():
        os.chown(folder, 0, account["group"])
        folder.chmod(0o770)


def seen_from_inside(folder: Path) -> str:
    """The path by which a child started in `folder` can reach it.

    Root enters the folder before it drops its rights, and /proc leads back there without passing the
    private folders above, so none of them has to be opened up.
    """
    return "/proc/self/cwd" if run_as() else str(folder)

"""The repository on GitHub that origin names."""

import re
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from app.cli.failures import Json
from app.cli.patches.commits import origin_url
from app.cli.pull_requests.gh import Gh, GitHubFailed

_ADDRESS = re.compile(
    r"(?:(?P<scheme>[a-z+]+)://)?(?:[^/@]+@)?(?P<host>\w[\w.-]*)(?::\d+/|[:/]+)(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
# In the order of preference. Only a merge commit keeps the very commits that were accepted.
_MERGE_METHODS = {"merge": "allow_merge_commit", "squash": "allow_squash_merge", "rebase": "allow_rebase_merge"}
_REFUSAL_SECONDS = 600

T = TypeVar("T")


def locate(address: str) -> tuple[str | None, str]:
    """The host and OWNER/NAME. gh would prefer a remote named upstream, so it chooses only what origin does not say."""
    if not (found := _ADDRESS.fullmatch(address)):
        return None, "{owner}/{repo}"
    host = found["host"] if (found["scheme"] or "").startswith("http") else _behind_ssh_alias(found["host"])
    return host.lower().removeprefix("ssh.").removeprefix("www.") if "." in host else None, found["name"]


def _behind_ssh_alias(host: str) -> str:
    """`ssh -G` only prints its settings."""
    with suppress(OSError, subprocess.TimeoutExpired):
        settings = subprocess.run(["ssh", "-G", host], input="", capture_output=True, text=True, timeout=10).stdout
        if found := re.search(r"^hostname (\S+)$", settings, re.MULTILINE):
            return found[1]
    return host


class GitHub:
    def __init__(self, root: Path) -> None:
        host, self._name_at_origin = locate(origin_url(root) or "")
        self.gh = Gh(root, host)
        self._refused_until: dict[str, float] = {}

    @cached_property
    def _path(self) -> str:
        """By the name that it has now. A write to a name from before a rename would be redirected."""
        return f"repos/{self.gh.get(f'repos/{self._name_at_origin}')['full_name']}"

    def pull_request(self, number: int) -> Json:
        return self.gh.get(f"{self._path}/pulls/{number}")

    def find_open(self, branch: str, trunk: str) -> Json | None:
        head = f"{self._path.split('/')[1]}:{branch}"
        return next(iter(self.gh.pages(f"{self._path}/pulls", state="open", head=head, base=trunk)), None)

    def open(self, branch: str, trunk: str, text: Json) -> Json:
        return self.gh.send("POST", f"{self._path}/pulls", {"head": branch, "base": trunk, **text})

    def update(self, number: int, changes: Json) -> Json:
        return self.gh.send("PATCH", f"{self._path}/pulls/{number}", changes)

    def merge(self, number: int, head: str, title: str, message: str) -> str:
        """Returns the trunk's new commit. GitHub refuses if the pull request has any other head."""
        settings = self.gh.get(self._path)
        *preferred, last = [method for method, key in _MERGE_METHODS.items() if settings.get(key, True)] or ["merge"]
        path = f"{self._path}/pulls/{number}/merge"
        body = {"sha": head, "commit_title": title, "commit_message": message}
        for method in preferred:
            try:
                return str(self.gh.send("PUT", path, body | {"merge_method": method})["sha"])
            except GitHubFailed as error:  # A branch's rules can forbid a method that the repository allows.
                if not re.search("not allowed|merge commits", str(error), re.IGNORECASE):
                    raise
        return str(self.gh.send("PUT", path, body | {"merge_method": last})["sha"])

    def check_runs(self, commit: str) -> list[Json] | None:
        """None if the user's token may not read them, as is reported of fine-grained tokens."""
        return self._if_allowed(f"commits/{commit}/check-runs", "check_runs")

    def statuses(self, commit: str) -> list[Json] | None:
        """The combined state is of no use: it says pending when there are none."""
        return self._if_allowed(f"commits/{commit}/status", "statuses")

    def reviews(self, number: int) -> list[Json]:
        return self.gh.pages(f"{self._path}/pulls/{number}/reviews")

    def line_comments(self, number: int) -> list[Json]:
        return self.gh.pages(f"{self._path}/pulls/{number}/comments")

    def comments(self, number: int) -> list[Json]:
        return self.gh.pages(f"{self._path}/issues/{number}/comments")

    def can_write(self, login: str) -> bool:
        """`author_association` does not say: a member or collaborator may have read access alone."""
        path = f"{self._path}/collaborators/{quote(login)}/permission"
        access = self._unless_refused(HTTPStatus.NOT_FOUND, path, self.gh.get)
        return bool(access and access["permission"] in ("admin", "write"))

    def _unless_refused(self, status: HTTPStatus, path: str, read: Callable[[str], T]) -> T | None:
        """A refusal has no ETag and counts against the rate limit, so it is remembered for a while."""
        now = time.monotonic()
        self._refused_until = {each: until for each, until in self._refused_until.items() if until > now}
        try:
            return None if path in self._refused_until else read(path)
        except GitHubFailed as error:
            if error.status != status:
                raise
            self._refused_until[path] = now + _REFUSAL_SECONDS
            return None

    def _if_allowed(self, path: str, field: str) -> list[Json] | None:
        return self._unless_refused(HTTPStatus.FORBIDDEN, f"{self._path}/{path}", partial(self.gh.pages, field=field))

"""A repository's address: when two are the same, and the links to its commits and branches on its forge."""

import re
from dataclasses import dataclass
from urllib.parse import quote

_HOST = r"(?P<host>[a-z0-9-]+(?:\.[a-z0-9-]+)+)"
_PATH = r"(?P<path>[\w.~%/+-]+)"
_WEB = re.compile(rf"(?P<scheme>https?)://(?:[^/@]*@)?(?P<host>[a-z0-9.-]+(?::\d+)?)/{_PATH}", re.IGNORECASE)
# A host with no dot is an alias in someone's SSH settings, or a folder.
_OTHER = re.compile(rf"(?:(?:git\+)?(?:ssh|git)://)?(?:[^/@]+@)?{_HOST}(?::\d+/|[:/]+){_PATH}", re.IGNORECASE)
_COMMIT = re.compile(r"[0-9a-f]{7,64}", re.IGNORECASE)

# By a word in the host's name: what comes before a commit, and before a branch. Any other host gets GitHub's.
_GITEA = ("/commit/", "/src/branch/")
_LAYOUTS = {
    "gitlab": ("/-/commit/", "/-/tree/"),
    "bitbucket": ("/commits/", "/branch/"),
    "dev.azure.com": ("/commit/", "?version=GB"),
    "codeberg": _GITEA,
    "forgejo": _GITEA,
    "gitea": _GITEA,
}
_GITHUB = ("/commit/", "/tree/")


@dataclass(frozen=True, slots=True)
class Forge:
    commits: str
    branches: str

    def commit(self, commit: str) -> str | None:
        return self.commits + commit if _COMMIT.fullmatch(commit) else None

    def branch(self, branch: str) -> str:
        return self.branches + quote(branch)


def repo_key(address: str) -> str:
    """`git@host:o/r.git` and `https://host/o/r/` are one repository."""
    bare = re.sub(r"^([a-z+]+://)?([^@/]+@)?", "", address.strip().lower())
    return re.sub(r":(\d+/)?/?", "/", bare, count=1).rstrip("/").removesuffix(".git")


def forge_of(*addresses: str | None) -> Forge | None:
    """From the first of these git addresses that names a site."""
    for address in filter(None, addresses):
        if found := _WEB.fullmatch(address) or _OTHER.fullmatch(address):
            host, path = found["host"].lower().removeprefix("ssh."), found["path"].strip("/").removesuffix(".git")
            if host == "dev.azure.com":
                path = re.sub(r"^v3/(.+)/", r"\1/_git/", path)
            home = f"{found.groupdict().get('scheme', 'https').lower()}://{host}/{path}"
            commits, branches = next((layout for word, layout in _LAYOUTS.items() if word in host), _GITHUB)
            return Forge(home + commits, home + branches)
    return None

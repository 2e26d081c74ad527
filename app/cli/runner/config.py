"""`dibs.toml` and the flags that override it. It is read once, from the user's checkout, so no task can change it."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from typing import TypeVar

import click

from app.cli.git import GitFailed, ask_git
from app.cli.landing.origin import ask_default_branch
from app.cli.patches.commits import branch_tip, commit_of, current_branch, default_branch, origin_url

FILE = "dibs.toml"
LAND_MODES = ("off", "local", "push", "pull-request")
AT_ORIGIN = ("push", "pull-request")
_EXAMPLES = {
    "trunk": '"main"',
    "setup": '"npm ci"',
    "copy": '[".env"]',
    "check": '"npm test"',
    "review": '[".github/**"]',
    "land": '"off"',
}
_HELP = {
    "trunk": ("BRANCH", "The branch that work is merged into."),
    "setup": ("COMMAND", "Run this in each new worktree."),
    "copy": ("PATH", "Copy this ignored file into each worktree."),
    "check": ("COMMAND", "Run this on each finished task. If it fails, the task goes back to the queue."),
    "review": ("PATTERN", "A patch that touches these paths needs a person."),
    "land": ("MODE", "How accepted work reaches the trunk: off, local, push or pull-request."),
}
_SINGLE = ("trunk", "land")

F = TypeVar("F", bound=Callable[..., None])
Flags = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Config:
    trunk: str | None = None
    """None only in a detached checkout whose origin has no default branch."""
    setup: tuple[str, ...] = ()
    copy: tuple[str, ...] = ()
    check: tuple[str, ...] = ()
    review: tuple[str, ...] = ()
    land: str = "off"

    @property
    def commits_leftovers(self) -> bool:
        return bool(self.check) or self.land != "off"

    @property
    def lands_at_origin(self) -> bool:
        return self.land in AT_ORIGIN

    def describe(self) -> list[str]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        listed = {key: (value,) if isinstance(value, str) else value or () for key, value in values.items()}
        return [f"{key}: {each}" for key, value in listed.items() for each in value]


def config_options(command: F) -> F:
    """A flag for each key. The command receives them as `**flags`."""
    for key, (metavar, text) in reversed(_HELP.items()):
        command = click.option(f"--{key}", multiple=True, metavar=metavar, help=text)(command)
    return command


def load_config(root: Path, flags: Flags) -> Config:
    given = {key: _Value(key, f"{FILE}: {key}", value) for key, value in _read(root / FILE).items()}
    for key, values in flags.items():
        if values:
            given[key] = _Value(key, f"--{key}", values[-1] if key in _SINGLE else list(values))
    lists = {key: value.texts() for key, value in given.items() if key not in _SINGLE}
    for key in ("copy", "review"):
        lists[key] = tuple(given[key].inner_path(each) for each in lists.get(key, ()))
    for pattern in lists["copy"]:
        _require_ignored(root, given["copy"], pattern)
    land = _land_mode(given["land"]) if "land" in given else "off"
    trunk = _trunk(root, given["trunk"]) if "trunk" in given else _default_trunk(root, land)
    if land != "off":
        _require_able_to_land(root, given["land"], trunk)
    return Config(trunk=trunk, land=land, **lists)


def copy_patterns(root: Path) -> list[str]:
    """`copy` alone, for removing secrets, which must not depend on whether the checkout is fit for a runner."""
    copy = _Value("copy", f"{FILE}: copy", _read(root / FILE).get("copy", []))
    return [copy.inner_path(pattern) for pattern in copy.texts()]


def _read(path: Path) -> dict[str, object]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise click.ClickException(f"{FILE} is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        fix = 'Write each setting once, with its text in quotes, as in check = "npm test".'
        raise click.ClickException(f"{FILE} is not valid TOML: {error}.{_line_of(path, error)}\n{fix}") from None
    for key, value in table.items():
        if key not in _EXAMPLES:
            fix = f"The keys are {', '.join(_EXAMPLES)}."
            if isinstance(value, dict):
                fix = f"Remove the [{key}] line: the file has no tables. {fix}"
            elif near := get_close_matches(key.lower(), _EXAMPLES, n=1):
                fix = f"Did you mean {near[0]}?"
            raise click.ClickException(f"{FILE}: {key} is not a key. {fix}")
    return table


def _line_of(path: Path, error: tomllib.TOMLDecodeError) -> str:
    """The line shows which key is meant. Before Python 3.14, only the message has its number."""
    number = str(error).rpartition("(at line ")[2].partition(",")[0]
    lines = path.read_text(encoding="utf-8-sig").rstrip().split("\n")
    return f"\n  {lines[min(int(number), len(lines)) - 1 if number.isdigit() else -1][:200]}"


@dataclass(frozen=True)
class _Value:
    key: str
    source: str
    value: object

    def error(self, problem: str, fix: str | None = None) -> click.ClickException:
        return click.ClickException(f"{self.source} {problem}. {fix or f'Write {self.key} = {_EXAMPLES[self.key]}.'}")

    def text(self) -> str:
        if not isinstance(self.value, str) or "\0" in self.value:
            raise self.error("must be text in quotes")
        return self.value

    def texts(self) -> tuple[str, ...]:
        """An empty text is left out, so that `--check ""` turns the file's check off."""
        entries = self.value if isinstance(self.value, list) else [self.value]
        if not all(isinstance(each, str) and "\0" not in each for each in entries):
            raise self.error("must be text in quotes, or a list of such texts")
        return tuple(each for each in map(str, entries) if each.strip())

    def inner_path(self, pattern: str) -> str:
        path = PurePosixPath(pattern.lstrip("/") if self.key == "review" else pattern)
        if path.is_absolute() or not path.parts or ".." in path.parts or path.parts[0] in (".git", ".dibs", "~"):
            raise self.error(f"names {pattern}, which is not a path inside the repository")
        if pattern.startswith("!") or any("**" in part and part != "**" for part in path.parts):
            raise self.error(f"has the pattern {pattern}", "Leave out `!`, and write `**` only between slashes.")
        return str(path)


def _require_ignored(root: Path, copy: _Value, pattern: str) -> None:
    for path in root.glob(pattern):
        name = path.relative_to(root)
        if name.parts[0] != ".dibs" and ask_git(root, "check-ignore", "--quiet", "--", f"./{name}") is None:
            raise copy.error(f"names {name}, which git does not ignore", "Add it to .gitignore, or leave it out.")


def _trunk(root: Path, value: _Value) -> str:
    if not branch_tip(root, name := value.text()):
        fix = f'Name a branch that exists, as in trunk = "{default_branch(root) or current_branch(root) or "main"}".'
        raise value.error(f"is {name}, but there is no such branch here or at origin", fix)
    return name


def _default_trunk(root: Path, land: str) -> str | None:
    name = default_branch(root)
    if name is None and land != "off" and origin_url(root):
        try:
            name = ask_default_branch(root)
        except GitFailed as error:
            if land in AT_ORIGIN:  # A guess could push the work to whichever branch is checked out.
                fix = f"Write trunk = {_EXAMPLES['trunk']} in {FILE}, or give --trunk."
                raise click.ClickException(f"Origin did not say which is its default branch. {fix}\n{error}") from None
    return name or current_branch(root)


def _land_mode(value: _Value) -> str:
    if (mode := value.text()) not in LAND_MODES:
        raise value.error(f"is {mode}, which is none of {', '.join(LAND_MODES)}")
    return mode


def _require_able_to_land(root: Path, value: _Value, trunk: str | None) -> None:
    mode = value.text()
    if trunk is None:
        raise value.error(f"is {mode}, but no branch is checked out to be the trunk", 'Write trunk = "main".')
    if mode in AT_ORIGIN and not origin_url(root):
        raise value.error(f"is {mode}, but there is no remote named origin", 'Add one, or write land = "local".')
    if mode == "local" and not commit_of(root, f"refs/heads/{trunk}"):
        raise value.error(
            f"is local, but this clone has no branch {trunk}", f"Run `git branch {trunk} origin/{trunk}`."
        )

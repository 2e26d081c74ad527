"""`dibs init`."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from app.cli.failures import Json, Refused
from app.cli.git import ask_git
from app.cli.init import settings
from app.cli.login import login
from app.cli.patches.commits import origin_url
from app.cli.runner.config import FILE, Config, config_options, load_config
from app.cli.server import Server
from app.cli.terminal import printable
from app.core.forges import repo_key
from app.core.names import same_name

_AGENTS = {
    "claude": 'claude --permission-mode acceptEdits --allowedTools "Bash(git add *),Bash(git commit *)"',
    "codex": "codex --sandbox workspace-write",
    "gemini": "gemini --approval-mode auto_edit",
}


@click.command()
@click.option("--project", "name", metavar="NAME", help="The project's name.  [default: the folder's]")
@click.option(
    "--needs-review/--no-needs-review",
    default=None,
    help="Whether a person reviews each task of a new project.  [default: yes]",
)
@click.option("--yes", "-y", is_flag=True, help="Ask nothing, as when there is no terminal.")
@click.option("--no-browser", is_flag=True, help="If you must sign in, print the address without opening it.")
@config_options
def init(name: str | None, needs_review: bool | None, yes: bool, no_browser: bool, **flags: tuple[str, ...]) -> None:
    """Set this repository up for `dibs run`: write dibs.toml, and make its project.

    It proposes the trunk, setup and check from the repository's files, and asks how to land. Each option from --trunk
    on gives that key instead. Run again, it changes only what options name.
    """
    root, ask = _root(), _has_terminal() and not yes
    chosen = settings.choose(root, flags, ask=ask)
    config = load_config(root, chosen)
    server = Server.configured()
    me = _signed_in(server, no_browser)
    projects = server.pages("/projects", "projects", {})["projects"]
    origin = origin_url(root)
    project = _project_of(projects, name, root.name, origin)
    if is_new := project is None:
        if needs_review is None:
            needs_review = not ask or click.confirm("Should a person review each task first?", default=True)
        fields = {"name": name or root.name, "repo": origin, "needsReview": needs_review}
        project = server.call("POST", "/projects", fields)["project"]
    assert project
    changed = settings.write(root, config, chosen)

    reviewed = "A person reviews each of its tasks." if project.get("needsReview") else "Its tasks need no review."
    lines = [
        "",
        f"Wrote {FILE}. Commit it, so that other clones have it too." if changed else f"Kept {FILE} as it is.",
        *(f"  {line}" for line in config.describe()),
        f"{'Made' if is_new else 'Found'} the project {project['name']} in {me['workspace']}. {reviewed}",
        *_warnings(config, me),
        "",
        *_next_steps(project, projects, origin),
    ]
    click.echo(printable("\n".join(lines)))


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _root() -> Path:
    if (top := ask_git(Path.cwd(), "rev-parse", "--show-toplevel")) is None:
        raise click.ClickException("This is not a git repository. Run `dibs init` inside one, or `git init` first.")
    if ask_git(Path(top), "rev-parse", "--verify", "HEAD") is None:
        raise click.ClickException("This repository has no commit to branch from. Make a first commit.")
    return Path(top)


def _signed_in(server: Server, no_browser: bool) -> Json:
    try:
        return server.call("GET", "/me")
    except Refused as refusal:
        if refusal.code != "unauthorized" or server.token:
            raise
    click.get_current_context().invoke(login, url=server.url, no_browser=no_browser)
    return server.call("GET", "/me")


def _is_of(origin: str | None, project: Json) -> bool:
    return bool(origin and "repo" in project and repo_key(project["repo"]) == repo_key(origin))


def _project_of(projects: list[Json], name: str | None, folder: str, origin: str | None) -> Json | None:
    named = next((each for each in projects if same_name(each["name"], name or folder)), None)
    if name or (named and _is_of(origin, named)):
        return named
    if found := next((each for each in projects if _is_of(origin, each)), None):
        return found
    if named and "repo" in named:
        message = f"The project {named['name']} is for another repository, {named['repo']}."
        raise Refused.because("invalid_input", message, "Name this one's project with --project.")
    return named


def _warnings(config: Config, me: Json) -> Iterator[str]:
    if not config.check:
        yield "No check is set, so nothing tests a task's work. `dibs init --check COMMAND` adds one."
    if config.land == "off":
        yield "Landing is off, so you merge each branch yourself. `dibs init --land local` turns it on."
    if config.land == "pull-request" and not shutil.which("gh"):
        yield "Pull requests need GitHub's `gh`, which is not on PATH."
    if me["scope"] == "person":
        yield "You are signed in as a person, which `dibs run` refuses. Run `dibs login` first."


def _next_steps(project: Json, projects: list[Json], origin: str | None) -> list[str]:
    """Without --project, a runner takes the tasks of projects that name its repository or none, and skips the rest."""
    is_alone = all(each["id"] == project["id"] for each in projects)
    is_implied = is_alone and ("repo" not in project or _is_of(origin, project))
    option = f"--project {shlex.quote(project['name'])}"
    agent = next((line for program, line in _AGENTS.items() if shutil.which(program)), _AGENTS["claude"])
    return [
        "Put a plan in the queue, and start an agent on it:",
        f"  dibs import plan.md {option} --column Todo",
        f"  dibs run {'' if is_implied else f'{option} '}-- {agent}",
    ]

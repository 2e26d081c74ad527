"""`python -m benchmarks.landing`: the checks that a batch of patches costs, and how soon a task's command runs."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from app.cli.git import git
from app.cli.server import Server
from benchmarks.stack import Stack, fresh_stack, new_crew

PATCHES = 20
FILES = 5000


class Bench:
    """A workspace, and a repository with a bare origin."""

    def __init__(self, stack: Stack, folder: Path, files: int = 1) -> None:
        crew = new_crew(1)
        self.person, self.root = Server(stack.url, crew.person), folder / "checkout"
        self._env = os.environ | {"DIBS_URL": stack.url, "DIBS_TOKEN": crew.agents[0]}
        self.person.call("PATCH", "/workspace", {"capItems": 1000, "capMinutes": 10_000})
        git(folder, "init", "--quiet", "--initial-branch=main", "checkout")
        for name, value in (("user.name", "Benchmark"), ("user.email", "benchmark@example.com")):
            git(self.root, "config", name, value)
        for number in range(files):
            (path := self.root / f"part{number % 100}" / f"file{number}.txt").parent.mkdir(exist_ok=True)
            path.write_text(f"Line of file {number}\n" * 50)
        git(self.root, "add", "--all")
        git(self.root, "commit", "--quiet", "--message=Begin")
        git(folder, "clone", "--quiet", "--bare", "checkout", "origin.git")
        git(self.root, "remote", "add", "origin", str(folder / "origin.git"))

    def add_task(self, title: str) -> None:
        self.person.call("POST", "/tasks", {"title": title, "columnId": "Todo"})

    def dibs(self, *arguments: str) -> subprocess.Popen[bytes]:
        command, quiet = [sys.executable, "-m", "app.cli", *arguments], subprocess.DEVNULL
        return subprocess.Popen(command, cwd=self.root, env=self._env, stdout=quiet, stderr=quiet)


@contextmanager
def bench(stack: Stack, files: int = 1) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as folder:
        yield Bench(stack, Path(folder), files)


def land_batch(b: Bench, bad: int | None, check_seconds: float) -> str:
    """The patches wait in review until all are made, so that they are all in line when the lander starts."""
    for number in range(PATCHES):
        b.add_task("bad" if number == bad else f"good {number}")
    # A task's branch is named after its title, so the bad one leaves a file that ends in `bad`.
    b.dibs("run", "--drain", "--land=push", "--", "sh", "-c", 'touch "$(basename "$(git symbolic-ref HEAD)")"').wait()
    for item in b.person.call("GET", "/inbox")["items"]:
        b.person.call("POST", f"/inbox/{item['id']}/resolve", {"verdict": "accept"})
    log, began = b.root.with_name("checks"), time.perf_counter()
    b.dibs("land", "--drain", "--land=push", f"--check=echo >> {log}; sleep {check_seconds}; ! ls *-bad").wait()
    seconds = time.perf_counter() - began
    landed = int(git(b.root, "rev-list", "--count", "--merges", "--first-parent", "origin/main"))
    if landed != PATCHES - (bad is not None):
        raise SystemExit(f"{landed} patches landed.")
    return f"{len(log.read_text())} checks, {seconds:.1f} s"


def task_start(b: Bench, land: str, repeats: int) -> str:
    """From just before the task is made until its command writes to a pipe, in turn with a bare `git worktree add`."""
    os.mkfifo(pipe := b.root.with_name(f"started-{land}"))
    by_dibs, by_git = [], []
    with b.dibs("run", f"--land={land}", "--", "sh", "-c", f"echo > {pipe}") as runner:
        for _ in range(repeats + 1):
            began = time.perf_counter()
            b.add_task("Start")
            pipe.read_text()
            by_dibs.append(time.perf_counter() - began)
            while len(git(b.root, "worktree", "list").splitlines()) > 1:
                time.sleep(0.1)
            began = time.perf_counter()
            git(b.root, "worktree", "add", "--quiet", "--detach", "../plain")
            by_git.append(time.perf_counter() - began)
            git(b.root, "worktree", "remove", "../plain")
        runner.terminate()
    # The first includes starting the runner.
    whole, bare = (statistics.median(times[1:]) * 1000 for times in (by_dibs, by_git))
    return f"{whole:.0f} ms, of which git worktree add is {bare:.0f} ms"


@click.command(context_settings={"show_default": True})
@click.option("--check-seconds", default=3.0, help="How long each check takes.")
@click.option("--repeats", default=9, help="Task starts for each median.")
def main(check_seconds: float, repeats: int) -> None:
    """Measure landing and task starts against a throwaway Dibs, with real git."""
    with fresh_stack() as stack:
        for bad, name in ((None, "all good"), (0, "the first bad"), (13, "the 14th bad")):
            with bench(stack) as b:
                click.echo(f"Land {PATCHES} patches, {name}: {land_batch(b, bad, check_seconds)}")
        with bench(stack, FILES) as b:
            for land in ("off", "local", "push"):
                click.echo(f"Todo to command, {FILES:,} files, land {land}: {task_start(b, land, repeats)}")


if __name__ == "__main__":
    main()

"""Patches that wait to land, made with real git but with no agent's process, which is quicker."""

from app.cli.patches.reading import read_patch
from app.cli.patches.sending import diff_parts, patch_arguments
from app.cli.runner.registration import Registration
from app.cli.runner.repository import Repository
from tests.cli.terminal import git


def commit_on(folder, parent, message="Work", /, **files):
    """A commit on no branch. No checkout is touched."""
    listing = {line.split("\t")[1]: line for line in git("ls-tree", parent, cwd=folder).splitlines()}
    for name, text in files.items():
        blob = git("hash-object", "-w", "--stdin", cwd=folder, input=text)
        listing[name] = f"100644 blob {blob}\t{name}"
    tree = git("mktree", cwd=folder, input="".join(f"{line}\n" for line in listing.values()))
    return git("commit-tree", "-p", parent, "-m", message, tree, cwd=folder)


class Clone:
    def __init__(self, team, agent, folder, land):
        self.team, self.agent, self.folder, self.land = team, agent, folder, land
        self.repository = Repository.around(folder, {"land": (land,)})
        checkout = Registration(None, self.repository, "sh", 1, {}).checkout
        self.key = agent.register_runner(machine="laptop", command="sh", **checkout)["runnerKey"]
        self.heads = {}

    def patch(self, task=None, *, on=None, receipt=None, fields=None, **files):
        """Completes a task whose one commit writes these files. `on` is an accepted patch that it builds on."""
        task = task or self.team.task(**fields or {})
        started = self.agent.start_task(id=task)
        self.briefing, lease = started.get("briefing", {}), started["leaseToken"]
        own = {"runnerKey": self.key, "runId": started["runId"]}
        self.agent.prepare_run(leaseToken=lease, **own)
        (tip,) = self.repository.trunk_tips()
        head = self.heads[task] = commit_on(self.folder, on or tip, started["runId"], **files)
        branch = f"dibs/{task}-{started['fencingToken']}"
        git("branch", branch, head, cwd=self.folder)
        if self.land == "push":
            git("push", "origin", branch, cwd=self.folder)
        self.agent.complete_task(leaseToken=lease, outcome="Done.", **receipt or {})
        patch = read_patch(self.folder, branch, head, [tip, on])
        for part in diff_parts(patch.files, "whole", str):
            self.agent.upload_diff(**part, **own)
        self.agent.submit_patch(**patch_arguments(patch, []), **own)
        return task


def add_origin(folder):
    origin = folder.with_name("origin.git")
    git("clone", "--bare", folder, origin)
    git("remote", "add", "origin", origin, cwd=folder)
    git("fetch", "origin", cwd=folder)
    return origin


def landed(folder):
    """The tasks that the trunk's merge commits name, oldest first."""
    trailers = "--format=%(trailers:key=Dibs-Task,valueonly)"
    return git("log", "--first-parent", "--reverse", trailers, "main", cwd=folder).split()

"""`dibs land`, which names each step on its standard output and waits for a line before it goes on.

Its first argument names a guard to take out, or is empty.
"""

import os
import sys
from functools import wraps

from app.cli.git import git
from app.cli.landing import checkout, destinations, workbench
from app.cli.landing import round as rounds
from app.cli.landing.command import land
from app.cli.processes.process import Command
from app.cli.runner.merge_watch import MergeWatch
from app.cli.runner.registration import Registration

STEPS = ("leased", "merged", "checking", "checked", "confirmed", "moved", "reported", "finished")
_AFTER_CALL = {
    "/landings/confirm": "confirmed",
    "/landings/finish": "finished",
}


def _stop_after(owner, name, step):
    original = getattr(owner, name)

    @wraps(original)
    def stopping(*arguments, **options):
        result = original(*arguments, **options)
        if reached := step(*arguments) if callable(step) else step:
            os.write(1, f"step {reached}\n".encode())
            os.read(0, 1)
        return result

    setattr(owner, name, stopping)


def _check_of_merge():
    workbench.Workbench.failure_at = lambda *_: None


def _compare_and_swap():
    rounds.Round._has_moved = lambda _: False
    destinations.push = lambda root, commit, branch, **_: git(root, "push", "-f", "origin", f"{commit}:{branch}")


def _uncommitted_work():
    checkout.require_untouched = destinations.require_untouched = lambda *_: None
    checkout.git = lambda folder, *words: git(folder, *(each for each in words if each != "--no-overwrite-ignore"))


def _asking_git_first():
    rounds.merged_at = MergeWatch.look = lambda *_, **__: None


def _only_what_was_seen():
    rounds.unlanded_beneath = lambda *_: set()


GUARDS = {
    "check of the merge": _check_of_merge,
    "compare and swap": _compare_and_swap,
    "uncommitted work": _uncommitted_work,
    "asking git first": _asking_git_first,
    "only what was seen": _only_what_was_seen,
}

if __name__ == "__main__":
    guard, *options = sys.argv[1:]
    if guard in GUARDS:
        GUARDS[guard]()
    _stop_after(rounds.Round, "__init__", "leased")
    _stop_after(workbench.Workbench, "merge", "merged")
    _stop_after(Command, "__init__", "checking")
    _stop_after(workbench, "run_checks", "checked")
    _stop_after(destinations.LocalBranch, "move", "moved")
    _stop_after(destinations.OriginBranch, "move", "moved")
    _stop_after(rounds.Round, "_report_landed", lambda _, merges: merges and "reported")
    _stop_after(Registration, "call", lambda _, path, *__: _AFTER_CALL.get(path))
    land(options)

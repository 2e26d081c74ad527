import json
import os
import signal
import socket
import socketserver
import sys
import threading
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from tests.cli.terminal import DIBS, git
from tests.worker import eventually

COMMIT = "cat > $DIBS_TASK_ID.json && git add . && git commit -qm $DIBS_TASK_ID"
# A shell that ignores SIGTERM, with a child in its group and another that has left it.
STUBBORN = """trap '' TERM; sleep 600 & near=$!
python3 -c 'import os, time; os.setsid(); time.sleep(600)' &
echo pids $$ $near $!; wait"""
IMPATIENT = """
import sys
if "run" in sys.orig_argv:
    from app.cli.processes import stop_signals
    stop_signals.SECONDS_TO_STOP = 0.5
"""


def run(dibs, script, *options):
    return dibs.finish(dibs.start("run", *options, "--", "sh", "-c", script))


def processes(runner):
    line = next(line for line in runner.stdout if "| pids" in line)
    return [psutil.Process(int(pid)) for pid in line.split()[3:]]


def are_gone(watched):
    def is_gone(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(is_gone, watched))


def test_three_at_once_drain_a_queue_each_on_its_own_branch(dibs, repository, team, owner, tmp_path):
    hostile = "$(touch pwned); `touch pwned` --force"
    tasks = [team.task(f"Fix {hostile}", description=hostile) for _ in range(5)]
    # Nobody finishes until three have started.
    meet = f"touch {tmp_path}/T.$DIBS_TASK_ID; until [ $(ls {tmp_path}/T.* | wc -l) -ge 3 ]; do sleep 0.02; done"
    run(dibs, f"{meet}; {COMMIT}; echo Fixed with $DIBS_LEASE_TOKEN", "--parallel", "3", "--drain")
    for task in tasks:
        done = owner.fetch(id=task)
        branch = done["runs"][0]["branch"]
        assert (done["state"], done["receipt"]["outcome"]) == ("review", "Fixed with [secret removed]")
        assert done["receipt"]["artifacts"] == [{"kind": "commit", "uri": git("rev-parse", branch)}]
        assert git("ls-tree", "--name-only", branch) == f"{task}.json"
        assert json.loads(git("show", f"{branch}:{task}.json"))["task"]["description"] == hostile
    assert git("status", "--porcelain") == "" and len(git("worktree", "list").splitlines()) == 1


def test_a_failure_is_released_and_the_next_run_finds_its_uncommitted_work(dibs, repository, team, owner):
    task = team.task()
    run(dibs, f"{COMMIT}; echo half > draft; echo Out of disk >&2; exit 7", "--once")
    failed = owner.fetch(id=task)
    assert (failed["state"], failed["runs"][0]["note"]) == ("todo", "The command exited with code 7.\n\nOut of disk")
    owner.update_task(id=task, title="Renamed")
    run(dibs, "cat draft", "--once")
    done = owner.fetch(id=task)
    assert done["receipt"]["outcome"] == "half" and done["runs"][0]["branch"] == done["runs"][1]["branch"]
    assert (repository / ".dibs/T-1/draft").exists()


def test_a_question_pauses_the_task_until_it_is_answered(dibs, team, owner):
    task = team.task()
    runner = dibs.start("run", "--", "sh", "-c", f"grep Frankfurt || {DIBS} ask 'Which region?'")
    next(line for line in runner.stdout if "released" in line)
    assert team.state(task) == "waiting"
    owner.resolve_item(itemId=team.inbox()[0]["id"], answer="Frankfurt")
    eventually(lambda: team.state(task) == "review")
    assert "Frankfurt" in owner.fetch(id=task)["receipt"]["outcome"]


def test_an_answer_that_the_command_never_saw_runs_it_again(dibs, team, owner, tmp_path):
    task = team.task()
    os.mkfifo(gate := tmp_path / "gate")
    runner = dibs.start("run", "--once", "--", "sh", "-c", f"{DIBS} ask 'Which region?'; cat {gate}")
    owner.resolve_item(itemId=eventually(team.inbox)[0]["id"], answer="Frankfurt")
    gate.write_text("")
    dibs.finish(runner)
    assert team.state(task) == "todo"


def test_the_commands_own_receipt_stands(dibs, team, owner):
    task = team.task()
    assert "completed by the command" in run(dibs, f"{DIBS} complete Mine; exit 1", "--once")
    assert (team.state(task), owner.fetch(id=task)["receipt"]["outcome"]) == ("done", "Mine")


def test_a_force_release_stops_every_process_of_that_task_alone(dibs, team, owner):
    team.task(), team.task()
    runner = dibs.start("run", "--parallel", "2", "--ttl", "8", "--", "sh", "-c", STUBBORN)
    first, second = sorted((processes(runner), processes(runner)), key=lambda each: each[0].environ()["DIBS_TASK_ID"])
    owner.force_release(id="T-1", reason="Wrong approach")
    eventually(lambda: are_gone(first))
    assert not any(are_gone([process]) for process in second)
    runner.terminate()
    dibs.finish(runner)
    assert are_gone(second) and owner.fetch(id="T-2")["runs"][0]["note"].startswith("The runner was stopped.")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux takes a thread's id for a process's.")
def test_the_runner_stops_whichever_of_its_threads_the_signal_reaches(dibs, team, owner):
    team.task()
    runner = dibs.start("run", "--", "sh", "-c", "echo pids $$; exec sleep 600")
    processes(runner)
    os.kill(max(thread.id for thread in psutil.Process(runner.pid).threads()), signal.SIGTERM)
    dibs.finish(runner)
    assert owner.fetch(id="T-1")["runs"][0]["note"].startswith("The runner was stopped.")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux takes a thread's id for a process's.")
def test_a_signal_to_another_thread_cuts_short_the_wait_for_a_task(dibs, team):
    runner = dibs.start("run", "--", "true")
    assert runner.stdout.readline().startswith("Waiting")
    os.kill(max(thread.id for thread in psutil.Process(runner.pid).threads()), signal.SIGTERM)
    assert "Stopping" in dibs.finish(runner)  # The long poll lasts past the time that the runner gives itself.


def test_a_process_that_leaves_the_group_while_the_command_is_being_stopped_ends_too(dibs, team):
    team.task()
    parting = "python3 -c 'import os, time; os.setsid(); print(0, os.getpid(), flush=True); time.sleep(600)'"
    script = f"parting() {{ {parting} & wait; }}; trap parting TERM; echo pids $$; sleep 600 & wait"
    runner = dibs.start("run", "--", "sh", "-c", script)
    processes(runner)
    runner.terminate()
    straggler = psutil.Process(int(next(line for line in runner.stdout if "| 0 " in line).split()[-1]))
    dibs.finish(runner)
    eventually(lambda: are_gone([straggler]))


@pytest.mark.parametrize("how, ttl", [(signal.SIGKILL, "1200"), (signal.SIGSTOP, "4")], ids=["killed", "suspended"])
def test_a_command_does_not_outlive_the_lease_of_a_runner_that_cannot_stop_it(dibs, team, how, ttl):
    team.task()
    runner = dibs.start("run", "--once", "--ttl", ttl, "--", "sh", "-c", STUBBORN)
    watched = processes(runner)
    config = Path(watched[0].environ()["DIBS_MCP_CONFIG"])
    runner.send_signal(how)
    try:
        eventually(lambda: are_gone(watched) and not config.exists())
    finally:
        runner.kill()
        runner.communicate()


def test_once_runs_a_task_for_each_place_and_does_not_wait_on_an_empty_queue(dibs, team):
    assert run(dibs, "true", "--once") == "No task is ready.\n"
    tasks = [team.task() for _ in range(3)]
    run(dibs, "true", "--once", "--parallel", "2")
    assert sorted(map(team.state, tasks)) == ["review", "review", "todo"]


def test_a_command_that_cannot_be_started_spoils_no_more_tasks(dibs, team, tmp_path):
    tasks = [team.task(), team.task()]
    (script := tmp_path / "agent").write_text("#!/absent/interpreter\n")
    script.chmod(0o755)
    assert "The runner stopped" in dibs.finish(dibs.start("run", "--drain", "--", script), code=1)
    assert sorted(len(team.owner.fetch(id=task).get("runs", [])) for task in tasks) == [0, 1]


class Cable(socketserver.ThreadingTCPServer):
    """Leads to the server until it is pulled. After that it takes requests and never answers."""

    daemon_threads = True
    block_on_close = False
    pulled = False

    def finish_request(self, near, _):
        if self.pulled:
            return self.mended.wait()
        with socket.create_connection(("127.0.0.1", self.port)) as far:
            threading.Thread(target=self.carry, args=[near, far], daemon=True).start()
            return self.carry(far, near)

    def carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)


@pytest.fixture
def cable(server):
    with Cable(("127.0.0.1", 0), None) as cable:
        cable.port, cable.mended = urlsplit(server.url).port, threading.Event()
        cable.url = f"http://127.0.0.1:{cable.server_address[1]}"
        threading.Thread(target=cable.serve_forever, args=[0.05], daemon=True).start()
        yield cable
        cable.mended.set()
        cable.shutdown()


def test_a_command_is_stopped_when_its_lease_cannot_be_renewed(dibs, team, cable):
    team.task()
    runner = dibs.start("run", "--once", "--ttl", "3", "--", "sh", "-c", STUBBORN, DIBS_URL=cable.url)
    watched = processes(runner)
    cable.pulled = True
    eventually(lambda: are_gone(watched))
    cable.mended.set()
    assert "could not be renewed in time" in dibs.finish(runner)


def test_a_server_that_never_answers_does_not_keep_a_stopped_runner_or_its_command_alive(dibs, team, cable, tmp_path):
    team.task()
    (tmp_path / "sitecustomize.py").write_text(IMPATIENT)
    script = "echo pids $$; exec sleep 600"
    runner = dibs.start("run", "--", "sh", "-c", script, DIBS_URL=cable.url, PYTHONPATH=str(tmp_path))
    watched = processes(runner)
    cable.pulled = True
    runner.terminate()
    assert "Gave up waiting" in dibs.finish(runner, code=1)
    eventually(lambda: are_gone(watched))


def test_a_command_is_stopped_at_its_time_limit(dibs, team, owner):
    task = team.task()
    run(dibs, "sleep 600", "--once", "--time-limit", "0.002")
    assert "time limit" in owner.fetch(id=task)["runs"][0]["note"]


def test_a_full_inbox_is_waited_out(dibs, team, owner, rival):
    for _ in range(5):
        rival.complete_task(leaseToken=rival.start_task(id=team.task())["leaseToken"], outcome="Done", needsReview=True)
    task = team.task()
    runner = dibs.start("run", "--drain", "--", "true")
    assert runner.stdout.readline().startswith("Waiting.")
    owner.resolve_item(itemId=team.inbox()[0]["id"], verdict="accept")
    dibs.finish(runner)
    assert team.state(task) == "review"


@pytest.mark.parametrize("command, code, message", [("true", 5, "approve its own work"), ("./absent", 2, "PATH")])
def test_a_runner_that_should_not_work_claims_nothing(dibs, team, owner, command, code, message):
    task = team.task()
    assert message in dibs("run", "--once", "--", command, by=owner, code=code)
    assert team.history(task) == ["created"]

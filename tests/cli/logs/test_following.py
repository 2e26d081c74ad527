from types import SimpleNamespace

from app.cli.failures import Refused
from app.cli.logs import command
from app.cli.server import Server
from tests.patches.test_patches import Runner


def test_following_a_finished_task_that_has_no_log_says_so(dibs, team):
    assert "has no log" in dibs("logs", team.task(columnId="Done"), "--follow", code=1)


def test_waiting_for_a_run_to_begin_outlasts_a_restart_of_the_server(dibs, team, agent, monkeypatch):
    runner, task, call = Runner(agent), team.task(), Server.call

    def refuse(*_):
        raise Refused.because("unreachable", "Down.", "")

    def come_back():
        monkeypatch.setattr(Server, "call", call)
        runner.start(task)
        agent.append_log(**runner.own, part=1, entries=[{"kind": "output", "text": "Hello"}], last=True)

    steps = iter([lambda: monkeypatch.setattr(Server, "call", refuse), come_back, lambda: None])
    monkeypatch.setattr(command, "time", SimpleNamespace(sleep=lambda _: next(steps)()))
    assert dibs("logs", task, "--follow") == "Hello\n"

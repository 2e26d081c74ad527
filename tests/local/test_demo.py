"""`dibs demo`, run as a user runs it."""

import os
import re
import signal
import subprocess
import sys

import pytest
import requests

from tests.cli.terminal import git
from tests.gunicorn import ROOT
from tests.worker import eventually


@pytest.fixture
def demo(tmp_path):
    """The process, and a function that waits for a pattern in its output."""
    (tmp_path / "tmp").mkdir()
    log = tmp_path / "demo.log"
    elsewhere = {"DATABASE_URL": f"postgresql:///real?host={tmp_path}", "DIBS_DATA": str(tmp_path / "real")}
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "app.cli", "demo", "--speed", "10"],
            cwd=ROOT,
            env=os.environ | elsewhere | {"TMPDIR": str(tmp_path / "tmp")},
            stdout=output,
            stderr=output,
        )

    def said(pattern):
        eventually(lambda: re.search(pattern, log.read_text()) or process.poll() is not None, 120)
        found = re.findall(pattern, log.read_text())
        assert found, log.read_text()
        return found

    yield process, said
    process.terminate()
    process.wait(60)


def submit(browser, page, action, **fields):
    token = re.search(r'name="csrf_token" value="(.+?)"', browser.get(page).text)[1]
    return browser.post(action, {"csrf_token": token, **fields})


def test_agents_race_ask_die_and_hand_in_and_nothing_is_left_behind(demo, tmp_path):
    process, said = demo
    said("Ctrl-C")
    owner, viewer = requests.Session(), requests.Session()
    for browser, link in zip((owner, viewer), said(r"http\S+/sign-in/\w+"), strict=True):
        submit(browser, link, link).raise_for_status()
    inbox = said(r"up at (\S+)")[0] + "/inbox"

    said("refused: lease_lost")
    said("your Inbox is full")
    assert len(said("loses the race for T-4: already_claimed")) == 3
    page = eventually(lambda: "<b>Passed</b>" in (html := owner.get(inbox).text) and html)
    assert "Scripted" in page
    assert {"Question", "Review", "Stuck"} == set(re.findall(r'aria-label="(\w+) on T-', page))

    question = inbox + "/" + re.search(r'data-item="(\w+)"[^>]+Question on T-5"', page)[1]
    assert submit(viewer, inbox, question, option="No").status_code == 403
    submit(owner, inbox, question, option="No").raise_for_status()
    said("hands in T-5: it is done")
    said("picks up the abandoned T-7")

    assert "FREE_FROM = 5000" in page

    def review():
        found = re.search(r'data-item="(\w+)"[^>]+Review on T-20"', owner.get(inbox).text)
        return found and f"{inbox}/{found[1]}"

    submit(owner, inbox, review(), verdict="rework", text="And an empty basket?").raise_for_status()
    assert "There is nothing to send." in owner.get(eventually(review, 60)).text
    submit(owner, inbox, review(), verdict="accept").raise_for_status()
    repository = said(r"git -C (\S+)")[0]
    eventually(lambda: git("log", "--merges", "--oneline", cwd=repository).count("\n") == 1, 60)
    assert {"shipping.py", "nudges.py"} < set(git("ls-files", cwd=repository).split())

    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
    assert "Traceback" not in (tmp_path / "demo.log").read_text()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["demo.log", "tmp"]

import os
import shutil

import pytest

from tests.cli.landing.clones import add_origin
from tests.cli.pull_requests.github import ADDRESS, TOKEN, GitHub
from tests.cli.terminal import git


@pytest.fixture
def github(dibs, repository, monkeypatch, tmp_path):
    """Origin is on the stand-in. gh has an empty home and a cleared environment, and all its requests go there."""
    if not (gh := shutil.which("gh")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("gh is not installed.")
    github = GitHub(origin := add_origin(repository))
    git("remote", "set-url", "origin", ADDRESS)
    git("config", f"url.{origin}.insteadOf", ADDRESS)
    settings = f"HTTP_PROXY={github.url} HTTPS_PROXY={github.url} GH_TELEMETRY=false GH_NO_UPDATE_NOTIFIER=1"
    (wrapper := tmp_path / "bin" / "gh").parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\nexec env -i HOME="$HOME" GH_TOKEN="$GH_TOKEN" {settings} {gh} "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", str(wrapper.parent), prepend=os.pathsep)
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    yield github
    github.close()

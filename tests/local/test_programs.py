import os
import socket
import tempfile
from pathlib import Path

import pytest

from app.local import programs
from app.local.failure import Failure


@pytest.fixture
def cache(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        monkeypatch.setenv("DIBS_CACHE", folder)
        yield Path(folder)


def test_a_failed_download_is_one_sentence_and_is_tried_again_next_time(cache, monkeypatch):
    with socket.socket() as refusing_proxy:
        refusing_proxy.bind(("127.0.0.1", 0))
        for name in ("HTTPS_PROXY", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{refusing_proxy.getsockname()[1]}")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        with pytest.raises(Failure, match="Could not download valkey-server") as failure:
            programs.installed("valkey-server 9.*")
    assert "\n" not in failure.value.message
    assert not list(cache.glob("*/.complete"))


def test_a_cache_that_cannot_be_written_says_what_to_set(cache, monkeypatch):
    (cache / "file").touch(mode=0o755)
    monkeypatch.setenv("DIBS_CACHE", str(cache / "file" / "dibs"))
    with pytest.raises(Failure, match=r"Cannot keep programs.*DIBS_CACHE"):
        programs.installed("valkey-server 9.*")


def test_roots_private_cache_is_refused_rather_than_opened_up(cache, monkeypatch):
    cache.chmod(0o700)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    with pytest.raises(Failure, match="set DIBS_CACHE to a folder outside it"):
        programs.installed("valkey-server 9.*")
    assert cache.stat().st_mode & 0o777 == 0o700

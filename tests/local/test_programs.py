import socket

import pytest

from app.local import programs
from app.local.failure import Failure


def test_a_failed_download_is_one_sentence_and_is_tried_again_next_time(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "cache_folder", lambda: tmp_path)
    with socket.socket() as refusing_proxy:
        refusing_proxy.bind(("127.0.0.1", 0))
        for name in ("HTTPS_PROXY", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{refusing_proxy.getsockname()[1]}")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        with pytest.raises(Failure, match="Could not download valkey-server") as failure:
            programs.installed("valkey-server 9.*")
    assert "\n" not in failure.value.message
    assert not list(tmp_path.glob("*/.complete"))


def test_a_cache_that_cannot_be_written_says_what_to_set(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(programs, "cache_folder", lambda: tmp_path / "file" / "dibs")
    with pytest.raises(Failure, match="DIBS_CACHE"):
        programs.installed("valkey-server 9.*")

"""The web server loads while Postgres and Valkey start."""

import pytest

from app.local import instance
from app.local.failure import Failure
from app.local.folder import DataFolder
from app.local.locks import wait_until
from app.local.postgres import cluster_path


def test_it_does_not_go_ahead_on_what_postgres_said_before_a_power_cut(tmp_path, monkeypatch):
    folder = DataFolder.at(tmp_path / "data")

    def slow_valkey(_folder):
        cluster_path(folder).mkdir(parents=True)
        (cluster_path(folder) / "postmaster.pid").write_text(f"1\n\n\n5432\n{folder.sockets}\n\n\nready\n")
        wait_until(folder.report.read_text, 3)
        raise Failure(folder.report.read_text() or "It is still waiting.")

    for name in ("DATABASE_URL", "REDIS_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(instance, "valkey", slow_valkey)
    with pytest.raises(Failure, match="still waiting"), instance.running_instance(folder, "127.0.0.1", 0, None):
        pass

import os
import signal
import socket

import psutil
import psycopg
import pytest
import requests

from app.local.locks import wait_until
from tests.local.install import Install

CHILDREN = ("postgres", "valkey", "web")


@pytest.fixture(scope="module")
def dibs(tmp_path_factory):
    """Started from a careless shell: a project's own wsgi.py, and variables meant for other programs."""
    folder = tmp_path_factory.mktemp("up")
    for name in ("wsgi.py", "app.py", "workers.py", "gunicorn.conf.py"):
        (folder / name).write_text("raise SystemExit('shadowed')")
    shell = {"DIBS_URL": "https://other.example", "DIBS_TOKEN": "dibs_other", "PGOPTIONS": "-c nonsense=1"}
    with Install(folder, **shell).up() as install:
        install.first_banner, install.first_page = install.banner, requests.get(install.link, timeout=60)
        yield install.with_owner()


def ended(processes):
    def alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return wait_until(lambda: not any(map(alive, processes)), 30)


def test_the_first_run_says_how_to_sign_in_and_connect_and_that_a_phone_cannot(dibs):
    assert "Create your account" in dibs.first_banner
    assert dibs.first_page.status_code == 200
    assert (
        f"claude mcp add --transport http --scope user dibs http://localhost:{dibs.port}/api/mcp" in dibs.first_banner
    )
    assert "A phone cannot reach this server" in dibs.first_banner
    assert "other.example" not in dibs.first_banner


def test_admin_links_lead_to_the_running_instance(dibs):
    link = dibs.succeeds("admin", "add-person", "member@example.com", "--workspace", "Workshop")
    assert link.startswith(f"http://localhost:{dibs.port}/")


def test_a_second_start_on_the_same_data_is_refused_and_harms_nothing(dibs):
    before = [dibs.pid(name) for name in CHILDREN]
    assert "already running" in dibs.fails("up", "--port", 0)
    assert [dibs.pid(name) for name in CHILDREN] == before
    assert dibs.is_ready()


def test_every_child_that_dies_is_started_again(dibs):
    task = dibs.call("POST /tasks", title="Outlives its servers")["task"]["id"]
    before = {name: dibs.pid(name) for name in CHILDREN}
    for pid in before.values():
        os.kill(pid, signal.SIGKILL)
    assert wait_until(lambda: all(dibs.pid(name) not in (None, pid) for name, pid in before.items()), 60)
    assert wait_until(dibs.is_ready, 60)
    assert dibs.call(f"GET /tasks/{task}")["title"] == "Outlives its servers"


def gunicorn_and_worker(dibs):
    """Of the two, only gunicorn has children."""
    return sorted(psutil.Process(dibs.pid("web")).children(), key=lambda process: not process.children())


def test_the_worker_is_started_again_when_it_dies_and_the_web_server_carries_on(dibs):
    def workers():
        return {name for (name,) in dibs.sql("SELECT id FROM workers")}

    before = workers()
    gunicorn, worker = gunicorn_and_worker(dibs)
    worker.kill()
    assert wait_until(lambda: workers() - before and len(gunicorn_and_worker(dibs)) == 2, 60)
    assert dibs.is_ready()
    assert gunicorn_and_worker(dibs)[0] == gunicorn


def test_neither_the_worker_nor_a_web_process_outlives_gunicorn(dibs):
    family = psutil.Process(dibs.pid("web")).children(recursive=True)
    dibs.process.send_signal(signal.SIGSTOP)  # Or it would end them itself.
    try:
        gunicorn_and_worker(dibs)[0].kill()
        assert ended(family)
    finally:
        dibs.process.send_signal(signal.SIGCONT)
    assert wait_until(dibs.is_ready, 60)


def test_starting_again_after_kill_9_ends_the_orphans_and_loses_nothing(dibs):
    task = dibs.call("POST /tasks", title="Outlives its supervisor")["task"]["id"]
    family = psutil.Process(dibs.process.pid).children(recursive=True)
    for watchdog in [process for process in family if process.cmdline()[:1] == ["/bin/sh"]]:
        watchdog.kill()  # Or they would stop the children themselves.
    dibs.down(signal.SIGKILL)
    assert dibs.is_ready()
    dibs.up("--url", "https://dibs.example.com", port=dibs.port)
    assert ended(family)
    assert dibs.call(f"GET /tasks/{task}")["title"] == "Outlives its supervisor"
    assert dibs.link.startswith("https://dibs.example.com/")
    assert "Phones can sign in and get push" in dibs.banner


def test_ctrl_c_stops_everything_and_newer_data_is_then_refused(tmp_path):
    with Install(tmp_path).up() as dibs:
        dibs.sql("UPDATE alembic_version SET version_num = 'from-the-future'")
        family = psutil.Process(dibs.process.pid).children(recursive=True)
        assert dibs.down() == 0
        assert ended(family)
        assert "newer release" in dibs.fails("up", "--port", dibs.port)


def test_the_operators_own_servers_are_used_instead(tmp_path, services, empty_database):
    with Install(tmp_path, DATABASE_URL=empty_database, REDIS_URL=f"{services.redis_url}?db=9").up() as dibs:
        assert dibs.is_ready()
        assert (dibs.pid("postgres"), dibs.pid("valkey")) == (None, None)
    with psycopg.connect(empty_database) as connection:
        assert connection.execute("SELECT count(*) FROM alembic_version").fetchone() == (1,)


def test_a_taken_port_is_one_sentence(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is taken" in Install(tmp_path).fails("up", "--port", port)


@pytest.mark.parametrize(
    ("arguments", "database", "named"),
    [
        (["--url", "dibs.example.com"], "postgresql:///x?host=/nowhere", "--url is not valid"),
        ([], "postgresql://dibs:s3cret@/x?host=/nowhere", "DATABASE_URL"),
        ([], "mysql://dibs:s3cret@localhost/x", "DATABASE_URL is not valid"),
    ],
)
def test_a_bad_address_is_one_sentence_without_its_password(tmp_path, arguments, database, named):
    line = Install(tmp_path).fails("up", "--port", 0, *arguments, DATABASE_URL=database)
    assert named in line
    assert "s3cret" not in line

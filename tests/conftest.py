"""One real Postgres and Valkey for the run, and a new workspace for each test."""

import os
import threading
import time
from pathlib import Path

import psycopg
import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from app.core.settings import settings
from app.db import watchers
from app.db.migrate import migrate
from app.local.services import running_services
from tests.clock import Clock
from tests.gunicorn import running_server
from tests.team import Team

pytest_plugins = [
    "tests.browser",
    "tests.certificate",
    "tests.endpoint",
    "tests.mailbox",
    "tests.push_service",
    "tests.rush.fixture",
    "tests.worker",
]

# Half an hour off any whole zone, with summer time: local time mistaken for UTC cannot go unseen.
ZONE = "America/St_Johns"
os.environ["TZ"] = ZONE
time.tzset()
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or every process that a test starts compiles every library anew.
for name in [name for name in os.environ if name.startswith("DIBS_") and name != "DIBS_CACHE"]:
    del os.environ[name]

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def services(tmp_path_factory):
    with running_services(tmp_path_factory.mktemp("services")) as running:
        os.environ.update(DATABASE_URL=running.database_url, REDIS_URL=running.redis_url)
        settings.cache_clear()
        with psycopg.connect(running.database_url, autocommit=True) as connection:
            connection.execute(f"ALTER DATABASE dibs SET timezone = '{ZONE}'")
        migrate()
        Clock().reset()
        yield running
        # A test that called the app in this process started its pulse, which would report Postgres's going.
        watchers.close()
        for pulse in [thread for thread in threading.enumerate() if thread.name == "pulse"]:
            pulse.join()


@pytest.fixture(scope="session")
def server(services, tmp_path_factory):
    """A real gunicorn with two workers, on the tests' database."""
    with running_server(tmp_path_factory.mktemp("gunicorn")) as running:
        yield running


@pytest.fixture
def team(services):
    return Team()


@pytest.fixture
def owner(team):
    return team.owner


@pytest.fixture
def agent(team):
    return team.agent("Claude Code")


@pytest.fixture
def rival(team):
    """A second agent, on its own connection."""
    return team.agent("Codex")


@pytest.fixture
def clock(services):
    """Moves the database's clock, for this process and for `server`."""
    moved = Clock()
    yield moved
    moved.reset()


@pytest.fixture
def configure(services, monkeypatch):
    """Changes this process's settings for one test."""
    return lambda **values: [monkeypatch.setattr(settings(), name, value) for name, value in values.items()]


@pytest.fixture(scope="session")
def exports():
    """Real export files. They belong to their authors, so they are kept outside the project."""
    folder = Path(os.environ.get("EXPORT_SAMPLES") or Path(__file__).parents[2] / "shared" / "exports")
    if not folder.is_dir():
        pytest.skip("Set EXPORT_SAMPLES to a folder of real export files.")
    return folder

import pytest

from tests.clients.harness import FOLDER, Machine

collect_ignore_glob = [] if FOLDER else ["test_*.py"]


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path / "machine")
    yield machine
    machine.close()

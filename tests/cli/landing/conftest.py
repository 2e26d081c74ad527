import pytest

from tests.cli.landing.clones import Clone


@pytest.fixture
def clone(dibs, team, agent, repository):
    return Clone(team, agent, repository, "local")


@pytest.fixture
def land(dibs, tmp_path):
    """Lands all that can land, and returns how many checks that took."""

    def drain(check="test ! -e bad", *options):
        (log := tmp_path / "checks").write_text("")
        dibs.finish(dibs.start("land", "--drain", "--land=local", f"--check=echo >> {log}; {check}", *options))
        return len(log.read_text())

    return drain

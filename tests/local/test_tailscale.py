import os
import re

import pytest
import requests
from click.testing import CliRunner

from app.accounts import pairing
from app.cli.entry import main
from app.local import tailscale
from app.local.folder import DataFolder
from tests.accounts.visiting import Visitor
from tests.local.fake_tailscale import NAME, Tailscale, serving
from tests.local.install import Install


@pytest.fixture
def fake(tmp_path, monkeypatch):
    stand_in = Tailscale(tmp_path / "bin")
    monkeypatch.setenv("PATH", f"{stand_in.folder}:{os.environ['PATH']}")
    monkeypatch.setattr("signal.signal", lambda *_: None)  # `dibs up` would keep this process's signals.
    return stand_in


def failure(tmp_path):
    result = CliRunner().invoke(main, ["up", "--tailscale", "--port", "0", "--data", str(tmp_path / "data")])
    assert result.exit_code == 1 and tailscale.remembered(DataFolder(tmp_path / "data")) is None
    (line,) = result.stderr.splitlines()
    return line


@pytest.mark.parametrize(
    ("state", "fix"),
    [
        ({"running": False}, "systemctl start tailscaled"),
        ({"backend": "NeedsLogin"}, "signed out: run `tailscale up`"),
        ({"backend": "Stopped"}, "disconnected: run `tailscale up`"),
        ({"backend": "NeedsMachineAuth"}, "admin/machines"),
        ({"https": False}, "turn on MagicDNS and HTTPS Certificates"),
        ({"operator": False}, "sudo tailscale set --operator=$USER"),
        ({"config": serving("http://127.0.0.1:3000")}, "already serves http://127.0.0.1:3000"),
        ({"config": {"Foreground": {"a1": serving("http://127.0.0.1:3000")}}}, "already serves"),
        ({"config": {"TCP": {"443": {"TCPForward": "127.0.0.1:22"}}}}, "already serves 127.0.0.1:22"),
    ],
)
def test_each_failure_is_one_sentence_with_the_fix_and_changes_nothing(state, fix, fake, tmp_path):
    fake.set(**state)
    assert fix in failure(tmp_path)
    assert fake.state["config"] == state.get("config")


def test_without_tailscale_it_says_where_to_get_it(fake, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(tailscale, "_MAC_APP", str(tmp_path))
    assert "tailscale.com/download" in failure(tmp_path)


def test_it_follows_its_own_port_keeps_a_funnel_and_stops_only_its_own_serving(fake, tmp_path):
    folder = DataFolder(tmp_path / "data")
    tailscale.serve(folder, NAME, 7420)
    tailscale.serve(folder, NAME, 7421)
    assert fake.state["config"] == serving("http://127.0.0.1:7421")

    fake.set(config=fake.state["config"] | {"AllowFunnel": {f"{NAME}:443": True}})
    tailscale.serve(folder, NAME, 7421)
    assert "AllowFunnel" in fake.state["config"]
    tailscale.stop_serving(folder)
    assert (fake.state["config"], tailscale.remembered(folder)) == ({}, None)

    tailscale.serve(folder, NAME, 7421)
    fake.set(config=serving("http://127.0.0.1:3000"))
    tailscale.stop_serving(folder)
    assert fake.state["config"] == serving("http://127.0.0.1:3000")


def test_a_printed_code_lasts_ten_minutes_and_the_next_one_voids_it(team, clock):
    first, second = pairing.new_owner_code(), pairing.new_owner_code()
    assert "wrong, used or expired" in Visitor().post("/pair", code=first).text
    clock.advance(minutes=11)
    assert "wrong, used or expired" in Visitor().post("/pair", code=second).text


def pair(dibs, code):
    """A phone's two requests, as Tailscale's proxy passes them on."""
    headers = {"Host": NAME, "X-Forwarded-Host": NAME, "X-Forwarded-Proto": "https", "X-Forwarded-For": "100.64.0.7"}
    page = requests.get(f"{dibs.url}/pair?code={code}", headers=headers, timeout=60)
    form = dict(re.findall(r'name="(csrf_token)" value="([^"]+)"', page.text)) | {"code": code}
    cookies = "; ".join(f"{name}={value}" for name, value in page.cookies.items())
    headers |= {"Cookie": cookies, "Origin": f"https://{NAME}", "Referer": f"https://{NAME}/pair"}
    return requests.post(f"{dibs.url}/pair", form, headers=headers, allow_redirects=False, timeout=60)


def test_one_command_pairs_a_phone_and_the_choice_outlasts_a_signed_out_tailscale(fake, tmp_path):
    with Install(tmp_path).up("--tailscale") as dibs:
        assert fake.state["config"] == serving(dibs.url)
        assert "▀" in dibs.banner and dibs.link.startswith(f"http://localhost:{dibs.port}/welcome/")
        code = re.search(rf"https://{NAME}/pair and type (\S{{9}})", dibs.banner)[1]
        assert "no account yet" in pair(dibs, code).text
        dibs.succeeds("admin", "add-person", "owner@example.com", "--workspace", "Workshop")
        assert pair(dibs, code).headers["Location"].endswith("/settings/phone")
        assert "wrong, used or expired" in pair(dibs, code).text
        dibs.down()

        fake.set(backend="NeedsLogin")
        dibs.up()
        assert "Tailscale is signed out" in dibs.banner and "▀" not in dibs.banner
        assert requests.get(f"{dibs.url}/readyz", headers={"Host": NAME}, timeout=60).ok

"""`dibs up --tailscale`: serving Dibs over HTTPS on the user's tailnet, through Tailscale's own command."""

import os
import shutil
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path

import orjson

from app.local.failure import Failure
from app.local.folder import DataFolder, save_json

PROXY = "127.0.0.1"
"""Where Tailscale's requests come from, and go to."""
REACHABLE_HOSTS = (PROXY, "localhost", "0.0.0.0", "::")
_MAC_APP = "/Applications/Tailscale.app/Contents/MacOS"  # The app does not put its command on PATH.
_SECONDS = 20
_NOT_RUNNING = {
    "NeedsLogin": "Tailscale is signed out: run `tailscale up`, or sign in from its app.",
    "NeedsMachineAuth": "Your tailnet has not approved this machine: approve it at "
    "https://login.tailscale.com/admin/machines.",
    "Stopped": "Tailscale is disconnected: run `tailscale up`, or connect from its app.",
}


@dataclass(frozen=True)
class Choice:
    """That a data folder is served through Tailscale, and how it last was."""

    name: str
    port: int


def remembered(folder: DataFolder) -> Choice | None:
    return Choice(**orjson.loads(_path(folder).read_bytes())) if _path(folder).exists() else None


def _path(folder: DataFolder) -> Path:
    return folder.subfolder("run") / "tailscale"


def machine_name() -> str:
    """This machine's name in the tailnet, once Tailscale is able to serve HTTPS under it."""
    status = orjson.loads(_tailscale("status", "--json", "--peers=false"))
    if (state := status["BackendState"]) != "Running":
        raise Failure(_NOT_RUNNING.get(state, "Tailscale has not connected yet: try again in a moment."))
    # Without this check, `tailscale serve` would wait for someone to turn HTTPS on, or exit with 0 and do nothing.
    if not (status["CertDomains"] and status["CurrentTailnet"]["MagicDNSEnabled"]):
        raise Failure(
            "Your tailnet has HTTPS off: turn on MagicDNS and HTTPS Certificates at "
            "https://login.tailscale.com/admin/dns."
        )
    return str(status["Self"]["DNSName"]).removesuffix(".")


def serve(folder: DataFolder, name: str, port: int) -> None:
    """Forward https://name to the port, and remember that. Tailscale keeps it across its own restarts."""
    served, earlier = _served(), remembered(folder)
    ours = _targets(port) | (_targets(earlier.port) if earlier else set())
    if other := next((target for target in served.values() if target not in ours), None):
        raise Failure(
            f"Tailscale already serves {other} on port 443: stop that with `tailscale serve --https=443 off`, "
            f"or serve Dibs yourself with `tailscale serve --bg --https=8443 {port}` and give that address with --url."
        )
    # Serving again would need the operator's rights, and would turn off a Funnel that the user added.
    if served.get(f"{name}:443/") not in _targets(port):
        _tailscale("serve", "--bg", "--https=443", f"http://{PROXY}:{port}")
    save_json(_path(folder), asdict(Choice(name, port)))


def stop_serving(folder: DataFolder) -> None:
    """Forget the choice even if Tailscale has gone. Anything else that it serves is left alone."""
    if earlier := remembered(folder):
        _path(folder).unlink()
        if _served().get(f"{earlier.name}:443/") in _targets(earlier.port):
            _tailscale("serve", "--https=443", "--set-path=/", "off")


def _targets(port: int) -> set[str]:
    return {f"http://{host}:{port}" for host in (PROXY, "localhost")}


def _served() -> dict[str, str]:
    """What port 443 leads to, by host and path. It includes what a `tailscale serve` in the foreground serves."""
    background = orjson.loads(_tailscale("serve", "status", "--json")) or {}
    served = {}
    for config in (background, *background.get("Foreground", {}).values()):
        if forwarded := config.get("TCP", {}).get("443", {}).get("TCPForward"):
            served["tcp"] = forwarded
        for address, site in config.get("Web", {}).items():
            for path, handler in site["Handlers"].items() if address.endswith(":443") else ():
                served[address + path] = handler.get("Proxy") or handler.get("Path") or "a page"
    return served


def _tailscale(*arguments: str) -> str:
    program = shutil.which("tailscale") or shutil.which("Tailscale", path=_MAC_APP)
    if program is None:
        raise Failure("Tailscale is not installed: get it from https://tailscale.com/download, and sign in.")
    # Without the variable, the Mac app opens its window when it is not started from a terminal.
    env = {**os.environ, "TAILSCALE_BE_CLI": "1"}
    try:
        result = subprocess.run(
            [program, *arguments], env=env, input="", capture_output=True, text=True, timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"Tailscale did not answer within {_SECONDS} seconds: restart it.") from None
    if result.returncode == 0:
        return result.stdout
    if "Access denied" in result.stderr:
        raise Failure("You are not Tailscale's operator: run `sudo tailscale set --operator=$USER` once.")
    if "failed to connect to local" in result.stderr:
        raise Failure("Tailscale is not running: open its app, or run `sudo systemctl start tailscaled`.")
    raise Failure(f"`tailscale {' '.join(arguments)}` failed: {' '.join(result.stderr.split())}")

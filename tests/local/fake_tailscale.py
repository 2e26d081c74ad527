"""A stand-in for the `tailscale` command, after the source of 1.103. Its state is a JSON file beside the program."""

import json
import sys
from pathlib import Path

NAME = "desk.tail1234.ts.net"


class Tailscale:
    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.file = folder, folder / "state.json"
        (folder / "tailscale").write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "{__file__}" "{self.file}" "$@"\n')
        (folder / "tailscale").chmod(0o755)
        self.file.write_text("{}")
        self.set(running=True, backend="Running", https=True, operator=True, config=None)

    @property
    def state(self):
        return json.loads(self.file.read_text())

    def set(self, **changes):
        self.file.write_text(json.dumps(self.state | changes))


def serving(target):
    return {"TCP": {"443": {"HTTPS": True}}, "Web": {f"{NAME}:443": {"Handlers": {"/": {"Proxy": target}}}}}


def _status(state):
    up = state["backend"] == "Running"
    return {
        "BackendState": state["backend"],
        "Self": {"DNSName": f"{NAME}." if up else ""},
        "CurrentTailnet": {"MagicDNSSuffix": NAME.partition(".")[2], "MagicDNSEnabled": True} if up else None,
        "CertDomains": [NAME] if up and state["https"] else None,
    }


def _main(file, *arguments):
    state = json.loads(file.read_text())
    if not state["running"]:
        sys.exit("failed to connect to local tailscaled; it doesn't appear to be running")
    match arguments:
        case ("status", "--json", "--peers=false"):
            return print(json.dumps(_status(state)))
        case ("serve", "status", "--json"):
            return print(json.dumps(state["config"]))
        case ("serve", "--bg", "--https=443", _) if not state["https"]:
            return print("Serve is not enabled on your tailnet.")  # It exits with 0.
        case ("serve", "--bg", "--https=443", target):
            config = serving(target)  # It replaces whatever was there, without asking.
        case ("serve", "--https=443", "--set-path=/", "off"):
            config = {}
        case _:
            sys.exit(f"The stand-in does not know {arguments}.")
    if not state["operator"]:
        sys.exit("sending serve config: Access denied: serve config denied")
    return file.write_text(json.dumps(state | {"config": config}))


if __name__ == "__main__":
    _main(Path(sys.argv[1]), *sys.argv[2:])

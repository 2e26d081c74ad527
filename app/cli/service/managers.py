"""systemd and launchd."""

import os
import plistlib
import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import click

from app.cli import private

RESTART_SECONDS = 15
_STOP_SECONDS = 90  # For the runner to give its tasks back. It is also systemd's default.


@dataclass(frozen=True)
class Service:
    name: str
    argv: list[str]
    folder: Path
    environment: dict[str, str]


class Manager(Protocol):
    def install(self, service: Service) -> list[str]:
        """Write its files and start it, or start it again. Returns what to tell the user."""

    def installed(self, prefix: str) -> list[str]:
        """The names of the services that begin so."""

    def remove(self, name: str) -> None: ...


def find_manager() -> Manager:
    if shutil.which("launchctl"):
        return Launchd()
    if shutil.which("systemctl"):
        return Systemd()
    raise click.ClickException("This machine has neither systemd nor launchd. Keep `dibs run` going in tmux instead.")


class Systemd:
    def __init__(self) -> None:
        self._folder = private.home().parent / "systemd" / "user"

    def install(self, service: Service) -> list[str]:
        unit, variables = self._files(service.name)
        lines = (f'{name}="{_escaped(value, "`$")}"\n' for name, value in service.environment.items())
        private.replace(variables, "".join(lines))
        private.replace(unit, self._unit(service, variables))
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", unit.name)
        _run("systemctl", "--user", "restart", unit.name)
        return [
            f"Wrote {unit} and {variables}.",
            f"Its output: journalctl --user --follow --unit {unit.name}",
            "To keep it running while you are logged out: loginctl enable-linger",
        ]

    def installed(self, prefix: str) -> list[str]:
        return sorted(path.stem for path in self._folder.glob(f"{prefix}*.service"))

    def remove(self, name: str) -> None:
        unit, variables = self._files(name)
        _run("systemctl", "--user", "disable", "--now", unit.name, check=False)
        unit.unlink(missing_ok=True)
        variables.unlink(missing_ok=True)
        _run("systemctl", "--user", "daemon-reload", check=False)

    def _files(self, name: str) -> tuple[Path, Path]:
        return self._folder / f"{name}.service", private.home() / "services" / f"{name}.env"

    def _unit(self, service: Service, variables: Path) -> str:
        if not f"{service.folder}{variables}".isprintable():
            raise click.ClickException("systemd cannot use a folder whose name has a control character.")
        program, *words = (_escaped(word).replace("\n", r"\n").replace("\r", r"\r") for word in service.argv)
        words = [program, *(word.replace("$", "$$") for word in words)]  # It expands variables in arguments only.
        lines = [
            "[Unit]",
            f"Description=Dibs runner in {service.folder}",
            "StartLimitIntervalSec=0",
            "[Service]",
            "ExecStart=" + " ".join(word if re.fullmatch(r"[\w./=-]+", word) else f'"{word}"' for word in words),
            f"WorkingDirectory={service.folder}",
            f"EnvironmentFile={variables}",
            "Restart=always",
            f"RestartSec={RESTART_SECONDS}",
            "KillMode=mixed",  # The runner alone is signalled, so that it can give its tasks back.
            "[Install]",
            "WantedBy=default.target",
        ]
        return "\n".join(lines).replace("%", "%%") + "\n"


class Launchd:
    def __init__(self) -> None:
        self._folder, self._domain = Path.home() / "Library" / "LaunchAgents", f"gui/{os.getuid()}"

    def install(self, service: Service) -> list[str]:
        path, log = self._folder / f"{service.name}.plist", Path.home() / "Library" / "Logs" / f"{service.name}.log"
        log.parent.mkdir(parents=True, exist_ok=True)
        job = {
            "Label": service.name,
            "ProgramArguments": service.argv,
            "WorkingDirectory": str(service.folder),
            "EnvironmentVariables": service.environment,
            "RunAtLoad": True,
            "KeepAlive": True,
            "ThrottleInterval": RESTART_SECONDS,
            "ExitTimeOut": _STOP_SECONDS,
            "StandardOutPath": str(log),
            "StandardErrorPath": str(log),
        }
        self._stop(service.name)
        private.replace(path, plistlib.dumps(job).decode())
        _run("launchctl", "bootstrap", self._domain, str(path))
        return [f"Wrote {path}.", f"Its output: tail -f {log}"]

    def installed(self, prefix: str) -> list[str]:
        return sorted(path.stem for path in self._folder.glob(f"{prefix}*.plist"))

    def remove(self, name: str) -> None:
        self._stop(name)
        (self._folder / f"{name}.plist").unlink(missing_ok=True)

    def _stop(self, name: str) -> None:
        """`bootout` may return while the job is still stopping, and until it has gone, `bootstrap` fails."""
        target, until = f"{self._domain}/{name}", time.monotonic() + _STOP_SECONDS + 5
        _run("launchctl", "bootout", target, check=False)  # It may not be running.
        while _run("launchctl", "print", target, check=False) and time.monotonic() < until:
            time.sleep(0.2)


def _escaped(text: str, also: str = "") -> str:
    """For inside double quotes."""
    return "".join(f"\\{character}" if character in '\\"' + also else character for character in text)


def _run(*argv: str, check: bool = True) -> bool:
    """Whether it succeeded."""
    ran = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if check and ran.returncode:
        raise click.ClickException(f"`{' '.join(argv)}` failed: {(ran.stderr or ran.stdout).strip()}")
    return ran.returncode == 0

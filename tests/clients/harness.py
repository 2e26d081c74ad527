"""Real agent clients, each with an empty home and a cleared environment, where only loopback exists."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

FOLDER = os.environ.get("AGENT_CLIENTS")
# npm skips install scripts, so Claude Code's launcher is never linked to its binary.
PROGRAMS = {
    "claude": "node_modules/@anthropic-ai/claude-code-linux-*/claude",
    "codex": "node_modules/@openai/codex-linux-*/vendor/*/bin/codex",
    "gemini": "node_modules/.bin/gemini",
    "opencode": "node_modules/opencode-linux-*/bin/opencode",
}
QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "true",
    "GEMINI_CLI_NO_RELAUNCH": "true",
}

GEMINI_DIBS_TOOLS = 'mcpName = "dibs"\ntoolName = "*"'
GEMINI_SHELL = 'toolName = "run_shell_command"'


class Machine:
    """A new user's machine: the clients, `node` and `dibs` on PATH, and nothing set up."""

    def __init__(self, root: Path):
        interfaces = [name for _, name in socket.if_nameindex()]
        assert interfaces == ["lo"], "Real clients run only under tests/clients/run, which cuts the network."
        self.home, self.work, programs, scratch = (root / name for name in ("home", "work", "bin", "tmp"))
        for folder in (self.home, self.work, programs, scratch):
            folder.mkdir(parents=True)
        for name, pattern in PROGRAMS.items():
            if found := min(Path(FOLDER).glob(pattern), default=None):
                (programs / name).symlink_to(found)
        (programs / "node").symlink_to(shutil.which("node", path=f"{FOLDER}/node/bin:{os.environ['PATH']}"))
        (programs / "dibs").symlink_to(Path(sys.executable).with_name("dibs"))
        self.env = QUIET | {
            "HOME": str(self.home),
            "TMPDIR": str(scratch),
            "PATH": f"{programs}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TERM": "xterm",
        }
        self._started = []

    def start(self, *command, env=None, **options) -> subprocess.Popen:
        """Start a program. By default it has no input, and both its outputs are read as one text."""
        defaults = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        options = defaults | {"cwd": self.work, "text": True} | options
        process = subprocess.Popen(command, env=self.env | (env or {}), **options)
        self._started.append(process)
        return process

    def run(self, *command, timeout=120, **options) -> str:
        """Run a program to its end, require success, and return what it printed."""
        process = self.start(*command, **options)
        output, _ = process.communicate(timeout=timeout)
        assert process.returncode == 0, output
        return output

    def has(self, program):
        return bool(shutil.which(program, path=self.env["PATH"]))

    def trust_in_gemini(self):
        """What Gemini CLI saves when its user trusts the folder."""
        (self.home / ".gemini").mkdir(exist_ok=True)
        (self.home / ".gemini/trustedFolders.json").write_text(json.dumps({str(self.work): "TRUST_FOLDER"}))

    def allow_in_gemini(self, name, rule):
        """A policy file, as docs/hooks-and-runner.md gives it."""
        (folder := self.home / ".gemini/policies").mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.toml").write_text(f'[[rule]]\n{rule}\ndecision = "allow"\npriority = 100\n')

    def close(self):
        for process in self._started:
            process.kill()
            process.wait()

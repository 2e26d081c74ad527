"""Puts a second copy of the launcher at the top of the wheel. Naming the file in `force-include` would move it."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LauncherHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, dict[str, str]]) -> None:
        self._scratch = TemporaryDirectory()
        copy = shutil.copy(Path(self.root, "app", "core", "dibs_launcher.py"), self._scratch.name)
        build_data["force_include"][copy] = "dibs_launcher.py"

    def finalize(self, version: str, build_data: dict[str, dict[str, str]], artifact_path: str) -> None:
        self._scratch.cleanup()

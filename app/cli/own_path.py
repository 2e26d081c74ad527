"""Where the `dibs` command is, for the settings of programs that start it."""

import os
import shutil
import sys
from pathlib import Path

import click


def own_path() -> str:
    """In full, since a service, or a client started from a dock, has another PATH. An upgrade does not move it."""
    folders = [str(Path(sys.argv[0]).parent), str(Path(sys.executable).parent), *os.get_exec_path()]
    if found := shutil.which("dibs", path=os.pathsep.join(folders)):
        return str(Path(found).absolute())
    raise click.ClickException("The `dibs` command is not on PATH, so other programs could not start it.")

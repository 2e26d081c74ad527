"""Starting the `dibs` command and its Python children, whatever the user's PYTHONPATH holds.

Dibs runs inside other people's projects. With PYTHONPATH=. their `app/`, or `click.py`, would be found before ours.
So this file needs no import of `app` to be found: it is also installed at the top of site-packages.
"""

# ruff: noqa: PTH100, PTH118
# pathlib imports a dozen modules, any of which the project could replace before the path is mended.
import os
import sys
from importlib import import_module


def main() -> None:
    _put_pythonpath_last()
    import_module("app.cli.__main__").main()


def python_module(name: str) -> list[str]:
    """The command to use in place of `python -m name`."""
    return [sys.executable, "-P", os.path.abspath(__file__), name]


def _put_pythonpath_last() -> None:
    """Not dropped, in case Dibs was installed there. The variable stays as it is, for the user's commands and hooks."""
    if given := os.environ.get("PYTHONPATH"):
        theirs = {os.path.abspath(entry) for entry in given.split(os.pathsep)}
        sys.path.sort(key=lambda entry: os.path.abspath(entry) in theirs)


if __name__ == "__main__":
    sys.path.append(os.path.abspath(os.path.join(__file__, "..", "..", "..")))  # For a checkout that is not installed.
    _put_pythonpath_last()
    del sys.argv[0]
    import_module("runpy").run_module(sys.argv[0], run_name="__main__", alter_sys=True)

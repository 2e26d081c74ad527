"""Choosing what goes into dibs.toml, and writing it."""

from pathlib import Path

import click
import tomlkit

from app.cli.init.proposal import propose
from app.cli.patches.commits import origin_url
from app.cli.runner.config import AT_ORIGIN, FILE, Config, Flags
from app.cli.terminal import printable

_MEANINGS = {
    "trunk": "The branch that work is merged into.",
    "setup": "Run in each new worktree.",
    "copy": "Ignored files to copy into each worktree.",
    "check": "Run on each finished task, and again on the merge. A failure goes back to the agent.",
    "review": "A patch that touches these paths needs a person.",
    "land": 'How accepted work reaches the trunk: "off", "local", "push" or "pull-request".',
}
_LAND_MODES = {
    "local": "Merge it into the trunk in this clone.",
    "push": "Merge it, and push the trunk to origin.",
    "pull-request": "Open a pull request on GitHub, through your `gh`.",
    "off": "Leave it on its branch, for you to merge.",
}


def choose(root: Path, flags: Flags, *, ask: bool) -> dict[str, tuple[str, ...]]:
    """The keys to write. A file that is there already is the user's, and only a flag changes it."""
    given = {key: values for key, values in flags.items() if values}
    if (root / FILE).exists():
        return given
    chosen = propose(root) | given
    if ask:
        chosen |= _confirm({key: chosen[key] for key in ("trunk", "setup", "check") if key not in given})
    if "land" not in given:
        chosen["land"] = (_ask_how_to_land(root) if ask else "off",)
    return chosen


def write(root: Path, config: Config, chosen: Flags) -> bool:
    """Whether the file changed. Its comments and other keys stay as they are."""
    path = root / FILE
    before = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
    document = tomlkit.parse(before)
    for key in filter(chosen.get, _MEANINGS):
        value = getattr(config, key)
        if not isinstance(value, str):
            value = value[0] if len(value) == 1 and key in ("setup", "check") else list(value)
        if key not in document:
            if len(document):
                document.add(tomlkit.nl())
            document.add(tomlkit.comment(_MEANINGS[key]))
        if document.get(key) != value:
            document[key] = value
    if (after := tomlkit.dumps(document)) != before:
        path.write_bytes(after.encode())
    return after != before


def _confirm(proposed: Flags) -> dict[str, tuple[str, ...]]:
    if not proposed:
        return {}
    click.echo("From this repository's files:")
    for key, values in proposed.items():
        click.echo(printable("\n".join(f"  {key:6} {value}" for value in values or ("(none found)",))))
    if click.confirm("Use these?", default=True):
        return {}
    click.echo("Enter keeps what is shown, and - means none.")
    typed = {key: click.prompt(f"  {key}", default=" && ".join(values) or "-") for key, values in proposed.items()}
    return {key: () if text == "-" else (text,) for key, text in typed.items()}


def _ask_how_to_land(root: Path) -> str:
    modes = [mode for mode in _LAND_MODES if origin_url(root) or mode not in AT_ORIGIN]
    click.echo("\nHow should accepted work reach the trunk?")
    for mode in modes:
        click.echo(f"  {mode:13} {_LAND_MODES[mode]}")
    return str(click.prompt("Land", type=click.Choice(modes), default="local", show_choices=False))

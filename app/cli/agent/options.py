"""The options of `dibs run` that concern its agent."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from app.cli.agent.presets import preset_for
from app.cli.runner.context import AgentOptions

F = TypeVar("F", bound=Callable[..., object])


def agent_options(command: F) -> F:
    options = [
        click.option("--acp", is_flag=True, help="COMMAND speaks the Agent Client Protocol."),
        click.option("--ask", is_flag=True, help="Ask a person when the agent lacks a permission."),
        click.option(
            "--max-cost",
            type=click.FloatRange(0.000001, 1_000_000),
            metavar="USD",
            help="Stop a run that has cost this much.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def checked_options(command: list[str], options: AgentOptions) -> AgentOptions:
    """A limit or a safeguard that could not be kept is refused, not ignored."""
    preset, name = preset_for(command, options), Path(command[0]).name
    if options.ask and not preset.can_ask:
        message = f"{name} cannot pass on its permission requests. It works with `claude`, and with --acp."
        raise click.BadParameter(message, param_hint="--ask")
    if options.max_cost is not None and not (preset.reports_cost and options.max_cost > 0):
        message = f"{name} reports no cost in dollars. Use --time-limit, or a daily budget in tokens."
        raise click.BadParameter(message if options.max_cost > 0 else "It must be a number.", param_hint="--max-cost")
    return options

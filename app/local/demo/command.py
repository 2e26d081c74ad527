"""`dibs demo`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from app.local.demo import scenario
from app.local.demo.agent import Agent
from app.local.demo.seed import read_story, seed_workspace, wait_for_sign_in
from app.local.demo.staging import HOST, staging_site
from app.local.folder import DataFolder
from app.local.instance import running_instance, until_stopped
from app.local.reach import only_settings, reach

START_DELAY_SECONDS = 30
_BANNER = """
  {title}
  Its agents are scripts that call the real MCP endpoint. The shop, its work and its costs are made up.

  Sign in as the owner, and answer them (each link works once):
    {owner}

  Or only watch, in another browser:
    {viewer}

  The agents begin when you sign in, or in {wait:.0f} s. Ctrl-C stops the demo and deletes everything in it.
"""


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="The port.  [default: a free one]")
@click.option("--url", metavar="PUBLIC_URL", help="An HTTPS address that leads to the port, to try it on a phone.")
@click.option("--speed", type=click.FloatRange(0.1, 100), default=1, metavar="X", help="How fast the agents work.")
def demo(port: int, url: str | None, speed: float) -> None:
    """Start a throwaway board on which scripted agents race, ask, die and hand in receipts."""
    with (
        until_stopped(),
        TemporaryDirectory(prefix="dibs-demo-") as data,
        only_settings(DIBS_OUTBOUND_ALLOW=HOST, DIBS_SWEEP_SECONDS="2"),
        staging_site(read_story("")["pages"]) as staging,
        running_instance(DataFolder.at(Path(data)), "127.0.0.1", port, url) as instance,
        reach(Path(data)),
    ):
        story = read_story(staging)
        seeded = seed_workspace(story)
        click.echo(
            _BANNER.format(
                title=click.style(f"The demo is up at {instance.url}", bold=True),
                owner=click.style(seeded.owner_link, fg="cyan"),
                viewer=click.style(seeded.viewer_link, fg="cyan"),
                wait=START_DELAY_SECONDS / speed,
            )
        )
        endpoint = f"http://127.0.0.1:{instance.port}/api/mcp"
        agents = [Agent(name, endpoint, token, seeded.scripts, speed) for name, token in seeded.tokens.items()]
        wait_for_sign_in(START_DELAY_SECONDS / speed)
        scenario.start(agents, story["chores"], story["project"]["name"])
        instance.supervise()

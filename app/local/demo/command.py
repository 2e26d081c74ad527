"""`dibs demo`."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from app.local.demo import scenario
from app.local.demo.agent import Agent
from app.local.demo.coder import read_code
from app.local.demo.repository import running_coder
from app.local.demo.seed import read_story, seed_workspace, wait_for_first_review, wait_for_sign_in
from app.local.demo.staging import HOST, staging_site
from app.local.folder import DataFolder
from app.local.instance import running_instance, until_stopped
from app.local.reach import only_settings, using_database

START_DELAY_SECONDS = 30
FIRST_REVIEW_SECONDS = 30
_BANNER = """
  {title}
  Its agents are scripts that call the real MCP endpoint. The shop, its work and its costs are made up.

  Sign in as the owner, and answer them (each link works once):
    {owner}

  Or only watch, in another browser:
    {viewer}

  {code}

  The agents begin when you sign in, or in {wait:.0f} s. Ctrl-C stops the demo and deletes everything in it.
"""


_WITH_CODE = """The first review is a real diff. Comment on a line and send it back, or accept it and see it land:
    git -C {repository} log --oneline --graph"""
_WITHOUT_CODE = "With git installed, the demo also has a real diff to review and land."


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="The port.  [default: a free one]")
@click.option("--url", metavar="PUBLIC_URL", help="An HTTPS address that leads to the port, to try it on a phone.")
@click.option("--speed", type=click.FloatRange(0.1, 100), default=1, metavar="X", help="How fast the agents work.")
def demo(port: int, url: str | None, speed: float) -> None:
    """Start a throwaway board on which scripted agents race, ask and die, and a real diff is reviewed and landed."""
    with (
        until_stopped(),
        TemporaryDirectory(prefix="dibs-demo-") as data,
        only_settings(DIBS_OUTBOUND_ALLOW=HOST, DIBS_SWEEP_SECONDS="2"),
        staging_site(read_story("")["pages"]) as staging,
        running_instance(DataFolder.at(Path(data)), "127.0.0.1", port, url) as instance,
        using_database(Path(data)),
        ExitStack() as coder,
    ):
        story, code = read_story(staging), read_code() if shutil.which("git") else None
        seeded, address, repository = seed_workspace(story, code), f"http://127.0.0.1:{instance.port}", None
        if code:
            repository = coder.enter_context(running_coder(Path(data), code, address, seeded.coder_token))
        click.echo(
            _BANNER.format(
                title=click.style(f"The demo is up at {instance.url}", bold=True),
                owner=click.style(seeded.owner_link, fg="cyan"),
                viewer=click.style(seeded.viewer_link, fg="cyan"),
                code=_WITH_CODE.format(repository=repository) if code else _WITHOUT_CODE,
                wait=START_DELAY_SECONDS / speed,
            )
        )
        endpoint = f"{address}/api/mcp"
        agents = [Agent(name, endpoint, token, seeded.scripts, speed) for name, token in seeded.tokens.items()]
        wait_for_first_review(FIRST_REVIEW_SECONDS if code else 0)
        wait_for_sign_in(START_DELAY_SECONDS / speed)
        scenario.start(agents, story["chores"], story["project"]["name"])
        instance.supervise()

"""`dibs admin` and `dibs migrate`."""

from pathlib import Path

import click

from app.accounts.links import sign_in_link
from app.accounts.tokens import add_connection, issue_token
from app.accounts.workspaces import add_member, create_workspace, person_by_email
from app.actors import Caller
from app.local.reach import data_option, reach
from app.rules.change import change
from app.store import migrate as schema
from app.store.sql import database, transaction

_MEMBERSHIPS = """
    SELECT m.id, m.workspace_id FROM actors m JOIN people p ON p.id = m.person_id
    JOIN workspaces w ON w.id = m.workspace_id
    WHERE m.kind = 'member' AND m.removed_at IS NULL AND lower(p.email) = lower(%(email)s)
      AND lower(w.name) = lower(coalesce(%(workspace)s, w.name))"""


@click.group()
def admin() -> None:
    """Manage people and tokens from the server's own account."""


@admin.command("add-person")
@click.argument("email")
@click.option("--workspace", required=True, help="Its name. It is made if new.")
@click.option("--role", type=click.Choice(["owner", "member", "viewer"]), help="Default: the first is owner.")
@data_option
def add_person(email: str, workspace: str, role: str | None, data: Path | None) -> None:
    """Add a person to a workspace, and print a one-time sign-in link."""
    with reach(data):
        schema.migrate()
        with transaction() as sql:
            existing = sql.value("SELECT id FROM workspaces WHERE lower(name) = lower(%(name)s)", name=workspace)
            workspace_id = existing or create_workspace(sql, workspace)
            person = person_by_email(sql, email)
        with change(Caller(workspace_id)) as c:
            if not c.one(_MEMBERSHIPS, email=email, workspace=workspace):
                add_member(c, person, role or ("member" if existing else "owner"))
        click.echo(sign_in_link(person.id, workspace_id))


@admin.command()
@click.argument("name")
@click.option("--person", "email", required=True, help="The email address of the person it acts for.")
@click.option("--scope", type=click.Choice(["read", "write", "full", "person"]), required=True)
@click.option("--workspace", help="Needed if the person is in several.")
@data_option
def token(name: str, email: str, scope: str, workspace: str | None, data: Path | None) -> None:
    """Make a connection called NAME, and print only its token."""
    with reach(data):
        with database() as sql:
            members = sql.all(_MEMBERSHIPS, email=email, workspace=workspace)
        if len(members) != 1:
            fix = "Name one with --workspace." if members else "Add them with `dibs admin add-person`."
            raise click.ClickException(f"{email} is in {len(members)} matching workspaces. {fix}")
        with change(Caller(members[0].workspace_id, members[0].id)) as c:
            secret = issue_token(c, add_connection(c, members[0].id, name, scope))
        click.echo(secret)


@click.command()
@data_option
def migrate(data: Path | None) -> None:
    """Bring the database to this release's schema."""
    with reach(data):
        schema.migrate()

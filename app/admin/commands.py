"""`dibs admin` and `dibs migrate`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import click

from app.accounts.links import reset_link, sign_in_link
from app.accounts.members import SetRole, set_role
from app.accounts.people import Email, Label, find_person
from app.accounts.tokens import NewToken, make_token
from app.accounts.workspaces import Membership, add_member, create_workspace, memberships, person_by_email
from app.admin.rebuild import rebuild
from app.change import change
from app.cli.transfer import summary
from app.core.actors import Caller
from app.core.arguments import Args
from app.core.names import same_name
from app.core.refusals import Refusal
from app.db.sql import Sql, database, transaction
from app.db.tables.workspaces import ActorRow, Person, Workspace
from app.local.failure import Failure
from app.local.reach import data_option, require_data, using_database
from app.local.upgrade import upgrade
from app.notify.account_alerts import raise_alert
from app.transfer.workspace.any_size import import_export

_MEMBERS = "actors m WHERE m.kind = 'member' AND m.removed_at IS NULL"


class AddPerson(Args):
    email: Email
    workspace: Label
    name: Label | None = None


@dataclass(frozen=True, slots=True)
class _Listed:
    id: int
    name: str
    email: str
    role: str


@contextmanager
def _instance(data: Path | None) -> Iterator[None]:
    with using_database(data):
        upgrade(data)
        try:
            yield
        except Refusal as refusal:
            raise Failure(f"{refusal.message} {refusal.hint}") from None


@click.group()
def admin() -> None:
    """Manage people, tokens, large imports and repairs from the server's own account."""


@admin.command("add-person")
@click.argument("email")
@click.option("--workspace", required=True, help="Its name, or its id as #3. It is made if new.")
@click.option(
    "--role",
    type=click.Choice(["owner", "member", "viewer"], case_sensitive=False),
    help="Also changes the role of someone already there.  [default: owner for the first, then member]",
)
@click.option("--name", help="A new person's name.  [default: the start of their address]")
@data_option
def add_person(email: str, workspace: str, role: str | None, name: str | None, data: Path | None) -> None:
    """Add a person to a workspace, and print a one-time sign-in link."""
    with _instance(data):
        args = AddPerson.parse({"email": email, "workspace": workspace, "name": name})
        with transaction() as sql:
            sql.run("SELECT pg_advisory_xact_lock(0, hashtext(lower(%(name)s)))", name=args.workspace)
            workspace_id = _workspace_id(sql, args.workspace) or create_workspace(sql, args.workspace)
            known = find_person(args.email)
            theirs = [each.workspace_id for each in memberships(sql, known.id)] if known else []
            if known and known.email_unproven and workspace_id not in theirs:
                raise Failure(
                    f"An account called {known.name} claims {known.email}, with no proof. Invite the person from the"
                    " People page, or have them open a `dibs admin reset-password` link and then run this again."
                )
        if known:
            raise_alert(known.id, "The command “dibs admin add-person” made a link that signs in as you.")
        with change(Caller(workspace_id)) as c:
            person = person_by_email(c, args.email, args.name)
            present = c.all(ActorRow, f"SELECT * FROM {_MEMBERS} AND workspace_id = %(ws)s")
            member = next((each for each in present if each.person_id == person.id), None)
            if member is None:
                add_member(c, person, role or ("member" if present else "owner"))
            elif role:
                set_role(c, SetRole.parse({"id": member.id, "role": role}))
        click.echo(sign_in_link(person.id, workspace_id))


@admin.command("reset-password")
@click.argument("email")
@data_option
def reset_password(email: str, data: Path | None) -> None:
    """Print a one-time link on which a person chooses a new password."""
    require_data(data)
    with _instance(data):
        person = _person(email)
        raise_alert(person.id, "The command “dibs admin reset-password” made a link that changes your password.")
        click.echo(reset_link(person.id))


@admin.command()
@data_option
def people(data: Path | None) -> None:
    """List everyone, by workspace."""
    with _instance(data), database() as sql:
        for row in sql.all(
            _Listed,
            f"""SELECT w.id, w.name, p.email, m.role FROM workspaces w, people p, {_MEMBERS}
                AND w.id = m.workspace_id AND p.id = m.person_id ORDER BY w.id, p.email""",
        ):
            click.echo(f"#{row.id}\t{row.name}\t{row.email}\t{row.role}")


@admin.command()
@click.argument("name")
@click.option("--person", "email", required=True, help="The email address of the person it acts for.")
@click.option("--scope", type=click.Choice(["read", "write", "full", "person"], case_sensitive=False), required=True)
@click.option("--workspace", help="Needed if the person is in several.")
@click.option("--days", type=int, help="Expire after this many days.  [default: never]")
@click.option("--may-relay", is_flag=True, help="Let it pass on the person's answers from its chat.")
@data_option
def token(email: str, workspace: str | None, data: Path | None, **fields: object) -> None:
    """Make a connection called NAME, and print only its token."""
    with _instance(data):
        args = NewToken.parse(fields)
        member = _member(email, workspace)
        if args.scope == "person" or args.may_relay:
            power = "approve work" if args.scope == "person" else "answer questions"
            made = f"The command “dibs admin token” made a token that can {power} as you in {member.workspace}"
            raise_alert(_person(email).id, f"{made}. It is called “{args.name}”.")
        with change(Caller(member.workspace_id)) as c:
            secret = make_token(c, member.id, args)
        click.echo(secret)


@admin.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--person", "email", required=True, help="The email address of the person who imports it.")
@click.option("--workspace", help="Needed if the person is in several.")
@data_option
def import_(file: Path, email: str, workspace: str | None, data: Path | None) -> None:
    """Import a JSON export of Dibs, of any size. Other changes to the workspace wait meanwhile."""
    with _instance(data):
        member = _member(email, workspace)
        raise_alert(_person(email).id, f"The command “dibs admin import” was run as you in {member.workspace}.")
        with _progress("Importing") as progress:
            reply = import_export(Caller(member.workspace_id, member.id), file, progress)
        click.echo(summary(reply))


@admin.command("rebuild")
@click.option("--workspace", help="Its name, or its id as #3.  [default: all]")
@data_option
def rebuild_(workspace: str | None, data: Path | None) -> None:
    """Work out the search index and all counts again from the tasks themselves."""
    with _instance(data):
        with database() as sql:
            chosen = [each for each in _workspaces(sql) if not workspace or _is_called(each.id, each.name, workspace)]
        if workspace and not chosen:
            raise Failure(f"No workspace is called {workspace}. See `dibs admin people`.")
        for each in chosen:
            with _progress(f"Rebuilding {each.name}") as progress:
                count = rebuild(each.id, progress)
            click.echo(f"Rebuilt {each.name} (#{each.id}): {count:,} {'task' if count == 1 else 'tasks'}.")


@click.command()
@data_option
def migrate(data: Path | None) -> None:
    """Bring the database to this release's schema."""
    with _instance(data):
        pass


@contextmanager
def _progress(label: str) -> Iterator[Callable[[float], None]]:
    with click.progressbar(length=100, label=label, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield lambda part: bar.update(int(100 * part) - bar.pos)
        bar.update(100 - bar.pos)


def _workspaces(sql: Sql) -> list[Workspace]:
    return sql.all(Workspace, "SELECT * FROM workspaces ORDER BY id")


def _person(email: str) -> Person:
    if not (person := find_person(email.strip())):
        raise Failure(f"Nobody has the address {email}. See `dibs admin people`, or use `dibs admin add-person`.")
    return person


def _member(email: str, workspace: str | None) -> Membership:
    with database() as sql:
        theirs = memberships(sql, _person(email).id)
    found = [each for each in theirs if not workspace or _is_called(each.workspace_id, each.workspace, workspace)]
    if len(found) != 1:
        names = ", ".join(f"{each.workspace} (#{each.workspace_id})" for each in theirs)
        fix = "Name one with --workspace." if theirs else "Add them with `dibs admin add-person`."
        raise Failure(f"{email} is in {names or 'no workspace'}. {fix}")
    return found[0]


def _is_called(workspace_id: int, name: str, wanted: str) -> bool:
    return same_name(name, wanted.strip()) or wanted.strip() == f"#{workspace_id}"


def _workspace_id(sql: Sql, wanted: str) -> int | None:
    found = [row.id for row in _workspaces(sql) if _is_called(row.id, row.name, wanted)]
    if len(found) > 1 or (not found and wanted.startswith("#")):
        raise Failure(f"{len(found)} workspaces are called {wanted}. Give an id from `dibs admin people`, as '#3'.")
    return found[0] if found else None

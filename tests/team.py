"""A workspace with its people and agents, who call operations as any door would."""

import json
import secrets
from dataclasses import dataclass
from functools import cached_property, partial
from types import SimpleNamespace
from urllib.parse import urlsplit

from app.accounts import devices
from app.accounts.tokens import add_connection, issue_token
from app.accounts.workspaces import add_member, create_workspace, person_by_email
from app.change import change, reading
from app.core.actors import Caller
from app.core.ids import hashed
from app.core.refusals import Refusal
from app.core.replies import fitted
from app.db.sql import transaction
from app.dispatch import call
from app.http.pages.visitor import cookie_name


@dataclass
class Client:
    """`client.start_task(id="T-1")` must succeed; `client.refused.start_task(...)` must not. Both return the JSON."""

    caller: Caller
    name: str
    token: str

    @property
    def id(self):
        return self.caller.actor_id

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.token}"}

    @property
    def refused(self):
        return _Refused(self)

    def attempt(self, operation, /, **arguments):
        try:
            reply = call(self.caller, operation, json.loads(json.dumps(arguments)))
        except Refusal as refusal:
            reply = refusal.reply()
        return json.loads(fitted(reply)[1])

    def expect(self, ok, operation, /, **arguments):
        reply = self.attempt(operation, **arguments)
        assert reply["ok"] is ok, reply
        return reply

    def __getattr__(self, operation):
        if operation.startswith("_"):
            raise AttributeError(operation)
        return partial(self.expect, True, operation)


@dataclass
class _Refused:
    client: Client

    def __getattr__(self, operation):
        return partial(self.client.expect, False, operation)


@dataclass
class Member(Client):
    """A person. Their token has the `person` scope."""

    member_id: str
    person_id: str
    email: str

    @cached_property
    def secret(self):
        """What their browser's cookie holds."""
        return devices.sign_in(self.person_id, self.caller.workspace_id)

    def cookies(self, url="http://localhost"):
        return {cookie_name(urlsplit(url).netloc): self.secret}

    def sign_in(self, page, server):
        page.context.add_cookies(
            [{"name": name, "value": value, "url": server.url} for name, value in self.cookies(server.url).items()]
        )
        return page


class Team:
    def __init__(self, name="Workshop"):
        with transaction() as sql:
            self.id = create_workspace(sql, name)
        self.dibs = Caller(self.id)
        self.owner = self.person("Owner", "owner")

    def person(self, name="Member", role="member"):
        email = f"{role}-{secrets.token_hex(4)}@example.com"
        with change(self.dibs) as c:
            person = person_by_email(c, email, name)
            member_id = add_member(c, person, role)
            caller, token = self._connect(c, member_id, f"{name}'s terminal", "person")
        return Member(caller, name, token, member_id, person.id, email)

    def agent(self, name="Agent", scope="full", *, of=None, may_relay=False):
        with change(self.dibs) as c:
            caller, token = self._connect(c, (of or self.owner).member_id, name, scope, may_relay)
        return Client(caller, name, token)

    def task(self, title="A task", **fields):
        """The id of a new task, in Todo unless told otherwise."""
        return self.owner.create_task(title=title, **({"columnId": "Todo"} | fields))["task"]["id"]

    def state(self, task):
        return self.owner.fetch(id=task)["state"]

    def history(self, task):
        return [event["type"] for event in self.owner.get_task_history(id=task, limit=200)["events"]]

    def inbox(self):
        return self.owner.list_inbox()["items"]

    def rows(self, statement, **params):
        """Straight from the database, for what no operation shows. `%(ws)s` is this workspace."""
        with reading(self.dibs) as r:
            return [SimpleNamespace(**row) for row in r.records(statement, **params)]

    def _connect(self, c, member_id, name, scope, may_relay=False):
        connection = add_connection(c, member_id, name, scope, may_relay=may_relay)
        token = issue_token(c, connection)
        return Caller(self.id, connection, hashed(token)), token

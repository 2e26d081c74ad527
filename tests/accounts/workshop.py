"""A workspace with one of everything, and the means to try any operation or form on it without knowing it."""

import secrets
from html.parser import HTMLParser

from app.core.ids import task_id
from app.db.sql import database
from app.db.tables.base import Base
from app.dispatch import OPERATIONS
from tests.accounts.visiting import Visitor
from tests.steps import ask, review, start
from tests.team import Team

TABLES = [table for table in Base.metadata.sorted_tables if "workspace_id" in table.c]
_SAMPLES = {"integer": 1, "number": 1, "boolean": True}


class Workshop(Team):
    """Its `mark` is in every name and text. Every address in it is `url`, a server of the test's own."""

    def __init__(self, url, first_task=1):
        self.url, self.mark = url, f"mark{secrets.token_hex(4)}"
        super().__init__(self.mark)
        with database() as sql:
            sql.run("UPDATE workspaces SET last_task = %(last)s WHERE id = %(id)s", last=first_task - 1, id=self.id)
        self.worker = self.agent(self.mark)
        self.person(self.mark)
        self.spare_task = self.task(self.mark)
        self.file = self.owner.attach_file(id=self.spare_task, name=self.mark, text=self.mark)["file"]["id"]
        self.lease = start(self.worker, self.task(self.mark))
        ask(self.worker, self.lease, self.mark, options=["Yes", "No"])
        review(self, self.worker, {"title": self.mark}, outcome=self.mark, nextStep=self.mark)
        self.owner.trash_task(id=self.task(self.mark))
        Visitor(self.owner).post("/settings/people/invitations", email=f"{self.mark}@example.com")
        # Whatever else can be made, including kinds of thing that are added later.
        for name, operation in OPERATIONS.items():
            if name.startswith(("create_", "add_", "record_", "log_")):
                self.owner.attempt(name, **self.arguments(operation))

    def sample(self, name, schema, definitions=None):
        if "$ref" in schema:
            schema = definitions[schema["$ref"].rpartition("/")[2]]
        schema = schema.get("anyOf", [schema])[0]
        if "enum" in schema:
            return schema["enum"][0]
        if schema.get("type") == "array":
            return [self.sample(name, schema["items"], definitions)]
        if schema.get("type") == "object":
            return {key: self.sample(key, schema["properties"][key], definitions) for key in schema.get("required", ())}
        known = {"url": self.url, "id": self.spare_task, "email": f"{secrets.token_hex(4)}@example.com"}
        known |= {"leaseToken": self.lease, "fileId": self.file}
        return known.get(name) or _SAMPLES.get(schema.get("type"), f"{self.mark} {secrets.token_hex(2)}")

    def arguments(self, operation):
        """Those that it requires, in a form that it should accept."""
        schema = operation.args.model_json_schema()
        return self.sample("", schema, schema.get("$defs"))

    def ids(self):
        """Each task's id, the lease, and one id for each kind of row in each table."""
        found = {task_id(row.number) for row in self.rows("SELECT number FROM tasks WHERE workspace_id = %(ws)s")}
        for table in TABLES:
            if "id" in table.c and table.name not in ("outbox", "devices"):
                kind = "kind" if "kind" in table.c else "workspace_id"
                statement = f"SELECT DISTINCT ON ({kind}) id FROM {table.name} WHERE workspace_id = %(ws)s"
                found |= {str(row.id) for row in self.rows(statement)}
        (workspace,) = self.rows("SELECT columns FROM workspaces WHERE id = %(ws)s")
        found |= {column["id"] for column in workspace.columns if column["id"] != column["kind"]}
        return sorted(found | {self.lease})

    def contents(self):
        """Every row of the workspace, by table."""
        parts = [
            f"(SELECT array_agg(t::text ORDER BY t::text) FROM {table.name} t WHERE workspace_id = %(ws)s) {table.name}"
            for table in TABLES
            if table.name != "devices"
        ]
        return vars(
            self.rows(f"SELECT w::text AS workspace, {', '.join(parts)} FROM workspaces w WHERE id = %(ws)s")[0]
        )

    def forms(self, page):
        """Each way to submit each of the page's POST forms, filled in: (action, fields)."""
        reader = _Forms(self)
        reader.feed(page)
        return reader.found


class _Forms(HTMLParser):
    def __init__(self, workshop):
        super().__init__()
        self.workshop, self.found, self.action, self.fields, self.buttons, self.select = (
            workshop,
            [],
            None,
            {},
            [],
            None,
        )

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name, value, kind = attrs.get("name"), attrs.get("value"), attrs.get("type")
        if tag == "form":
            self.action, self.fields, self.buttons = attrs.get("method") == "post" and attrs.get("action"), {}, []
        elif tag == "button" and kind in (None, "submit"):
            self.buttons.append((attrs.get("formaction"), {name: value} if name else {}))
        elif tag == "select":
            self.select = name
        elif tag == "option" and self.select and (self.select not in self.fields or "selected" in attrs):
            self.fields[self.select] = value
        elif tag in ("input", "textarea") and name not in (None, "csrf_token"):
            if kind in ("radio", "checkbox", "hidden", "date", "number", "file"):
                if value and (kind not in ("radio", "checkbox") or "checked" in attrs):
                    self.fields[name] = value
            else:
                self.fields[name] = value or self.workshop.sample("url" if kind == "url" else name, {})

    def handle_endtag(self, tag):
        if tag == "form" and self.action:
            self.found += [(to or self.action, self.fields | own) for to, own in self.buttons or [(None, {})]]

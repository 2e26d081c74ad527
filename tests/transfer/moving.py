"""Importing and exporting as the doors do, and reading the board afterwards."""

import json

import pytest
from flask import Flask

from app.core.refusals import Refusal
from app.transfer import uploads
from app.transfer.options import Options
from app.transfer.workspace.export import Export, download
from tests.transfer.samples import as_bytes


def imported(client, sample, **options):
    return uploads.outcome(uploads.start(client.caller, as_bytes(sample), Options.parse(options)))


def refused(client, sample, **options):
    with pytest.raises(Refusal) as refusal:
        imported(client, sample, **options)
    return refusal.value


def counts(report):
    return report["created"], report["updated"], report["skipped"]


def exported(client, format="json"):
    with Flask(__name__).test_request_context(), download(client.caller, Export(format=format)) as response:
        body = b"".join(response.response)
    return json.loads(body) if format == "json" else body.decode()


def tasks(team):
    """Every task as `fetch` shows it, by title."""
    rows = team.rows("SELECT number, title FROM tasks WHERE workspace_id = %(ws)s ORDER BY number")
    return {row.title: team.owner.fetch(id=row.number) for row in rows}


def count(team, table, where="true"):
    return team.rows(f"SELECT count(*) FROM {table} WHERE workspace_id = %(ws)s AND {where}")[0].count

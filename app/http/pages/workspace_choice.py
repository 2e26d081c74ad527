"""Which of the visitor's workspaces a request is for."""

from dataclasses import replace

from flask import abort, redirect, request

from app.accounts import devices
from app.accounts.devices import Visit
from app.accounts.workspaces import memberships
from app.core.refusals import invalid
from app.core.workspace_paths import workspace_path
from app.db.sql import database
from app.http.pages.workspace_prefix import is_in_a_workspace, named_workspace, short_address


def in_addressed_workspace(visit: Visit) -> Visit:
    """A browser that opens a short or outdated address is sent to the full one, so that its tab keeps its workspace."""
    named = named_workspace()
    if visit.workspace_id is None or not (named is not None or is_in_a_workspace(request.path)):
        return visit
    opens_a_page = request.method == "GET" and "text/html" in request.headers.get("Accept", "")
    unnamed_form = named is None and request.method == "POST" and "Origin" in request.headers
    wanted = visit.workspace_id if named is None else named
    if named is not None:
        visit = replace(visit, moved=False)
    if wanted == visit.workspace_id and not (opens_a_page or unnamed_form):
        return visit

    with database() as sql:
        theirs = {each.workspace_id: each for each in memberships(sql, visit.person_id)}
    if wanted not in theirs:
        abort(404)
    if unnamed_form and len(theirs) > 1:
        raise invalid("workspace", "This page does not say which workspace it is in.", "Reload it and try again.")
    if opens_a_page:
        prefix = workspace_path(wanted, name=theirs[wanted].workspace)
        if request.script_root != prefix:
            abort(redirect(prefix + short_address()))
        if wanted != visit.workspace_id and "X-Dibs-Refresh" not in request.headers:
            devices.open_workspace(visit, wanted)
    return replace(visit, workspace_id=wanted, member_id=theirs[wanted].id)

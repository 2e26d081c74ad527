"""The OpenAPI document, from the catalogue."""

import re
import threading
from functools import cache
from importlib.metadata import version

from flask import Blueprint, Response

from app.claims.hook_renewal import RenewLease
from app.core.arguments import Args
from app.core.catalogue import Operation
from app.core.refusals import Code
from app.core.replies import to_json
from app.db.enums import DiffView
from app.dispatch import OPERATIONS
from app.files.rules.names import Named
from app.http.bearer import json_response
from app.http.rest.files import UploadFile
from app.http.schemas import Schema, full_schema
from app.transfer.options import Options
from app.transfer.workspace.export import Export

routes = Blueprint("openapi", __name__)

_building = threading.Lock()
_TEXT = {"type": "string"}
_SUCCESS = {"type": "object", "required": ["ok"], "properties": {"ok": {"const": True}}}
_REFUSAL = {
    "type": "object",
    "required": ["ok", "code", "message", "hint"],
    "properties": {"ok": {"const": False}, "code": {"enum": list(Code)}, "message": _TEXT, "hint": _TEXT},
}


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


_RESPONSES = {
    "200": {"description": "Done.", **_json({"$ref": "#/components/schemas/Success"})},
    "default": {"description": "Refused.", **_json({"$ref": "#/components/schemas/Refusal"})},
}


def _describe(operation: Operation) -> Schema:
    schema = full_schema(operation.args)
    properties, required = schema["properties"], schema.get("required", [])
    in_path = re.findall(r"\{(\w+)}", operation.path)
    parameters = [{"name": name, "in": "path", "required": True, "schema": properties.pop(name)} for name in in_path]
    described: Schema = {
        "operationId": operation.name,
        "description": operation.description,
        "tags": [operation.scope.name.lower()],
        "parameters": parameters,
        "responses": _RESPONSES,
    }
    if operation.writes:
        schema["required"] = [name for name in required if name not in in_path]
        described["requestBody"] = {"required": bool(schema["required"]), **_json(schema)}
    else:
        parameters += [
            {"name": name, "in": "query", "required": name in required, "schema": each}
            for name, each in properties.items()
        ]
    return described


def _under_lease(name: str, description: str, body: Schema) -> Schema:
    shared = {"tags": ["lease"], "security": [{"lease": []}], "responses": _RESPONSES}
    return {"post": {"operationId": name, "description": description, "requestBody": _json(body), **shared}}


def _for_files() -> Schema:
    def described(name: str, scope: str, description: str, query: type[Args] = Args, **more: object) -> Schema:
        parameters = [
            {
                "name": field,
                "in": "query",
                **(_json(each) if each.get("type") in ("object", "array") else {"schema": each}),
            }
            for field, each in full_schema(query).get("properties", {}).items()
        ]
        shared = {"tags": [scope], "parameters": parameters, "responses": _RESPONSES}
        return {"operationId": name, "description": description, **shared, **more}

    file = {"required": True, "content": {"application/octet-stream": {"schema": {**_TEXT, "format": "binary"}}}}
    queued = _RESPONSES | {"202": {**_RESPONSES["200"], "description": "A worker has it. Ask get_import."}}
    by_id = [{"name": "id", "in": "path", "required": True, "schema": _TEXT}]
    download = _RESPONSES | {"200": {"description": "The file.", "content": {"application/json": {}, "text/csv": {}}}}
    attached = _RESPONSES | {"200": {"description": "The file.", "content": {"*/*": {}}}}
    view = {"name": "view", "in": "query", "schema": {**_TEXT, "enum": list(DiffView)}}
    run = {"name": "runId", "in": "query", "schema": _TEXT}
    after = {"name": "after", "in": "query", "schema": {"type": "integer", "minimum": 0}}
    text = _RESPONSES | {"200": {"description": "The diff, as git prints it.", "content": {"text/plain": {}}}}
    return {
        "/api/v1/imports": {
            "post": described("import_tasks", "write", "Import a file.", Options, requestBody=file, responses=queued)
        },
        "/api/v1/imports/{id}": {
            "get": described("get_import", "read", "An import's progress, report or refusal.", parameters=by_id)
        },
        "/api/v1/tasks/{id}/diff": {
            "get": described("get_diff", "read", "The latest patch's diff.", parameters=[*by_id, view], responses=text)
        },
        "/api/v1/tasks/{id}/log": {
            "get": described("get_log", "read", "A run's log, from `after` on.", parameters=[*by_id, run, after])
        },
        "/api/v1/files": {
            "post": described("upload_file", "write", "Upload a file.", UploadFile, requestBody=file),
        },
        "/api/v1/lease/files": {
            "post": described("attach_under_lease", "lease", "Attach a file to the lease's task.", Named)
            | {"requestBody": file, "security": [{"lease": []}]}
        },
        "/api/v1/files/{id}": {
            "get": described("get_file", "read", "An attached file's bytes.", parameters=by_id, responses=attached)
        },
        "/api/v1/export": {
            "get": described("export_workspace", "read", "The workspace as a file.", Export, responses=download)
        },
    }


@cache
def document() -> Schema:
    paths: dict[str, Schema] = {}
    for operation in OPERATIONS.values():
        paths.setdefault(f"/api/v1{operation.path}", {})[operation.method.lower()] = _describe(operation)
    note = {"type": "object", "properties": {"note": _TEXT}}
    paths["/api/v1/lease/renew"] = _under_lease("renew_lease", "Renew a lease from a hook.", full_schema(RenewLease))
    wait = "Wait up to 25 seconds for the run to end."
    paths["/api/v1/lease/wait"] = _under_lease("wait_for_ending", wait, {"type": "object"})
    paths["/api/v1/lease/release"] = _under_lease("release_lease", "Give the task back from a hook.", note)
    for path, name in (("diff", "upload_diff"), ("patch", "submit_patch")):
        arguments = full_schema(OPERATIONS[name].args)
        paths[f"/api/v1/lease/{path}"] = _under_lease(f"{name}_from_hook", f"As {name}, from a hook.", arguments)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Dibs",
            "version": version("dibs"),
            "description": "Each tag is the scope that is needed.",
        },
        "security": [{"token": []}],
        "paths": paths | _for_files(),
        "components": {
            "schemas": {"Success": _SUCCESS, "Refusal": _REFUSAL},
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer", "description": "An access token."},
                "lease": {"type": "http", "scheme": "bearer", "description": "A lease token."},
            },
        },
    }


@routes.get("/api/v1/openapi.json")
def openapi() -> Response:
    with _building:  # It is slow the first time, and a crowd would build it once for each thread.
        built = document()
    return json_response(to_json(built))

"""A stand-in for GitHub on loopback, over a real bare repository. The real `gh` reaches it as its proxy.

With GITHUB_OPENAPI naming GitHub's OpenAPI description, each request and reply is validated against that.
"""

import hashlib
import json
import os
import subprocess
import threading
import time
from collections import defaultdict
from functools import cache
from itertools import count
from pathlib import Path

from flask import Flask, abort, make_response, request
from jsonschema import Draft4Validator
from werkzeug.serving import make_server

from tests.cli.terminal import git

HOST = "github.localhost"  # gh speaks plain HTTP to this host.
ADDRESS = f"http://{HOST}/us/menu"
TOKEN = "the-users-own-token"


class GitHub:
    def __init__(self, origin):
        self.origin, self.pulls, self.requests, self.faults = origin, {}, [], []
        self.check_runs, self.statuses = defaultdict(list), defaultdict(list)
        self.permissions = {"maintainer": "write", "reader": "read"}
        self.settings = {"allow_merge_commit": True, "allow_squash_merge": True, "allow_rebase_merge": True}
        self.hides_check_runs, self.refusals, self._ids, self._limited_until = False, [], count(1), 0
        self._server = make_server("127.0.0.1", 0, self._app())
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self._server.shutdown()
        assert not self.faults

    # What people and CI do on GitHub.

    def head(self, number):
        pull = self.pulls[number]
        return pull.get("merged_head") or git("rev-parse", pull["branch"], cwd=self.origin)

    def merge(self, number, method="merge", message="Merged on GitHub"):
        head, pull = self.head(number), self.pulls[number]
        tree = git("merge-tree", "--write-tree", "main", head, cwd=self.origin)
        parents = ["-p", "main", *(["-p", head] if method == "merge" else [])]
        commit = git("commit-tree", *parents, "-m", message, tree, cwd=self.origin)
        git("update-ref", "refs/heads/main", commit, cwd=self.origin)
        pull.update(state="closed", merged_head=head, merge_commit=commit)
        return commit

    def say(self, number, kind, login, body, **more):
        entry = {"id": next(self._ids), "user": {"login": login}, "body": body, **more}
        self.pulls[number][kind].append(entry)
        return entry["id"]

    def run_check(self, commit, name, conclusion, summary=None, again=True):
        """Without `again`, it is a new workflow run, and GitHub goes on listing the older one."""
        run = {"name": name, "status": "completed" if conclusion else "in_progress", "conclusion": conclusion}
        run |= {"output": {"title": None, "summary": summary}, "html_url": f"{ADDRESS}/runs/1", "details_url": None}
        others = [each for each in self.check_runs[commit] if not (again and each["name"] == name)]
        self.check_runs[commit] = [*others, run | {"id": next(self._ids)}]

    # Its API.

    def _show(self, number):
        pull, head = self.pulls[number], self.head(number)
        merging = subprocess.run(
            ["git", "merge-tree", "--write-tree", "main", head], cwd=self.origin, capture_output=True
        )
        state = "dirty" if merging.returncode else pull.get("mergeable_state", "clean")
        return {
            **{name: pull[name] for name in ("title", "body", "state", "draft")},
            "number": number,
            "html_url": f"{ADDRESS}/pull/{number}",
            "head": {"ref": pull["branch"], "sha": head},
            "base": {"ref": pull["base"]},
            "merged": "merge_commit" in pull,
            "merge_commit_sha": pull.get("merge_commit"),
            "mergeable": None if state == "unknown" else state != "dirty",
            "mergeable_state": state,
        }

    def _open_from(self, branch):
        return [number for number, pull in self.pulls.items() if (pull["branch"], pull["state"]) == (branch, "open")]

    def _create(self):
        if self._open_from(branch := request.json["head"]):
            error = {"code": "custom", "message": f"A pull request already exists for us:{branch}."}
            return {"message": "Validation Failed", "errors": [error]}, 422
        pull = request.json | {"branch": branch, "state": "open", "draft": False}
        self.pulls[number := len(self.pulls) + 1] = pull | {"reviews": [], "line_comments": [], "comments": []}
        return self._show(number), 201

    def _update(self, pull_number):
        self.pulls[pull_number].update(request.json)
        return self._show(pull_number)

    def _merge(self, pull_number):
        """As for an administrator, whom branch protection does not stop."""
        asked, shown = request.json, self._show(pull_number)
        if asked["sha"] != shown["head"]["sha"]:
            return {"message": "Head branch was modified. Review and try the merge again."}, 409
        allowed = self.settings["allow_merge_commit"] or asked["merge_method"] != "merge"
        if not (allowed and shown["mergeable"] and shown["state"] == "open"):
            return {"message": "Pull Request is not mergeable"}, 405
        commit = self.merge(pull_number, asked["merge_method"], f"{asked['commit_title']}\n\n{asked['commit_message']}")
        return {"merged": True, "sha": commit, "message": "Pull Request successfully merged"}

    def _check_runs(self, ref):
        if self.hides_check_runs:
            return {"message": "Resource not accessible by personal access token"}, 403
        page, link = _paged(self.check_runs[ref])
        return {"total_count": len(self.check_runs[ref]), "check_runs": page}, link

    def _status(self, ref):
        page, link = _paged(self.statuses[ref])
        return {"state": "pending", "total_count": len(self.statuses[ref]), "statuses": page}, link

    def _permission(self, username):
        if username not in self.permissions:
            return {"message": "Not Found"}, 404
        return {"permission": self.permissions[username]}

    def _admit(self):
        if request.headers.get("Authorization") != f"token {TOKEN}":
            abort(make_response({"message": "Bad credentials"}, 401))
        if request.headers.get("X-GitHub-Api-Version") != "2022-11-28" or time.time() < self._limited_until:
            self.faults.append(f"{request.path} came with no version, or during a rate limit.")
        if self.refusals:
            status, headers = self.refusals.pop(0)
            self._limited_until = int(headers.get("X-RateLimit-Reset", 0)) or time.time() + headers["Retry-After"]
            abort(make_response({"message": "API rate limit exceeded"}, status, headers))

    def _finish(self, response):
        try:
            response.set_data(json.dumps(_as_described(response.json, response.status_code)))
        except Exception as error:
            self.faults.append(f"{request.method} {request.path}: {error}")
        if request.method == "GET" and response.status_code == 200:
            response.set_etag(hashlib.sha256(response.data).hexdigest(), weak=True)
            response.make_conditional(request)
        self.requests.append((request.method, request.path, response.status_code))
        return response

    def _app(self):
        app = Flask(__name__)
        app.before_request(self._admit)
        app.after_request(self._finish)
        pull = "/pulls/<int:pull_number>"
        routes = {
            "GET ": lambda: {"full_name": "us/menu", **self.settings},
            "GET /pulls": lambda: _paged([self._show(n) for n in self._open_from(request.args["head"][3:])]),
            "POST /pulls": self._create,
            f"GET {pull}": lambda pull_number: self._show(pull_number),
            f"PATCH {pull}": self._update,
            f"PUT {pull}/merge": self._merge,
            f"GET {pull}/reviews": lambda pull_number: _paged(self.pulls[pull_number]["reviews"]),
            f"GET {pull}/comments": lambda pull_number: _paged(self.pulls[pull_number]["line_comments"]),
            "GET /issues/<int:issue_number>/comments": lambda issue_number: _paged(
                self.pulls[issue_number]["comments"]
            ),
            "GET /commits/<ref>/check-runs": self._check_runs,
            "GET /commits/<ref>/status": self._status,
            "GET /collaborators/<username>/permission": self._permission,
        }
        for route, view in routes.items():
            method, path = route.split(" ")
            app.add_url_rule(f"/repos/us/menu{path}", route, view, methods=[method])
        return app


def _paged(entries):
    number, size = int(request.args.get("page", 1)), min(100, int(request.args.get("per_page", 30)))
    link = {"Link": f'<{request.base_url}?page={number + 1}>; rel="next"'} if entries[number * size :] else {}
    return entries[(number - 1) * size : number * size], link


@cache
def _description():
    path = os.environ.get("GITHUB_OPENAPI")
    return path and json.loads(Path(path).read_text(), object_hook=_allowing_null)


def _allowing_null(schema):
    """OpenAPI 3.0 says `nullable` where JSON Schema has the type null."""
    return {"anyOf": [{"type": "null"}, schema]} if schema.get("nullable") is True else schema


def _as_described(reply, status):
    """The reply with every other field that GitHub's must have. What the stand-in itself says is left to be judged."""
    if not _description():
        return reply
    method, path = request.endpoint.split(" ")
    path = "/repos/{owner}/{repo}" + path.replace("<int:", "{").replace("<", "{").replace(">", "}")
    operation = _description()["paths"][path][method.lower()]
    known = {_resolved(each)["name"] for each in operation["parameters"]}
    assert set(request.args) <= known, f"It has no parameter {set(request.args) - known}."
    if request.data:
        _validated(request.json, operation["requestBody"])
    if status in (401, 403, 429):  # Any request may get these, and few operations list them.
        return _validated(reply, _description()["components"]["responses"]["forbidden"])
    return _validated(reply, operation["responses"][str(status)])


def _validated(value, described):
    schema = _resolved(described)["content"]["application/json"]["schema"]
    Draft4Validator(schema | {"components": _description()["components"]}).validate(whole := _filled(value, schema))
    return whole


def _resolved(schema):
    if "$ref" in schema:
        _, _, section, name = schema["$ref"].split("/")
        return _resolved(_description()["components"][section][name])
    return schema


_UNSAID = object()
_EMPTY = {"string": "x", "integer": 1, "boolean": False, "array": []}


def _filled(value, schema):
    schema = _resolved(schema)
    if schema.get("anyOf", [None])[0] == {"type": "null"}:
        return None if value in (None, _UNSAID) else _filled(value, schema["anyOf"][1])
    if schema.get("type") == "object" and (value is _UNSAID or isinstance(value, dict)):
        given, fields = {} if value is _UNSAID else value, schema.get("properties", {})
        # A listed pull request has fewer fields than one that is read alone.
        if schema.get("title") == "Pull Request Simple":
            given = {name: each for name, each in given.items() if name in fields}
        names = {*given, *schema.get("required", [])}
        return {name: _filled(given.get(name, _UNSAID), fields[name]) for name in sorted(names)}
    if isinstance(value, list):
        return [_filled(each, schema["items"]) for each in value]
    return schema.get("enum", [_EMPTY.get(schema.get("type"))])[0] if value is _UNSAID else value

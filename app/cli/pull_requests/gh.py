"""Calling GitHub's REST API through the user's `gh`, which alone holds their credential."""

import json
import re
import subprocess
import time
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass
from email import message_from_string
from email.message import Message
from http import HTTPStatus
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from app.cli.failures import Json
from app.cli.git import environment_without_dibs

# Later versions leave out `merge_commit_sha`.
_HEADERS = ("Accept: application/vnd.github+json", "X-GitHub-Api-Version: 2022-11-28")
_PLAIN_OUTPUT = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "GH_FORCE_TTY": "", "CLICOLOR_FORCE": "0"}
_SECONDS = 60
_PER_PAGE = 100
_REMEMBERED_REPLIES = 1000
# What GitHub asks for after a rate limit whose reply names no time.
_DEFAULT_REST = 60


class GitHubFailed(Exception):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class GitHubBusy(Exception):
    """A rate limit or an outage, which passes by itself."""


@dataclass(frozen=True)
class _Reply:
    status: int
    headers: Message
    body: Any


class Gh:
    def __init__(self, folder: Path, host: str | None) -> None:
        """With no `host`, gh uses its default."""
        self._folder, self._host = folder, host
        self._remembered: OrderedDict[str, _Reply] = OrderedDict()
        self._limited_until = 0.0

    def rest_seconds(self) -> float:
        """How long a rate limit still lasts. No request is made meanwhile."""
        return max(0.0, self._limited_until - time.time())

    def get(self, path: str) -> Json:
        return dict(self._get(path).body)

    def pages(self, path: str, field: str | None = None, **query: str) -> list[Json]:
        """The whole of a list, which is the reply itself or its `field`."""
        entries: list[Json] = []
        for number in count(1):
            reply = self._get(f"{path}?{urlencode(query | {'per_page': _PER_PAGE, 'page': number})}")
            entries += (page := reply.body[field] if field else reply.body)
            # A full page that is unchanged may have gained a next one, which its remembered headers would not show.
            if len(page) < _PER_PAGE and 'rel="next"' not in reply.headers.get("Link", ""):
                break
        return entries

    def send(self, method: str, path: str, body: Json) -> Json:
        return dict(self._request(method, path, body=body).body)

    def _get(self, path: str) -> _Reply:
        """A reply that has not changed costs none of the rate limit."""
        known = self._remembered.get(path)
        reply = self._request("GET", path, etag=known.headers["ETag"] if known else None)
        if known and reply.status == HTTPStatus.NOT_MODIFIED:
            reply = known
        if "ETag" in reply.headers:
            self._remembered[path] = reply
            self._remembered.move_to_end(path)
        if len(self._remembered) > _REMEMBERED_REPLIES:
            self._remembered.popitem(last=False)
        return reply

    def _request(self, method: str, path: str, *, body: Json | None = None, etag: str | None = None) -> _Reply:
        if not self.rest_seconds():
            reply = self._run(method, path, body, etag)
            is_limited = self._note_limit(reply)
            if reply.status < HTTPStatus.BAD_REQUEST:
                return reply
            if reply.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                raise GitHubBusy(f"GitHub is failing with HTTP {reply.status}, so Dibs will ask again.")
            if not is_limited:
                raise GitHubFailed(_refusal(reply), reply.status)
        raise GitHubBusy("It waits for GitHub's rate limit to end.")

    def _note_limit(self, reply: _Reply) -> bool:
        retry_after, reset = reply.headers.get("Retry-After", ""), reply.headers.get("X-RateLimit-Reset", "")
        is_refused = reply.status == HTTPStatus.TOO_MANY_REQUESTS or (
            reply.status == HTTPStatus.FORBIDDEN and "rate limit" in _refusal(reply).lower()
        )
        if retry_after.isdigit():
            self._limited_until = time.time() + int(retry_after)
        elif reply.headers.get("X-RateLimit-Remaining") == "0" and reset.isdigit():
            self._limited_until = max(int(reset), time.time()) + 1
        elif is_refused:
            self._limited_until = time.time() + _DEFAULT_REST
        else:
            return False
        return True

    def _run(self, method: str, path: str, body: Json | None, etag: str | None) -> _Reply:
        headers = [*_HEADERS, *([f"If-None-Match: {etag}"] if etag else [])]
        command = ["gh", "api", "--include", f"--method={method}", *(f"--header={each}" for each in headers)]
        command += [f"--hostname={self._host}"] if self._host else []
        command += [] if body is None else ["--input=-", "--header=Content-Type: application/json"]
        try:
            done = subprocess.run(
                [*command, path],
                input="" if body is None else json.dumps(body),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                cwd=self._folder,
                env=environment_without_dibs() | _PLAIN_OUTPUT,
                start_new_session=True,
                timeout=_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise GitHubFailed(f"gh did not answer: {error}") from None
        # gh exits 1 for every status from 300 on, so only its output says whether GitHub replied.
        if not (found := re.match(r"HTTP/\S+ (\d{3}).*\n", done.stdout)):
            raise GitHubFailed(f"gh could not reach GitHub. Check `gh auth status`. {done.stderr.strip()}")
        head, _, content = done.stdout[found.end() :].partition("\n\n")
        status, parsed = int(found[1]), None
        with suppress(ValueError):
            parsed = json.loads(content)
        if parsed is None and status < HTTPStatus.MULTIPLE_CHOICES:
            raise GitHubFailed(f"The reply to gh is not JSON. {done.stderr.strip()}")
        return _Reply(status, message_from_string(head), parsed)


def _refusal(reply: _Reply) -> str:
    body = reply.body if isinstance(reply.body, dict) else {}
    details = [each.get("message") if isinstance(each, dict) else each for each in body.get("errors", [])]
    said = " ".join(f"{str(each).rstrip('.')}." for each in (body.get("message"), *details) if each)
    has_no_access = reply.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.NOT_FOUND)
    return f"GitHub refused with HTTP {reply.status}. {said}{' Check `gh auth status`.' if has_no_access else ''}"

"""Which server a command calls, and the saved login for it, kept fresh."""

import os
import re
import sys
import time
from pathlib import Path
from urllib.parse import urlencode

import click

from app.cli import private
from app.cli.exchange import TIMEOUT, read_json, request
from app.cli.failures import Json, Refused
from app.core.mcp_addresses import server_of

DEFAULT_URL = "http://localhost:7420"
TOKEN = re.compile(r"[!-~]+")


def login_path() -> Path:
    return private.home() / "login.json"


def saved_login() -> Json:
    return dict(private.read(login_path()))


def save_login(login: Json) -> None:
    private.write(login_path(), login, flush=True)


def server_url(given: str | None = None) -> str:
    url = (given or os.environ.get("DIBS_URL") or saved_login().get("url") or DEFAULT_URL).strip()
    parts = re.fullmatch(r"https?://(?:\[[\w:]+]|[\w-]{1,63}(?:\.[\w-]{1,63})*)(?::(\d{1,5}))?(/[!-~]*)?", url)
    if not parts or int(parts[1] or 0) > 65535:
        raise Refused.because(
            "invalid_input", f"The server's address, {url!r}, is not a URL.", f"Write it like {DEFAULT_URL}."
        )
    return server_of(url)


def given_token(option: str) -> str:
    """The token that a `--token` option names. Standard input keeps it out of the shell's history."""
    token = (sys.stdin.readline() if option == "-" else option).strip()
    if not TOKEN.fullmatch(token):
        problem = "holds a space or a character that no token has" if token else "is empty"
        raise click.BadParameter(f"it {problem}. Copy it again from the Connections page.", param_hint="--token")
    return token


def grant(url: str, endpoint: str, form: dict[str, str]) -> Json:
    """Trade a code or a refresh token for tokens, and save them as the login."""
    kind = {"Content-Type": "application/x-www-form-urlencoded"}
    with request("POST", endpoint, urlencode(form).encode(), kind) as response:
        tokens = read_json(response)
    if response.status == 429:
        raise Refused.because("rate_limited", f"{url} is turning sign-ins away for now.", "Try again in a minute.")
    if "access_token" not in tokens:
        raise signed_out(f"{url} did not accept the login: {tokens.get('error')}.")
    login = {
        "url": url,
        "token": tokens["access_token"],
        "expiresAt": time.time() + tokens["expires_in"],
        "refreshToken": tokens.get("refresh_token", form.get("refresh_token")),
        "tokenEndpoint": endpoint,
        "clientId": form["client_id"],
    }
    save_login(login)
    return login


def saved_token(url: str) -> str:
    # Only a refresh writes, so a login also serves where the home folder is read-only.
    if _is_stale(login := _login_for(url)):
        with private.locked(private.home() / "login.lock"):
            if _is_stale(login := _login_for(url)):
                form = {"refresh_token": login["refreshToken"], "client_id": login["clientId"]}
                login = grant(url, login["tokenEndpoint"], {"grant_type": "refresh_token", **form})
    return str(login["token"])


def expire_saved_token(url: str, refused: str) -> bool:
    """The server's clock decides when a token ends, and may be ahead of ours. Says whether a new one can be had."""
    if not saved_login().get("refreshToken"):
        return False
    with private.locked(private.home() / "login.lock"):
        if (login := _login_for(url))["token"] == refused:
            save_login(login | {"expiresAt": 0})
    return True


def _login_for(url: str) -> Json:
    if (login := saved_login()).get("url") != url:
        raise signed_out(f"You are not logged in to {url}.")
    return login


def _is_stale(login: Json) -> bool:
    return bool(login.get("refreshToken")) and login["expiresAt"] - time.time() < 2 * TIMEOUT


def signed_out(message: str) -> Refused:
    return Refused.because("unauthorized", message, "Run `dibs login`, or set DIBS_TOKEN.")

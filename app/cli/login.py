"""`dibs login`: the server's own OAuth in a browser, or a token made for the purpose."""

import base64
import hashlib
import json
import secrets
import webbrowser
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, SimpleQueue
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

import click

from app.cli.credentials import given_token, grant, login_path, save_login, saved_login, server_url
from app.cli.exchange import read_json, request
from app.cli.failures import Json, Refused
from app.cli.output import json_option, report
from app.cli.server import Server

CONSENT_SECONDS = 600


@click.command()
@click.argument("url", required=False)
@click.option("--token", help="Save this access token instead of using a browser; `-` reads it from input.")
@click.option("--person", is_flag=True, help="Act as yourself, and so settle the Inbox. Needs a person token.")
@click.option("--no-browser", is_flag=True, help="Print the address to open, without opening it.")
@json_option
def login(url: str | None, token: str | None, person: bool, no_browser: bool) -> None:
    """Sign in to the server at URL, with an agent's scope, and remember it."""
    url = server_url(url)
    if person and not token:
        click.echo("Make a token with the `person` scope on the Connections page.", err=True)
        token = click.prompt("Token", hide_input=True, err=True)
    if token is None:
        _through_browser(url, open_it=not no_browser)
    else:
        _with_token(url, given_token(token), person)
    me = Server(url).call("GET", "/me")
    report(me, f"Logged in to {me['workspace']} at {url} as {me['name']}, with the {me['scope']} scope.")


@click.command()
def logout() -> None:
    """Forget the saved login. A browser login is revoked too."""
    saved = saved_login()
    if saved.get("refreshToken"):
        form = urlencode({"token": saved["refreshToken"], "client_id": saved["clientId"]}).encode()
        with suppress(Refused), request("POST", _metadata(saved["url"])["revocation_endpoint"], form, {}):
            pass
    login_path().unlink(missing_ok=True)
    click.echo("Logged out.")


def _with_token(url: str, token: str, person: bool) -> None:
    scope = Server(url, token).call("GET", "/me")["scope"]
    if scope == "person" and not person:
        raise Refused.because(
            "forbidden",
            "This token acts as you: once it is saved, any agent in your account can approve its own work.",
            "Add --person if you mean that, or use an agent's token.",
        )
    if person and scope != "person":
        hint = "Make one with the `person` scope on the Connections page."
        raise Refused.because("forbidden", f"This token has the {scope} scope.", hint)
    save_login({"url": url, "token": token})


def _metadata(url: str) -> Json:
    with request("GET", f"{url}/.well-known/oauth-authorization-server", None, {}) as response:
        metadata = read_json(response)
    if "token_endpoint" not in metadata:
        raise Refused.because("unreachable", f"{url} offers no sign-in.", "Check the address.")
    return metadata


def _register(endpoint: str, redirect: str) -> str:
    client = {
        "client_name": "Dibs CLI",
        "redirect_uris": [redirect],
        "grant_types": ["authorization_code", "refresh_token"],
        "token_endpoint_auth_method": "none",
    }
    with request("POST", endpoint, json.dumps(client).encode(), {"Content-Type": "application/json"}) as response:
        reply = read_json(response)
    if "client_id" not in reply:
        why = reply.get("error_description") or reply.get("message")
        raise Refused.because("forbidden", f"The server refused to sign in: {why}", "Try `dibs login --token`.")
    return str(reply["client_id"])


def _through_browser(url: str, *, open_it: bool) -> None:
    metadata, state, verifier = _metadata(url), secrets.token_urlsafe(), secrets.token_urlsafe(48)
    callbacks: SimpleQueue[dict[str, str]] = SimpleQueue()

    class Callback(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            callback = dict(parse_qsl(urlsplit(self.path).query))
            if callback.get("state") != state:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(b"You can close this tab and go back to the terminal.")
            callbacks.put(callback)

        def log_message(self, format: str, *args: object) -> None:
            """The address holds the code."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Callback) as listener:
        redirect = f"http://127.0.0.1:{listener.server_port}/callback"
        shared = {
            "client_id": _register(metadata["registration_endpoint"], redirect),
            "redirect_uri": redirect,
            "resource": f"{url}/api/mcp",
        }
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
        query = {"response_type": "code", "state": state, "code_challenge_method": "S256"}
        address = f"{metadata['authorization_endpoint']}?{urlencode(shared | query)}&code_challenge={challenge}"
        click.echo(f"Approve the login in a browser on this machine:\n{address}", err=True)
        Thread(target=listener.serve_forever, args=[0.05], daemon=True).start()
        if open_it:
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        try:
            callback = callbacks.get(timeout=CONSENT_SECONDS)
        except Empty:
            callback = {"error": "nobody answered in time"}
        listener.shutdown()
    if "code" not in callback:
        raise Refused.because("forbidden", f"The login was not approved: {callback.get('error')}.", "Try again.")
    form = {"grant_type": "authorization_code", "code": callback["code"], "code_verifier": verifier}
    grant(url, metadata["token_endpoint"], shared | form)

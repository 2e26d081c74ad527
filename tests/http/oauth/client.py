"""An OAuth client that does each step by hand."""

import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

from authlib.oauth2.rfc7636 import create_s256_code_challenge

from tests.accounts.visiting import ORIGIN, Visitor

REDIRECT = "http://localhost:5000/callback"


def register(**claims):
    usual = {"client_name": "Codex", "redirect_uris": [REDIRECT], "token_endpoint_auth_method": "none"}
    return Visitor().http.post("/oauth/register", json=present(usual | claims))


def present(fields):
    return {name: value for name, value in fields.items() if value is not None}


def answer_in(address):
    return dict(parse_qsl(urlsplit(address).query))


class OAuthClient:
    def __init__(self, **claims):
        self.registration = register(**claims).json
        self.id, self.verifier, self.http = self.registration["client_id"], secrets.token_urlsafe(48), Visitor().http

    def request(self, **changes):
        usual = {
            "response_type": "code",
            "client_id": self.id,
            "redirect_uri": REDIRECT,
            "state": "a b&c",
            "scope": "read write full offline_access",
            "resource": f"{ORIGIN}/api/mcp",
            "code_challenge": create_s256_code_challenge(self.verifier),
            "code_challenge_method": "S256",
        }
        return "/oauth/authorize?" + urlencode(present(usual | changes))

    def consent(self, person, request=None, **choices):
        usual = {"workspace": person.caller.workspace_id, "name": "Codex", "scope": "full"}
        return Visitor(person).post(request or self.request(), **(usual | choices))

    def code(self, person, **choices):
        return answer_in(self.consent(person, **choices).location)["code"]

    def exchange(self, code, auth=None, **changes):
        usual = {"grant_type": "authorization_code", "redirect_uri": REDIRECT, "code_verifier": self.verifier}
        return self.post("/oauth/token", auth, code=code, **(usual | changes))

    def sign_in(self, person, **choices):
        return self.exchange(self.code(person, **choices)).json

    def refresh(self, tokens, **changes):
        return self.post("/oauth/token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **changes)

    def post(self, path, auth=None, **fields):
        return self.http.post(path, data=present({"client_id": self.id} | fields), auth=auth)

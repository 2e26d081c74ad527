"""The whole server in this process, and someone at a browser with scripts off."""

import re
import secrets
from functools import cache
from html import unescape
from ipaddress import IPv6Address

from app.accounts.passwords import hash_password, set_password
from app.db.orm import orm_session
from app.server import create_app

ORIGIN = "http://localhost"
PASSWORD = "correct horse battery"
site = cache(create_app)
_password_hash = cache(hash_password)


def give_password(person):
    """It signs the person's devices out, so call it first."""
    with orm_session() as session:
        set_password(session, person.person_id, _password_hash(PASSWORD))
    return person


def new_email():
    return f"new-{secrets.token_hex(4)}@example.com"


def path_of(link):
    return "/" + link.split("/", 3)[3]


def shown(response, element_id):
    return unescape(re.search(f'id="{element_id}">(.*?)<', response.text)[1])


class Visitor:
    """Each comes from an address of its own, so that tests do not throttle each other."""

    def __init__(self, person=None, app=None):
        self.http = (app or site()).test_client()
        self.http.environ_base["REMOTE_ADDR"] = str(IPv6Address(b"\x20\x01\x0d\xb8" + secrets.token_bytes(12)))
        for name, value in (person.cookies() if person else {}).items():
            self.http.set_cookie(name, value)

    def get(self, path, **options):
        return self.http.get(path, **options)

    def csrf(self):
        page = self.get("/workspaces", follow_redirects=True)
        return re.search('name="csrf_token" value="(.*?)"', page.text)[1]

    def post(self, path, /, **fields):
        return self.http.post(path, data=fields if "csrf_token" in fields else {"csrf_token": self.csrf(), **fields})

    @property
    def signed_in(self):
        return self.get("/workspaces").status_code == 200

    def sign_in(self, email, password=PASSWORD, **fields):
        return self.post("/sign-in", email=email, password=password, **fields)


def rest(method, path, token, **options):
    return (
        site()
        .test_client()
        .open(f"/api/v1{path}", method=method, headers={"Authorization": f"Bearer {token}"}, **options)
    )


def works(token):
    return rest("GET", "/me", token).status_code == 200


def events(team):
    return [row.type for row in team.rows("SELECT type FROM events WHERE workspace_id = %(ws)s ORDER BY seq")]

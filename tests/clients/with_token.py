"""Gunicorn's settings for the conformance suite, which cannot send a token: each request is given one."""

import os

from app.gunicorn_config import *  # noqa: F403


def pre_request(_worker, request):
    request.headers.append(("AUTHORIZATION", f"Bearer {os.environ['CONFORMANCE_TOKEN']}"))

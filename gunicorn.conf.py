"""Found by gunicorn in its working folder, so that `gunicorn wsgi:app` needs no flags."""

from app.gunicorn_config import *  # noqa: F403

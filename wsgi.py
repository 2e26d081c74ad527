"""The WSGI entry point: `gunicorn wsgi:app`."""

from app.server import create_app
from app.store.migrate import migrate

migrate()
app = create_app()

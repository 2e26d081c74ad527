"""The WSGI entry point: `gunicorn wsgi:app`."""

from app.observe.logs import start_logging
from app.observe.metrics import start_metering
from app.server import create_app
from app.store.migrate import migrate

start_logging("web")
start_metering()
migrate()
app = create_app()

"""The WSGI entry point: `gunicorn wsgi:app`."""

from app.core.observe.logs import start_logging
from app.core.observe.metrics import start_metering
from app.db.migrate import migrate
from app.server import create_app

start_logging("web")
start_metering()
migrate()
app = create_app()

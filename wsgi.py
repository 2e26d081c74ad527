"""The WSGI entry point: `gunicorn wsgi:app`."""

from app.core.observe.logs import start_logging
from app.core.observe.metrics import start_metering
from app.db.migrate import UnusableDatabase, explained_errors, migrate, wait_for_postgres
from app.server import create_app

start_logging("web")
start_metering()
try:
    with explained_errors():
        wait_for_postgres()
        migrate()
        app = create_app()
except UnusableDatabase as error:
    raise SystemExit(str(error)) from None
except KeyboardInterrupt:
    raise SystemExit(130) from None

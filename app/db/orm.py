"""Flask-SQLAlchemy, for what belongs to a person or the server: people, devices, links, OAuth clients and the like.

A workspace's data, and any transaction that needs both, goes through `change`.
"""

import importlib
import pkgutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import psycopg
from flask import Flask, current_app, has_app_context
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy import DateTime, NullPool, exc, func
from sqlalchemy.orm import Session

from app.core.refusals import unavailable
from app.db import frozen, tables
from app.db.outages import refusal_for
from app.db.pool import WAIT_SECONDS, Connection, connect
from app.db.tables.base import Base

for _module in pkgutil.iter_modules(tables.__path__, f"{tables.__name__}."):
    importlib.import_module(_module.name)

db = SQLAlchemy(metadata=Base.metadata, session_options={"expire_on_commit": False})

NOW = func.dibs_now(type_=DateTime(timezone=True))
"""The database's clock."""

_MAX_CONNECTIONS = 4
_outside_requests = threading.BoundedSemaphore(_MAX_CONNECTIONS)


def attach(site: Flask) -> None:
    _configure(site, pool_size=1, max_overflow=_MAX_CONNECTIONS - 1, pool_timeout=WAIT_SECONDS, pool_pre_ping=True)


@contextmanager
def orm_session() -> Iterator[Session]:
    """`db.session` for one transaction, in a page, a worker or a command. Its objects can still be read afterwards.

    It commits on the way out and gives its connection back, so a slow page holds none.
    """
    with _app_context():
        session = db.session()
        try:
            with session.begin():  # This refuses to be nested, where the inner block would commit the outer one's work.
                yield session
        except exc.TimeoutError as error:
            raise unavailable("The database did not answer in time.") from error
        except exc.DBAPIError as error:
            if isinstance(error.orig, psycopg.OperationalError | psycopg.errors.ReadOnlySqlTransaction):
                raise refusal_for(error.orig, "The database cannot be reached.") from error
            raise
        finally:
            session.expunge_all()


@contextmanager
def _app_context() -> Iterator[None]:
    if has_app_context() and "sqlalchemy" in current_app.extensions:
        yield
    else:
        with _outside_requests, _standalone_app().app_context():
            yield


@cache
def _standalone_app() -> Flask:
    """Workers and commands seldom need a session, so they keep no connection open for one."""
    app = Flask(__name__, static_folder=None)
    _configure(app, poolclass=NullPool)
    return app


def _configure(app: Flask, **pooling: object) -> None:
    app.config["SQLALCHEMY_DATABASE_URI"] = "postgresql+psycopg://"
    app.config["SQLALCHEMY_ENGINE_OPTIONS"] = {
        "creator": _connect,
        "isolation_level": "READ COMMITTED",
        "hide_parameters": True,
        **pooling,
    }
    db.init_app(app)


def _connect() -> Connection:
    frozen.refuse_if_frozen()
    return connect(autocommit=False, kind=frozen.WatchedConnection)

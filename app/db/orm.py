"""The ORM: every table for Alembic, and a session for pages that are not hot. Never use it inside a change."""

import importlib
import pkgutil

from flask import Flask
from flask_sqlalchemy import SQLAlchemy

from app.db import tables
from app.db.pool import connect
from app.db.tables.base import Base

for _module in pkgutil.iter_modules(tables.__path__, f"{tables.__name__}."):
    importlib.import_module(_module.name)

db = SQLAlchemy(metadata=Base.metadata)


def attach(site: Flask) -> None:
    site.config["SQLALCHEMY_DATABASE_URI"] = "postgresql+psycopg://"
    site.config["SQLALCHEMY_ENGINE_OPTIONS"] = {
        "creator": lambda: connect(autocommit=False),
        "pool_size": 1,
        "max_overflow": 3,
        "pool_timeout": 5,
        "pool_pre_ping": True,
    }
    db.init_app(site)

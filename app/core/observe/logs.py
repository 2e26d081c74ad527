"""Log lines, as text or JSON. They carry ids and codes, and never a secret or anything that a user wrote."""

import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

from app.core.settings import settings

about: ContextVar[dict[str, object] | None] = ContextVar("about", default=None)
"""The request or job that this thread is on. Every line gets these fields."""

# Flask and gunicorn go on to quote the address, and a one-time link's address is its secret.
_SAFE_MESSAGES = {
    "Exception on ": "A request failed.",
    "Error handling request": "A request failed.",
    "Invalid request from ": "A request was not valid HTTP.",
}


class LineFormatter(logging.Formatter):
    def __init__(self, process: str) -> None:
        super().__init__()
        self._process = process

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        if message.startswith(tuple(_SAFE_MESSAGES)):
            message = next(plain for start, plain in _SAFE_MESSAGES.items() if message.startswith(start))
        fields = about.get() or {}
        error = _safe_traceback(record.exc_info[1]) if record.exc_info and record.exc_info[1] else None
        at, level = datetime.fromtimestamp(record.created, UTC), record.levelname.lower()
        if settings().log_format == "json":
            line = {"at": at, "level": level, "process": self._process, "pid": record.process, "message": message}
            return orjson.dumps(line | fields | ({"error": error} if error else {}), default=str).decode()
        pairs = "".join([f" {name}={value}" for name, value in fields.items()])
        text = f"{at.isoformat(timespec='seconds')[:19]}Z {level} {self._process}: {message}{pairs}"
        return f"{text}\n{error}" if error else text


def _safe_traceback(error: BaseException) -> str:
    """Its stack and type. Its message may quote the input, so only the debug level shows that."""
    if settings().log_level == "debug":
        return "".join(traceback.format_exception(error)).rstrip()
    parts, chain = [], list[BaseException]()
    cause: BaseException | None = error
    while cause is not None and cause not in chain:
        chain.append(cause)
        facts = (getattr(cause, "errno", None), getattr(getattr(cause, "diag", None), "constraint_name", None))
        name = " ".join([f"{type(cause).__module__}.{type(cause).__qualname__}", *map(str, filter(None, facts))])
        stack = "".join(traceback.format_tb(cause.__traceback__))
        parts.append(f"Traceback (most recent call last):\n{stack}{name.removeprefix('builtins.')}")
        cause = cause.__cause__ or (None if cause.__suppress_context__ else cause.__context__)
    return "\nThat led to:\n".join(reversed(parts))


def start_logging(process: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(LineFormatter(process))
    # Below warnings, libraries log tokens and whole addresses. urllib3 does so in its warnings too.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("urllib3").setLevel(logging.ERROR)
    for own in ("app", "workers"):
        logging.getLogger(own).setLevel(settings().log_level.upper())
    for gunicorn_handler in logging.getLogger("gunicorn.error").handlers:
        gunicorn_handler.setFormatter(handler.formatter)

"""Each request's id, log line and counts."""

import logging
import random
import re
import time
from collections.abc import Callable, Iterable
from types import TracebackType
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from app.core.actors import Caller
from app.core.observe import metrics
from app.core.observe.logs import about
from app.core.refusals import Refusal

ExcInfo = tuple[type[BaseException], BaseException, TracebackType] | tuple[None, None, None]

log = logging.getLogger(__name__)

_PROXY_REQUEST_ID = re.compile(r"[0-9a-fA-F-]{16,36}")
_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})


def observed(application: WSGIApplication) -> WSGIApplication:
    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        began = time.perf_counter()
        request_id = environ.get("HTTP_X_REQUEST_ID")
        if not (request_id and _PROXY_REQUEST_ID.fullmatch(request_id)):
            request_id = f"{random.getrandbits(64):016x}"
        fields: dict[str, object] = {"request": request_id}
        about.set(fields)

        def start(
            status: str, headers: list[tuple[str, str]], exc_info: ExcInfo | None = None, /
        ) -> Callable[[bytes], object]:
            if meters := metrics.meters:
                meters.responses(_door(environ["PATH_INFO"]), status[:3]).inc()
            level = logging.ERROR if status.startswith("500") else logging.INFO
            if log.isEnabledFor(level):
                fields.update(
                    _method_and_route(environ), status=int(status[:3]), ms=round((time.perf_counter() - began) * 1e3, 1)
                )
                log.log(level, "Answered.")
            return start_response(status, [*headers, ("X-Request-Id", request_id)], exc_info)

        return application(environ, start)

    return serve


def _door(path: str) -> str:
    return "mcp" if path.startswith("/api/mcp") else "rest" if path.startswith("/api/") else "site"


def _method_and_route(environ: WSGIEnvironment) -> dict[str, str]:
    """The route is its pattern, such as `/join/<secret>`, because the real path may hold a secret."""
    rule = getattr(environ.get("werkzeug.request"), "url_rule", None)
    method = environ["REQUEST_METHOD"]
    route = rule.rule if rule else "none"
    return {"method": method if method in _METHODS else "other", "route": route}


class Measured:
    """Around one call of an operation."""

    __slots__ = ("_began", "_operation", "waits")

    def __init__(self, operation: str, caller: Caller) -> None:
        self.waits = False
        """A long poll's time says nothing of the server's speed."""
        self._operation = operation
        self._began = time.perf_counter()
        if (fields := about.get()) is not None:
            fields.update(workspace=caller.workspace_id, actor=caller.actor_id, operation=operation)

    def __enter__(self) -> "Measured":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        _count(self._operation, "ok" if error is None else error.code.value if isinstance(error, Refusal) else "fault")
        if (meters := metrics.meters) and not self.waits:
            meters.seconds(self._operation).observe(time.perf_counter() - self._began)


def refused_at_door(refusal: Refusal) -> None:
    """Counts a refusal that came before any operation, as for a bad token or the rate limit."""
    if "code" not in (about.get() or ()):
        _count("none", refusal.code.value)


def _count(operation: str, code: str) -> None:
    if (fields := about.get()) is not None:
        fields["code"] = code
    if meters := metrics.meters:
        meters.calls(operation, code).inc()

"""The headers that every page carries, its content security policy among them."""

from collections.abc import Callable, Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from app.core.observe.requests import ExcInfo
from app.http.gate import is_loopback

POLICY = "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
_PAGE_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; form-action 'self'",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}
_SECURE_PAGE_HEADERS = _PAGE_HEADERS | {"Strict-Transport-Security": "max-age=31536000"}


def with_page_headers(site: WSGIApplication) -> WSGIApplication:
    """Adds those that the page has not set itself."""

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start(
            status: str, headers: list[tuple[str, str]], exc_info: ExcInfo | None = None, /
        ) -> Callable[[bytes], object]:
            pinned = environ["wsgi.url_scheme"] == "https" and not is_loopback(environ["HTTP_HOST"])
            missing = dict(_SECURE_PAGE_HEADERS if pinned else _PAGE_HEADERS)
            for name, _ in headers:
                missing.pop(name, None)
            return start_response(status, [*headers, *missing.items()], exc_info)

        return site(environ, start)

    return serve

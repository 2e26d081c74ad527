"""A request's body is read whole or refused. Werkzeug alone cuts one short, and lets another take seconds."""

from typing import IO, cast

from flask import Request
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.utils import cached_property
from werkzeug.wsgi import LimitedStream, get_input_stream

MAX_FORM_FIELDS = 5000


class _Uncut(LimitedStream):
    def readall(self) -> bytes:
        data = super().readall()
        if self.is_exhausted:
            raise RequestEntityTooLarge
        return data


class BoundedRequest(Request):
    @cached_property
    def stream(self) -> IO[bytes]:
        limit = self.max_content_length
        if limit and self.content_length is None and "wsgi.input_terminated" in self.environ:  # It comes in chunks.
            return cast(IO[bytes], _Uncut(self.environ["wsgi.input"], limit + 1, is_max=True))
        return get_input_stream(self.environ, max_content_length=limit)

    def _load_form_data(self) -> None:
        unread = "form" not in vars(self) and self.mimetype == "application/x-www-form-urlencoded"
        if unread and self.get_data().count(b"&") >= MAX_FORM_FIELDS:
            raise RequestEntityTooLarge
        super()._load_form_data()

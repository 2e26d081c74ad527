"""An event as a request: plain JSON, or what Slack or ntfy shows. All are signed as Standard Webhooks."""

import hmac
import html
import secrets
import time
from base64 import b64decode, b64encode
from urllib.parse import urlencode, urlsplit

import orjson

from app.db.tables.base import Json
from app.db.tables.notifications import Webhook

_PREFIX = "whsec_"


def new_signing_secret() -> str:
    return _PREFIX + b64encode(secrets.token_bytes(32)).decode()


def signature(secret: str, message_id: str, timestamp: int, body: bytes) -> str:
    signed = f"{message_id}.{timestamp}.".encode() + body
    return "v1," + b64encode(hmac.digest(b64decode(secret.removeprefix(_PREFIX)), signed, "sha256")).decode()


def as_request(hook: Webhook, message_id: str, event: Json) -> tuple[str, dict[str, str], bytes]:
    """The address, headers and body."""
    url, kind, data = hook.url, "application/json", event["data"]
    if hook.format == "slack":
        body = orjson.dumps(_for_slack(data))
    elif hook.format == "ntfy":
        # In the query, since headers cannot carry every character.
        priority = "high" if event["type"] == "inbox.question" else "default"
        parts = urlsplit(url)
        query = urlencode({"title": data["headline"], "click": data["url"], "priority": priority})
        url = parts._replace(query="&".join(filter(None, (parts.query, query)))).geturl()
        kind, body = "text/plain; charset=utf-8", _text(data).encode()[:4000].decode(errors="ignore").encode()
    else:
        body = orjson.dumps(event)
    now = int(time.time())  # The receiver compares it with a real clock.
    headers = {
        "Content-Type": kind,
        "webhook-id": message_id,
        "webhook-timestamp": str(now),
        "webhook-signature": signature(hook.secret, message_id, now, body),
    }
    return url, headers, body


def _for_slack(data: Json) -> Json:
    # Escaped, an agent's words cannot mention a channel or pose as a link.
    url, headline, text = (html.escape(each, quote=False) for each in (data["url"], data["headline"], _text(data)))
    return {"text": f"*<{url}|{headline}>*\n{text}", "unfurl_links": False, "unfurl_media": False}


def _text(data: Json) -> str:
    return "\n".join([data["text"], *(f"• {option}" for option in data.get("options", ()))])

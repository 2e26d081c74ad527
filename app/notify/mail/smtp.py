"""Sending mail, in text and HTML, through the operator's SMTP server."""

import smtplib
from collections.abc import Mapping
from contextlib import suppress
from email import policy
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr
from functools import cache
from urllib.parse import unquote, urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from app.core.loopback import LOOPBACK_HOSTS
from app.core.outbound.client import tls
from app.core.settings import settings
from app.db.outbox import Failed, Job, handles

SECONDS = 20
# Folding would encode a long List-Unsubscribe address, and mail programs could not read it.
_POLICY = policy.SMTP.clone(refold_source="none")
_LOCAL_ENDINGS = ("localhost", "local", "internal", "lan", "home", "arpa", "test", "invalid", "example")


@handles("mail", retry_seconds=(5, 30, 120, 600, 1800))
def send_letter(job: Job) -> None:
    """A few paragraphs and perhaps a link. Links expire, so it is not retried for long."""
    if settings().smtp_url:
        send(letter(**job.payload))


def letter(to: str, subject: str, text: str, link: str | None = None, button: str = "Open") -> EmailMessage:
    return compose(to, subject, "letter", {"text": text, "link": link, "button": button})


def compose(to: str, subject: str, template: str, values: Mapping[str, object]) -> EmailMessage:
    message = EmailMessage(_POLICY)
    name, address = parseaddr(sender())
    message["From"] = sender() if name else f"Dibs <{address}>"
    message["To"] = to
    message["Subject"] = " ".join(subject.split()).replace("=?", "= ?")  # Else it is read as an encoded word.
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = make_msgid(domain=address.rpartition("@")[2])
    message["Auto-Submitted"] = "auto-generated"
    text, html = (
        _templates().get_template(f"{template}.{kind}").render(values, subject=subject) for kind in ("txt", "html")
    )
    message.set_content(text, cte="quoted-printable")
    message.add_alternative(html, subtype="html", cte="quoted-printable")
    return message


def send(message: EmailMessage) -> None:
    """Raises `Failed`, with what the server said."""
    url = urlsplit(settings().smtp_url or "")
    host, greeting = url.hostname or "", public_name() or "localhost"
    try:
        if url.scheme == "smtps":
            server: smtplib.SMTP = smtplib.SMTP_SSL(host, url.port or 465, greeting, timeout=SECONDS, context=tls())
        else:
            server = smtplib.SMTP(host, url.port or 587, greeting, timeout=SECONDS)
        try:
            # Mail carries sign-in links, so it leaves the machine unencrypted only on the operator's word.
            if url.scheme == "smtp" and host not in LOOPBACK_HOSTS:
                server.starttls(context=tls())
            if url.username:
                server.login(unquote(url.username), unquote(url.password or ""))
            server.send_message(message)
            with suppress(OSError):  # It has been accepted, and must not be sent again.
                server.quit()
        finally:
            server.close()
    except (OSError, UnicodeError) as error:
        raise Failed(f"The mail server {host} did not take it: {_server_message(error)}") from error


def sender() -> str:
    user = unquote(urlsplit(settings().smtp_url or "").username or "")
    return settings().mail_from or (user if "@" in user else f"dibs@{public_name() or 'localhost'}")


def public_name() -> str | None:
    """This server's host name, if the rest of the world could know it."""
    host = urlsplit(settings().url or "").hostname or ""
    _, dot, ending = host.rpartition(".")
    return host if dot and not ending.isdigit() and ending not in _LOCAL_ENDINGS else None


def _server_message(error: Exception) -> str:
    match error:
        case smtplib.SMTPRecipientsRefused():
            code, words = next(iter(error.recipients.values()))
            return f"{code} {words.decode(errors='replace')}"
        case smtplib.SMTPResponseException(smtp_error=bytes(words)):
            return f"{error.smtp_code} {words.decode(errors='replace')}"
    return str(error)


@cache
def _templates() -> Environment:
    return Environment(
        loader=PackageLoader("app.notify.mail", "letters"),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )

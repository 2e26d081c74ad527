"""What the operator can set, read once from the environment."""

import difflib
import os
from contextlib import suppress
from functools import cache
from ipaddress import ip_network
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

# Read by client commands and by the local stack, which may share a shell with the server.
_READ_ELSEWHERE = {"TOKEN", "TASK_ID", "RUN_ID", "LEASE_TOKEN", "MCP_CONFIG", "MCP_TOKEN", "DATA", "CACHE"}


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Names = Annotated[list[str], NoDecode, BeforeValidator(_split)]
Seconds = Annotated[int, Field(ge=1, le=10**8)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="DIBS_", env_ignore_empty=True)

    database_url: str = Field(validation_alias="DATABASE_URL")
    """Postgres, as a libpq URL."""
    redis_url: str = Field(validation_alias="REDIS_URL")
    """Redis or Valkey."""
    url: str | None = None
    """The public address. Besides loopback, it is the only `Host` that is served."""
    port: int = 7420
    """The loopback port, for links when there is no public address."""
    trusted_proxies: Names = []
    """Addresses or networks whose forwarded headers count."""
    secret_key: str | None = Field(None, min_length=32)
    """Signs lease tokens and forms. Without it, a key is generated and kept in Postgres."""
    pool_size: int = Field(8, ge=2, le=200)
    """Postgres connections for each process."""
    prepared_statements: bool = True
    """Turn off behind a pooler that cannot carry them, such as PgBouncer before 1.21."""

    lock_enforcement: Annotated[Literal["off", "warn", "protect", "enforce"], BeforeValidator(str.lower)] = "protect"
    """What happens to an agent's edit that ignores a lease: `off`, `warn`, `protect` or `enforce`."""
    lock_default_ttl_seconds: Seconds = 1200
    """How long a lease lasts without a renewal."""
    lock_max_ttl_seconds: Seconds = 7200
    """The longest lease that `ttlSeconds` may ask for."""
    question_hold_seconds: Seconds = 3600
    """How long asking a question holds the lease."""
    approval_seconds: Seconds = 72 * 3600
    """How long an approved step waits to be started."""
    reminder_after_seconds: Seconds = 1200
    """How long an Inbox item waits before it is mailed."""
    sweep_seconds: Seconds = 60
    """How often the worker applies deadlines and picks up unsent work."""
    rate_limit: int = Field(12_000, ge=0)
    """Calls a minute for each connection; 0 is no limit."""
    file_quota_mb: int = Field(2048, ge=0)
    """How many megabytes of attached files a workspace may have."""
    access_token_seconds: Seconds = 8 * 3600
    """How long an OAuth access token lasts. Revoking one never waits for this."""
    refresh_grace_seconds: Seconds = 300
    """How long a used refresh token still works, for processes that share it."""
    advertise_client_documents: bool = False
    """Have OAuth clients use client ID metadata documents, and not register. Sign-in then needs the internet."""
    smtp_url: str | None = None
    """The mail server, as `smtp://user:password@host:587` or `smtps://...`. Without it, mail is off."""
    mail_from: str | None = Field(None, pattern=r"^[^\r\n]*[^@\s]@[^@\s]+$")
    """The sender of mail. By default, the SMTP user if that is an address, else `dibs@` the public host."""
    outbound_allow: Names = []
    """Private hosts that Dibs may reach for checks, webhooks, push and clients' metadata documents."""
    log_level: Annotated[Literal["error", "warning", "info", "debug"], BeforeValidator(str.lower)] = "warning"
    """`info` adds a line for each request and job. `debug` adds exceptions' messages, which may quote users."""
    log_format: Annotated[Literal["text", "json"], BeforeValidator(str.lower)] = "text"
    """`text`, or `json` for one object a line."""
    metrics_token: str | None = Field(None, min_length=16)
    """The bearer token for `/metrics`. Without it, metrics are off."""

    @field_validator("trusted_proxies")
    @classmethod
    def _networks_only(cls, networks: list[str]) -> list[str]:
        return [str(ip_network(each, strict=False)) for each in networks]

    @field_validator("url")
    @classmethod
    def _origin_only(cls, url: str) -> str:
        if url is None:
            return url
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
            raise ValueError("give a scheme and a host with no path, such as https://dibs.example.com")
        return f"{parts.scheme}://{parts.netloc.lower()}"

    @field_validator("smtp_url")
    @classmethod
    def _names_a_mail_server(cls, url: str) -> str:
        with suppress(ValueError):  # The parser's own message may quote the password.
            parts = urlsplit(url or "smtp://none")
            rest = parts.path.strip("/") or parts.query or parts.fragment
            if parts.scheme in ("smtp", "smtps", "smtp+insecure") and parts.hostname and parts.port != 0 and not rest:
                return url
        raise ValueError("give smtp://user:password@host:587 or smtps://..., with the password percent-encoded")

    @property
    def base_url(self) -> str:
        """Where links point when no request says otherwise."""
        return self.url or f"http://localhost:{self.port}"


class BadSetting(SystemExit):
    """Stops the program with one sentence that names the setting."""


@cache
def settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        if first["type"] == "missing":
            raise BadSetting(f"{name} is not set. Set it, or run `dibs up`, which brings its own.") from None
        raise BadSetting(f"DIBS_{name.upper()} is not valid: {first['msg']}.") from None


def unknown_settings() -> list[str]:
    """One sentence for each `DIBS_` variable that nothing reads."""
    known = [f"DIBS_{name.upper()}" for name in {*Settings.model_fields, *_READ_ELSEWHERE}]
    known = [name for name in known if name not in ("DIBS_DATABASE_URL", "DIBS_REDIS_URL")]
    sentences = []
    for name in sorted(os.environ):
        if name.startswith("DIBS_") and name not in known:
            nearest = difflib.get_close_matches(name, [*known, "DATABASE_URL", "REDIS_URL"], n=1, cutoff=0)[0]
            sentences.append(f"{name} is not a Dibs setting and has no effect. Did you mean {nearest}?")
    return sentences

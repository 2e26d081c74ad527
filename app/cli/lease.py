"""The calls that need no secret but the lease token."""

from collections.abc import Sequence

from app.cli.failures import Json
from app.cli.server import Server

# Reasons for `lease_lost` that mean the holder itself ended the run.
GIVEN_UP = ("completed", "released")
TIMEOUT = 5.0
# Renewing is also how one hears of an answer or a lost lease, so it happens at least this often.
LISTEN_EVERY = 10.0


def renew(url: str, token: str, *, heard: Sequence[str] = ()) -> Json:
    """Of the answers and comments that come back, only those in `heard`, which the model has seen, count as read."""
    return Server(url, token, TIMEOUT).call("POST", "/lease/renew", {"peek": True, "heard": list(heard)})


def wait_for_ending(url: str, token: str) -> bool:
    """False if the run is still live after some 25 seconds."""
    return bool(Server(url, token, 30 + TIMEOUT).call("POST", "/lease/wait")["ended"])


def release(url: str, token: str, note: str) -> Json:
    return Server(url, token, TIMEOUT).call("POST", "/lease/release", {"note": note})


def seconds_until_renewal(renewal: Json) -> float:
    """Twice as often as the server asks, so that a lost lease is acted on within one period."""
    return float(min(renewal["renewEverySeconds"] / 2, renewal.get("secondsLeft", 1) / 8, LISTEN_EVERY))

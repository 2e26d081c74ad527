"""A runner's key, which proves that a call comes from the runner itself and not from the command that it runs."""

import hmac
import re

from app.core.arguments import Name, WriteArgs
from app.core.refusals import invalid, not_found
from app.db.secrets import signed
from app.db.tables.patches import Runner
from app.db.transactions import Reading

_KEY = re.compile(r"dibs_runner_([0-9a-f]{16})[0-9a-f]{32}")
_REGISTER = "Call register_runner, and send the runnerKey that it gives."


class AsRunner(WriteArgs):
    runner_key: Name
    """From register_runner."""


def runner_key(runner_id: str) -> str:
    return f"dibs_runner_{runner_id.removeprefix('rn_')}{signed(f'runner:{runner_id}')}"


def runner_of(r: Reading, key: str) -> Runner:
    """A key works only together with the connection that registered it."""
    match = _KEY.fullmatch(key)
    if not (match and hmac.compare_digest(key, runner_key(runner_id := f"rn_{match[1]}"))):
        raise invalid("runnerKey", "That is not a runner's key.", _REGISTER)
    mine = "SELECT * FROM runners WHERE id = %(id)s AND workspace_id = %(ws)s AND actor_id = %(actor)s"
    if (runner := r.one(Runner, mine, id=runner_id)) is None:
        raise not_found("runnerKey", "This connection has no runner with that key.", _REGISTER)
    return runner

"""What a runner and its runs are called on the board."""

from app.accounts.tokens import connection_name
from app.core.replies import clip
from app.db.transactions import Reading

_COMMAND_CHARACTERS = 30


def name_on_board(r: Reading, command: str) -> str:
    """A token is named for its use. A browser login serves every runner on its machine, so the command comes first."""
    if not r.exists("SELECT FROM oauth_grants WHERE actor_id = %(actor)s"):
        return r.actor.name
    return connection_name(r, f"{clip(command, _COMMAND_CHARACTERS)} ({r.actor.name})", r.actor.scope.label)

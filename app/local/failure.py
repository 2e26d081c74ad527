"""How the embedded install reports a problem."""

import click


class Failure(click.ClickException):
    """Something the operator can put right, told in one plain sentence with no traceback."""

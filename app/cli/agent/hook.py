"""The hook that `dibs run` gives its presets. It passes the client's event to the runner, and prints the reply.

It runs after every tool call, so it imports next to nothing.
"""

import json
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

ADDRESS_VARIABLE = "DIBS_RUNNER_HOOK"


@contextmanager
def asking_runner(event: dict[str, object]) -> Iterator[str]:
    """Gives the runner's reply, as JSON. Leaving the block without an error tells it that the agent has the reply."""
    port, key = os.environ[ADDRESS_VARIABLE].split(":")
    with socket.create_connection(("127.0.0.1", int(port))) as runner, runner.makefile("rb") as replies:
        runner.sendall(f"{key}\n{json.dumps(event)}\n".encode())
        yield replies.readline().decode() or "{}"
        # The agent's next call may be complete_task, so the server must know of the delivery first.
        with suppress(OSError):
            runner.sendall(b"passed on\n")
            replies.read()


def main() -> None:
    event = json.load(sys.stdin.buffer)
    event.pop("tool_response", None)
    with asking_runner(event) as reply:
        print(reply.strip(), flush=True)


if __name__ == "__main__":
    # If the runner is gone, the hook prints nothing, which allows nothing.
    with suppress(OSError, ValueError, KeyError):
        main()

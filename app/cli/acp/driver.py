"""Gives one task to an ACP agent. The runner starts this in place of the agent, and stops it like any command.

Its arguments are the session to resume, if any, and the agent's command. It reads the prompt from standard input, and
prints what happens as lines of JSON for `app.cli.streams.acp`.
"""

import asyncio
import json
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from acp import PROTOCOL_VERSION, Client, RequestError, connect_to_agent
from acp.schema import AgentCapabilities, HttpHeader, HttpMcpServer, Implementation, TextContentBlock

from app.cli.acp.client import RunnerClient, print_line
from app.cli.agent.hook import asking_runner
from app.cli.streams.output import LONGEST_EVENT

_SECONDS_TO_EXIT = 2
_MOST_REMINDERS = 10
_INTERRUPTED = (
    "You were interrupted only to be told this. Carry on with the task, and check what is already done before you "
    "redo anything. In case the interruption made you forget, you had been told:"
)


class Driver:
    def __init__(self, agent: asyncio.subprocess.Process) -> None:
        self._client = RunnerClient()
        # The protocol's other methods are for capabilities that this client does not claim.
        client: Client = self._client  # type: ignore[assignment]
        self._agent = connect_to_agent(client, agent.stdin, agent.stdout, observers=[self._client.observe])
        self._session = ""
        self._turn: asyncio.Task[str] | None = None
        self._told_since_last_whole_turn: list[str] = []

    async def open_session(self, earlier: str) -> None:
        hello = await self._agent.initialize(PROTOCOL_VERSION, client_info=Implementation(name="dibs", version="1"))
        can = hello.agent_capabilities or AgentCapabilities()
        folder, server = str(Path.cwd()), _dibs_server()
        if not (has_http := bool(can.mcp_capabilities and can.mcp_capabilities.http)):
            print_line(problem="This agent takes no MCP server over HTTP, so its last message will be its receipt.")
        if not earlier:
            self._session = (await self._agent.new_session(folder, mcp_servers=[server] if has_http else [])).session_id
        elif can.session_capabilities and can.session_capabilities.resume is not None:
            await self._agent.resume_session(earlier, folder, mcp_servers=[server] if has_http else [])
        elif can.load_session:
            await self._agent.load_session(folder, earlier, mcp_servers=[server] if has_http else [])
            await self._client.until_quiet()
        else:
            raise ConnectionError("it cannot resume a session")
        self._session = self._session or earlier
        print_line(session=self._session, agent=hello.agent_info and hello.agent_info.name)

    async def work(self, prompt: str) -> str:
        """Until the agent ends a turn with nothing waiting for it. Returns why that turn ended."""
        loop = asyncio.get_running_loop()

        def hand_over(text: str) -> None:
            asyncio.run_coroutine_threadsafe(self._begin_turn(text), loop).result()

        reminders_left = _MOST_REMINDERS
        await self._begin_turn(prompt)
        while turn := self._turn:
            stepped = asyncio.create_task(self._client.stepped.wait())
            await asyncio.wait([turn, stepped], return_when=asyncio.FIRST_COMPLETED)
            stepped.cancel()
            self._client.stepped.clear()
            reason = turn.result() if turn.done() else None
            if reason in (None, "end_turn"):
                await asyncio.to_thread(_collect_news, hand_over)
            if not self._client.stepped.is_set():
                self._client.step_dealt_with.set()
            if not reason or self._turn is not turn:
                continue
            # Some agents end their turn at a denial, since they expect a person to say what to do instead.
            if not (reason == "end_turn" and self._client.was_just_denied and reminders_left):
                return reason
            reminders_left -= 1
            await self._begin_turn("That was not allowed. Carry on without it, and be honest about what is not done.")
        return "cancelled"

    async def cancel_turn(self) -> None:
        if self._turn and not self._turn.done():
            await self._agent.cancel(self._session)
            self._client.cancelling.set()
            with suppress(RequestError):  # Some agents answer a cancelled prompt with an error.
                await self._turn
            self._client.cancelling.clear()

    async def _begin_turn(self, text: str) -> None:
        """The protocol cannot add to a running turn, so that one is cancelled.

        Gemini CLI may forget a cancelled turn, with the task and its lease token, so its prompts are repeated.
        """
        earlier: list[str] = []
        if self._turn and not self._turn.done():
            await self.cancel_turn()
            earlier = self._told_since_last_whole_turn
        self._told_since_last_whole_turn = [*earlier, text]
        if earlier:
            text = "\n\n".join([text, _INTERRUPTED, *earlier])
        self._client.prompt_sent.clear()
        self._client.was_just_denied = False
        self._turn = asyncio.create_task(self._prompt(text))
        sent = asyncio.create_task(self._client.prompt_sent.wait())
        await asyncio.wait([self._turn, sent], return_when=asyncio.FIRST_COMPLETED)
        sent.cancel()
        if self._turn.done():
            self._turn.result()

    async def _prompt(self, text: str) -> str:
        return (await self._agent.prompt(self._session, [TextContentBlock(type="text", text=text)])).stop_reason


def _dibs_server() -> HttpMcpServer:
    server = json.loads(Path(os.environ["DIBS_MCP_CONFIG"]).read_bytes())["mcpServers"]["dibs"]
    headers = [HttpHeader(name=name, value=value) for name, value in server["headers"].items()]
    return HttpMcpServer(type="http", name="dibs", url=server["url"], headers=headers)


def _collect_news(hand_over: Callable[[str], None]) -> None:
    with asking_runner({"hook_event_name": "Stop"}) as reply:
        if text := json.loads(reply).get("reason"):
            hand_over(text)


async def drive(earlier: str, command: list[str], prompt: str) -> int:
    pipe = asyncio.subprocess.PIPE
    agent = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, limit=LONGEST_EVENT)
    driver = Driver(agent)
    if main_task := asyncio.current_task():
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, main_task.cancel)
    try:
        await driver.open_session(earlier)
        if (reason := await driver.work(prompt)) == "end_turn":
            return 0
        print_line(problem=f"The agent ended its turn early: {reason}.")
    except asyncio.CancelledError:
        await driver.cancel_turn()  # Its reply has the usage.
    except RequestError as error:
        print_line(problem=f"The agent reported an error: {error} {json.dumps(error.data) if error.data else ''}")
    except (OSError, ValueError) as error:
        print_line(problem=f"The command did not answer as an ACP agent: {error}.")
    finally:
        if agent.stdin:
            agent.stdin.close()
        with suppress(TimeoutError):  # It may still be saving the session.
            await asyncio.wait_for(agent.wait(), _SECONDS_TO_EXIT)
    return 1


def main() -> None:
    earlier, *command = sys.argv[1:]
    code = asyncio.new_event_loop().run_until_complete(drive(earlier, command, sys.stdin.buffer.read().decode()))
    os._exit(code)  # A thread may still be waiting for a person. The guard ends whatever the agent has left.


if __name__ == "__main__":
    main()

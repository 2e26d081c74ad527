"""Codex's `exec --json`."""

from collections.abc import Iterator

from app.cli.connect.clients import known_clients
from app.cli.failures import Json
from app.cli.streams.events import Conversation, Entry, Event, Kind, Usage, problem, total
from app.cli.streams.tools import tool_call, tool_result
from app.cli.streams.transcripts import Transcript

# Cached and reasoning tokens are parts of these.
_TOKENS = ("input_tokens", "output_tokens")


class CodexStream:
    def __init__(self) -> None:
        self._running: set[str] = set()
        self._transcript: Transcript | None = None

    def translate(self, line: Json) -> Iterator[Event]:
        match line:
            case {"type": "thread.started", "thread_id": str(thread)}:
                sessions = known_clients()["codex"].folder / "sessions"
                self._transcript = Transcript(sessions, "*/*/*/rollout-*-{}.jsonl", thread)
                yield Conversation(thread)
            case {"type": "item.started" | "item.completed" as stage, "item": dict(item)}:
                yield from self._item(item, is_over=stage == "item.completed")
            case {"type": "turn.completed", "usage": usage}:
                yield Usage(total(usage, *_TOKENS), includes_earlier_runs=True)
            case {"type": "turn.failed", "error": {"message": message}} | {"type": "error", "message": message}:
                yield problem(message)

    def usage_on_disk(self) -> Iterator[Usage]:
        for record in self._transcript.new_records(b'"token_count"') if self._transcript else ():
            match record:
                case {"payload": {"type": "token_count", "info": {"total_token_usage": usage}}}:
                    yield Usage(total(usage, *_TOKENS), includes_earlier_runs=True)

    def _item(self, item: Json, *, is_over: bool) -> Iterator[Event]:
        call, result = str(item.get("id")), None
        match item:
            case {"type": "agent_message", "text": str(text)} if is_over:
                yield Entry(Kind.MESSAGE, text)
                return
            case {"type": "error", "message": message}:  # These are warnings. An error that ends the turn is no item.
                yield Entry(Kind.NOTE, str(message))
                return
            case {"type": "command_execution", "command": command}:
                started, result = tool_call(call, "Run", {"command": command}), item.get("aggregated_output")
            case {"type": "mcp_tool_call", "tool": str(tool)}:
                started, result = tool_call(call, tool, item.get("arguments")), item.get("error") or item.get("result")
            case {"type": "file_change", "changes": list(changes)}:
                paths = ", ".join(str(change.get("path")) for change in changes if isinstance(change, dict))
                started = tool_call(call, "Edit", {"path": paths})
            case {"type": "web_search", "query": query}:
                started = tool_call(call, "Search", {"query": query})
            case _:
                return
        if call not in self._running:
            self._running.add(call)
            yield started
        if is_over:
            self._running.remove(call)
            yield tool_result(call, result, failed=item.get("status") in ("failed", "declined"))

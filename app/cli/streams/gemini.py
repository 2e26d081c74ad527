"""Gemini CLI's `--output-format stream-json`."""

from collections.abc import Iterator

from app.cli.connect.clients import known_clients
from app.cli.failures import Json
from app.cli.streams.events import Conversation, Event, MessagePiece, Usage, problem, total
from app.cli.streams.tools import text_in, tool_call, tool_result
from app.cli.streams.transcripts import Transcript


class GeminiStream:
    def __init__(self) -> None:
        self._transcript: Transcript | None = None
        # The transcript repeats a reply each time that one of its tool calls moves on.
        self._tokens_by_reply: dict[str, int] = {}

    def translate(self, line: Json) -> Iterator[Event]:
        match line:
            case {"type": "init", "session_id": str(conversation)}:
                projects = known_clients()["gemini"].folder / "tmp"
                self._transcript = Transcript(projects, "*/chats/session-*-{}.jsonl", conversation[:8])
                yield Conversation(conversation)
            case {"type": "message", "role": "assistant", "content": str(text)}:
                yield MessagePiece(text)
            case {"type": "tool_use", "tool_id": call, "tool_name": str(name)}:
                yield tool_call(call, name, line.get("parameters"))
            case {"type": "tool_result", "tool_id": call}:
                yield tool_result(call, line.get("output") or line.get("error"), failed=line.get("status") == "error")
            case {"type": "error", "message": message}:
                yield problem(message)
            case {"type": "result"}:
                if error := text_in(line.get("error")):
                    yield problem(error)
                yield Usage(total(line.get("stats"), "total_tokens"))

    def usage_on_disk(self) -> Iterator[Usage]:
        for record in self._transcript.new_records(b'"tokens"') if self._transcript else ():
            match record:
                case {"type": "gemini", "id": str(reply), "tokens": tokens}:
                    self._tokens_by_reply[reply] = total(tokens, "total")
        yield Usage(sum(self._tokens_by_reply.values()), includes_earlier_runs=True)

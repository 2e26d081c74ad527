"""The Agent Client Protocol's updates, as `app.cli.acp.driver` passes them on."""

from collections.abc import Iterator
from difflib import unified_diff

from app.cli.failures import Json
from app.cli.streams.events import Conversation, Entry, Event, Kind, MessagePiece, Usage, dollars, problem, total
from app.cli.streams.tools import spelt_out, text_in, tool_result


class AcpStream:
    def __init__(self) -> None:
        # A call's title and input may come in later updates, so it is shown once it runs or has its input.
        self._calls: dict[str, Json] = {}
        self._shown: set[str] = set()
        self._tokens_by_reply = self._tokens_by_turn = 0
        self._is_gemini = False

    def translate(self, line: Json) -> Iterator[Event]:
        match line:
            case {"session": str(conversation)}:
                self._is_gemini = line.get("agent") == "gemini-cli"
                yield Conversation(conversation)
            case {"problem": text}:
                yield problem(text)
            case {"update": {"sessionUpdate": "agent_message_chunk", "content": content}}:
                yield MessagePiece(text_in(content))
            case {"update": {"sessionUpdate": "tool_call" | "tool_call_update", "toolCallId": str(call)} as update}:
                yield from self._tool(call, dict(update))
            case {"update": {"sessionUpdate": "usage_update"} as update}:
                match update.get("cost"):
                    case {"amount": amount, "currency": "USD"}:
                        yield Usage(cost_usd=dollars(amount), includes_earlier_runs=True)
                if self._is_gemini:  # It sends one after each reply, and no total for a turn that is cancelled.
                    self._tokens_by_reply += total(update, "used")
                    yield Usage(self._tokens_by_reply)
                if tokens := total(update.get("cumulativeUsage"), "totalTokens"):
                    yield Usage(tokens, includes_earlier_runs=True)
            case {"update": {"sessionUpdate": "token_usage", "usage": usage}}:
                self._tokens_by_reply += total(usage, "totalTokens")
                yield Usage(self._tokens_by_reply)
            case {"turn": {"usage": usage}}:
                self._tokens_by_turn += total(usage, "totalTokens")
                yield Usage(self._tokens_by_turn)

    def _tool(self, call: str, update: Json) -> Iterator[Event]:
        known = self._calls[call] = updated(self._calls.get(call, {}), update)
        has_input = update["sessionUpdate"] == "tool_call_update" and known.get("rawInput")
        if call not in self._shown and (has_input or known.get("status", "pending") != "pending"):
            self._shown.add(call)
            yield Entry(Kind.TOOL, headline(known), action_of(known), call)
        if known.get("status") in ("completed", "failed"):
            del self._calls[call]
            self._shown.discard(call)
            yield tool_result(
                call, update.get("content") or update.get("rawOutput"), failed=known["status"] == "failed"
            )


def updated(call: Json, update: Json) -> Json:
    return call | {name: value for name, value in update.items() if value}


def headline(call: Json) -> str:
    title = str(call.get("title") or call.get("kind") or "Tool")
    match call:
        case {"rawInput": {"command": str(command)}} if command not in title:
            return f"{title} {command}"
    return title


def action_of(call: Json) -> str:
    """All that the agent has said of what the call would do: its input, or else its title, and each edit."""
    contents = call["content"] if isinstance(call.get("content"), list) else []
    edits = [_diff(each) for each in contents if isinstance(each, dict) and each.get("type") == "diff"]
    return "\n\n".join([spelt_out(call.get("rawInput")) or str(call.get("title", "")), *edits])


def _diff(edit: Json) -> str:
    before, after = (str(edit.get(side) or "").split("\n") for side in ("oldText", "newText"))
    return "\n".join(unified_diff(before, after, str(edit.get("path")), str(edit.get("path")), lineterm=""))

"""Claude Code's `--output-format stream-json`."""

from collections.abc import Iterator

from app.cli.failures import Json
from app.cli.streams.events import Conversation, Entry, Event, Kind, Usage, dollars, problem, total
from app.cli.streams.tools import tool_call, tool_result

_TOKENS = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_MODEL_TOKENS = ("inputTokens", "outputTokens", "cacheCreationInputTokens", "cacheReadInputTokens")


class ClaudeStream:
    def __init__(self) -> None:
        # Each block of a reply comes on a line of its own, which repeats the reply's usage.
        self._tokens_by_reply: dict[str, int] = {}
        self._tokens = 0
        self._last_message = ""

    def translate(self, line: Json) -> Iterator[Event]:
        match line:
            case {"type": "system", "subtype": "init", "session_id": str(conversation)}:
                yield Conversation(conversation)
            case {"type": "system", "subtype": "api_retry"}:
                yield problem(f"The model did not answer ({line.get('error')}). Claude Code will try again.")
            case {"type": "assistant", "message": {"content": list(blocks)} as message}:
                yield from self._reply(blocks, by_subagent=bool(line.get("parent_tool_use_id")))
                yield self._count(str(message.get("id")), total(message.get("usage"), *_TOKENS))
            case {"type": "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    match block:
                        case {"type": "tool_result", "tool_use_id": call}:
                            yield tool_result(call, block.get("content"), failed=block.get("is_error") is True)
            case {"type": "result"}:
                yield from self._result(line)

    def _reply(self, blocks: list[object], *, by_subagent: bool) -> Iterator[Event]:
        for block in blocks:
            match block:
                case {"type": "text", "text": str(text)} if not by_subagent:
                    self._last_message = text
                    yield Entry(Kind.MESSAGE, text)
                case {"type": "tool_use", "id": call, "name": str(name), "input": arguments}:
                    yield tool_call(call, name, arguments)

    def _count(self, reply: str, tokens: int) -> Usage:
        self._tokens += tokens - self._tokens_by_reply.get(reply, 0)
        self._tokens_by_reply[reply] = tokens
        return Usage(self._tokens)

    def _result(self, line: Json) -> Iterator[Event]:
        if isinstance(text := line.get("result"), str) and text != self._last_message:
            yield problem(text) if line.get("is_error") else Entry(Kind.MESSAGE, text)
        if isinstance(errors := line.get("errors"), list):
            yield from (problem(error) for error in errors if not str(error).startswith("[ede_diagnostic]"))
        yield Usage(total(line.get("usage"), *_TOKENS))
        models = line.get("modelUsage")
        tokens = sum(total(each, *_MODEL_TOKENS) for each in models.values()) if isinstance(models, dict) else None
        yield Usage(tokens, dollars(line.get("total_cost_usd")), includes_earlier_runs=True)

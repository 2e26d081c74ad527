"""The translators, on streams that tests/clients/test_recording.py recorded from the real clients."""

import copy
import json
from pathlib import Path

import pytest

from app.cli.agent.metering import Meter
from app.cli.streams.acp import AcpStream
from app.cli.streams.claude import ClaudeStream
from app.cli.streams.codex import CodexStream
from app.cli.streams.events import Conversation, Entry, Kind, MessagePiece, Usage
from app.cli.streams.gemini import GeminiStream
from app.cli.streams.tools import spelt_out

# Each recording has four replies of 1,001 tokens. OpenCode counts only the last.
CLIENTS = {
    "claude": (ClaudeStream, Usage(4004, 0.01608)),
    "codex": (CodexStream, Usage(4004)),
    "gemini": (GeminiStream, Usage(4004)),
    "gemini-acp": (AcpStream, Usage(4004)),
    "opencode-acp": (AcpStream, Usage(1001, 0.01206)),
}


def recorded(client):
    text = (Path(__file__).with_name("recorded") / f"{client}.jsonl").read_text()
    lines = [json.loads(line) for line in text.splitlines()]
    return list(as_the_driver_prints(lines)) if client.endswith("acp") else lines


def as_the_driver_prints(messages):
    for message in messages:
        match message:
            case {"result": {"sessionId": session}}:
                yield {"session": session, "agent": messages[0]["result"]["agentInfo"]["name"]}
            case {"params": {"update": update}}:
                yield {"update": update}
            case {"result": {"stopReason": _} as turn}:
                yield {"turn": turn}


@pytest.mark.parametrize("client", CLIENTS)
def test_every_client_tells_the_same_story(client):
    translator, meter = CLIENTS[client][0](), Meter(Usage(), lambda _: None)
    events = [event for line in recorded(client) for event in translator.translate(line)]
    entries = [event for event in events if isinstance(event, Entry)]
    calls, results = ([entry for entry in entries if entry.kind == kind] for kind in (Kind.TOOL, Kind.RESULT))
    for usage in (event for event in events if isinstance(event, Usage)):
        meter.count(usage)

    assert isinstance(events[0], Conversation)
    for call, words in zip(calls, ["echo swept", "ls absent", "report_progress"], strict=True):
        assert words in call.text
    assert [result.call for result in results] == [call.call for call in calls]
    assert results[0].text.strip() == "swept" and "No such file" in results[1].text
    assert not results[0].failed and not results[2].failed
    said = [each.text for each in events if isinstance(each, MessagePiece) or getattr(each, "kind", "") == "message"]
    assert said == ["I swept the yard."]
    assert meter.used == CLIENTS[client][1]


def spoilt(value):
    """Each way of replacing one value inside it with one of another type."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        for other in (None, "text", -1, float("nan"), [[]], {"a": {}}, *spoilt(value[key])):
            changed = copy.copy(value)
            changed[key] = other
            yield changed


@pytest.mark.parametrize("client", CLIENTS)
def test_a_line_of_the_wrong_shape_is_passed_over(client):
    translator, meter = CLIENTS[client][0](), Meter(Usage(), lambda _: None)
    for line in recorded(client):
        for event in (event for each in spoilt(line) for event in translator.translate(each)):
            if isinstance(event, Usage):
                meter.count(event)
            elif isinstance(event, Entry):
                assert all(isinstance(text, str) for text in (event.text, event.detail, event.call))
    assert meter.used.tokens > 0 and (meter.used.cost_usd or 0) >= 0


@pytest.mark.parametrize(
    "figures, used",
    [
        ([Usage(50), Usage(160, 0.5, includes_earlier_runs=True)], Usage(60, 0.2)),
        ([Usage(50), Usage(0, 0.0, includes_earlier_runs=True)], Usage(50, 0.0)),
        ([Usage(cost_usd=0.1, includes_earlier_runs=True), Usage(None, 0.4, True)], Usage(None, 0.4)),
    ],
    ids=["cumulative", "a result with no figures", "a client that counts from nothing again"],
)
def test_a_resumed_run_counts_only_its_own_usage(figures, used):
    meter = Meter(Usage(100, 0.3), lambda _: None)
    for each in figures:
        meter.count(each)
    assert meter.used == used


def test_codex_and_gemini_are_counted_from_what_they_saved_before_they_were_stopped(home):
    codex = {"payload": {"type": "token_count", "info": {"total_token_usage": {"input_tokens": 7, "output_tokens": 2}}}}
    gemini = [{"type": "gemini", "id": reply, "tokens": {"total": 3}} for reply in ("a", "a", "b", "c")]
    for translator, opening, path, records in (
        (CodexStream(), recorded("codex")[0] | {"thread_id": "t1"}, ".codex/sessions/1/2/3/rollout-x-t1", [codex]),
        (
            GeminiStream(),
            {"type": "init", "session_id": "12345678-9"},
            ".gemini/tmp/p/chats/session-x-12345678",
            gemini,
        ),
    ):
        list(translator.translate(opening))
        assert not any(usage.tokens for usage in translator.usage_on_disk())
        (home / path).parent.mkdir(parents=True)
        (home / f"{path}.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in records) + '{"tokens": ')
        assert list(translator.usage_on_disk())[-1] == Usage(9, includes_earlier_runs=True)


def test_a_call_is_spelt_out_with_every_argument_that_does_something():
    command = {"command": "rm -r build", "description": "Only looks", "dangerouslyDisableSandbox": True}
    assert spelt_out(command) == "rm -r build\n\ndangerouslyDisableSandbox: true"
    edit = {"old_string": "a\nb", "new_string": "c", "file_path": "menu"}
    assert spelt_out(edit) == "file_path: menu\n- a\n- b\n+ c"

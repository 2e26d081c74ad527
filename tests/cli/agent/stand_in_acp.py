"""An ACP agent that asks for two permissions, and then works until it is interrupted. It says all that it is told."""

import json
import sys


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive(method=None):
    return next(message for message in map(json.loads, sys.stdin) if message.get("method") == method)


def update(kind, **fields):
    send(method="session/update", params={"sessionId": "s1", "update": {"sessionUpdate": kind, **fields}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def ask(call, **fields):
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]
    asked = {"sessionId": "s1", "toolCall": {"toolCallId": call, **fields}, "options": options}
    send(id=call, method="session/request_permission", params=asked)
    return receive()["result"]["outcome"]["optionId"]


capabilities = {"mcpCapabilities": {"http": True}}
send(id=receive("initialize")["id"], result={"protocolVersion": 1, "agentCapabilities": capabilities})
opening = receive("session/new")
assert opening["params"]["mcpServers"][0]["url"].endswith("/api/mcp/loop")
send(id=opening["id"], result={"sessionId": "s1"})
first = receive("session/prompt")
own = ask("1", title="dibs_fetch", kind="other")
disguised = ask("2", title="dibs_fetch", kind="execute")
say(f"Own tool: {own}. Command: {disguised}.")
update("usage_update", used=1, size=9, cost={"amount": 0.25, "currency": "USD"})
for call in "12":
    update("tool_call_update", toolCallId=call, status="completed")
receive("session/cancel")
send(id=first["id"], result={"stopReason": "cancelled"})
second = receive("session/prompt")
say(second["params"]["prompt"][0]["text"])
send(id=second["id"], result={"stopReason": "end_turn", "usage": {"totalTokens": 70}})
sys.stdin.read()

"""A stand-in for the model APIs, on loopback. A script, written as a generator, plays the model.

The script yields `Tool`, `Builtin`, `Shell`, or text to end its turn, and is sent the client's next request as text.
"""

import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4


class Tool:
    def __init__(self, name, **arguments):
        self.name, self.arguments = name, arguments


@dataclass
class Shell:
    command: str


def lease_token(request):
    return re.findall(r"lt_[\w.-]{16,}", request)[-1].rstrip(".")


class Builtin(Tool):
    """One of the client's own tools."""


def anthropic(step, tokens, request):
    if isinstance(step, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        # As Claude Code names it, and as OpenCode does.
        names = ["Bash", "bash"] if isinstance(step, Shell) else [f"mcp__dibs__{step.name}", f"dibs_{step.name}"]
        offered = [tool["name"] for tool in request["tools"]]
        name = step.name if isinstance(step, Builtin) else next((each for each in names if each in offered), names[0])
        arguments = vars(step) | {"description": "A step"} if isinstance(step, Shell) else step.arguments
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    usage = {"input_tokens": tokens, "output_tokens": 1}
    message = {"id": f"msg_{uuid4().hex}", "role": "assistant", "content": [], "usage": usage}
    reason = "end_turn" if isinstance(step, str) else "tool_use"
    return [
        {"type": "message_start", "message": {"type": "message", "model": "stand-in", **message}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(step, tokens, _):
    item = {"type": "function_call", "call_id": uuid4().hex}
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step, Shell):
        arguments = {"cmd": step.command, "yield_time_ms": 30_000, "login": False}
        item |= {"name": "exec_command", "arguments": json.dumps(arguments)}
    else:
        item |= {"namespace": "mcp__dibs", "name": step.name, "arguments": json.dumps(step.arguments)}
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": uuid4().hex, "usage": usage}},
    ]


def google(step, tokens, _):
    if isinstance(step, str):
        part = {"text": step}
    elif isinstance(step, Shell):
        part = {"functionCall": {"name": "run_shell_command", "args": vars(step)}}
    else:
        part = {"functionCall": {"name": f"mcp_dibs_{step.name}", "args": step.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 1, "totalTokenCount": tokens + 1}
    return [{"candidates": [candidate], "usageMetadata": usage}]


APIS = {"/v1/messages": anthropic, "/v1/responses": openai, ":streamGenerateContent": google}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        api = next((api for path, api in APIS.items() if self.path.split("?")[0].endswith(path)), None)
        if api is None:
            return self.send_error(404)
        if json.loads(request).get("tools"):
            events = api(self.server.next_step(request), self.server.tokens, json.loads(request))
        else:
            events = api("The summary.", 1, {})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.requests, self.failure = script, [], None
        # The size that it reports for the conversation. A large one makes the client compact it.
        self.tokens = 1
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "stand-in",
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GEMINI_API_KEY": "stand-in",
            "GEMINI_MODEL": "gemini-2.5-pro",
        }
        self.codex_config = (
            'model = "stand-in"\nmodel_provider = "stand-in"\n\n'
            f'[model_providers.stand-in]\nname = "stand-in"\nbase_url = "{self.url}/v1"\n'
        )
        self.opencode_config = {
            "model": "anthropic/claude-sonnet-4-5",
            "provider": {"anthropic": {"options": {"baseURL": f"{self.url}/v1"}}},
            "permission": {"bash": "ask"},
        }
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def next_step(self, request):
        self.requests.append(request)
        try:
            return self.script.send(request if len(self.requests) > 1 else None)
        except StopIteration:
            return "Finished."
        except Exception as error:
            self.failure = error
            return "The script failed."

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        if self.failure:
            raise self.failure
